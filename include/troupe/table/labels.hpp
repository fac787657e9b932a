#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "troupe/table/encoding.hpp"

namespace troupe {

/// Finds a model's label for the text of a target. An unknown one is given a label of its own.
class LabelMatcher {
 public:
  static constexpr std::size_t most_unseen = 10'000;

  LabelMatcher(std::vector<int> labels, std::vector<std::string> names, const Spelling& spelling)
      : labels_(std::move(labels)), names_(std::move(names)) {
    for (std::size_t c = 0; c < names_.size(); ++c) known_.emplace(spelling.key(names_[c]), c);
  }

  /// `key` is that of `text`. It gives `no_number` for a gap.
  double operator()(const std::string& key, std::string_view text) {
    if (key.empty()) return no_number;
    if (const auto known = known_.find(key); known != known_.end()) {
      const std::string& name = names_[known->second];
      if (respelled_.empty() && text != name) {
        respelled_ = "reading the label " + cells::quote(text) + " as " + cells::quote(name);
      }
      return labels_[known->second];
    }
    if (const auto met = strangers_.find(key); met != strangers_.end()) return met->second;
    while (std::ranges::binary_search(labels_, --spare_)) continue;
    unseen_[spare_] = text;
    return strangers_[key] = spare_;
  }

  /// The text of each label that the model does not know.
  const std::map<int, std::string>& unseen() const { return unseen_; }
  /// A notice of the first label that was spelled in another way, if any.
  const std::string& respelled() const { return respelled_; }

 private:
  std::vector<int> labels_;
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> known_;
  std::map<std::string, int> strangers_;
  std::map<int, std::string> unseen_;
  int spare_ = 0;
  std::string respelled_;
};

}  // namespace troupe
