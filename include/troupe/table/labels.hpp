#pragma once

#include <algorithm>
#include <functional>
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

  /// Without `names`, the labels are their own.
  LabelMatcher(std::vector<int> labels, std::vector<std::string> names, const Spelling& spelling)
      : labels_(std::move(labels)), names_(std::move(names)), spelling_(spelling) {
    for (std::size_t c = 0; c < labels_.size(); ++c) {
      if (c == names_.size()) names_.push_back(std::to_string(labels_[c]));
      by_text_.emplace(names_[c], c);
      const auto [found, is_new] = by_key_.emplace(keys_.emplace_back(spelling.key(names_[c])), c);
      if (!is_new) found->second = -1;
    }
  }

  /// The place of the label that is written so or, failing that, of the only one that is another
  /// spelling of it. Or else -1.
  Index find(std::string_view text, char decimal = '.') const {
    if (const auto same = by_text_.find(text); same != by_text_.end()) return same->second;
    const std::string key = spelling_.key(text, decimal);
    const auto alike = by_key_.find(key);
    return alike != by_key_.end() ? alike->second : find_truth(keys_, key);
  }

  /// It gives `no_number` for a gap.
  double operator()(std::string_view text, char decimal = '.') {
    text = cells::trim(text);
    const std::string key = spelling_.key(text, decimal);
    if (const Index known = find(text, decimal); known >= 0) {
      if (respelled_.empty() && text != names_[known]) {
        respelled_ =
            "reading the label " + cells::quote(text) + " as " + cells::quote(names_[known]);
      }
      return labels_[known];
    }
    if (key.empty()) return no_number;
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
  Spelling spelling_;
  std::vector<std::string> keys_;
  std::map<std::string, Index, std::less<>> by_text_, by_key_;
  std::map<std::string, int> strangers_;
  std::map<int, std::string> unseen_;
  int spare_ = 0;
  std::string respelled_;
};

}  // namespace troupe
