#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "output.hpp"
#include "troupe/analysis/evaluation.hpp"

namespace troupe::cli {

/// A command's results, as lines for people or, under `--json`, as one object.
class Report {
 public:
  using Value = nlohmann::json;

  explicit Report(bool json) : json_(json) {}

  /// For `--json`. NaN becomes null.
  Value& operator[](const std::string& key) { return object_[key]; }

  /// For people.
  template <class... Parts>
  void line(std::string_view name, const Parts&... parts) {
    text_ += printable(message(std::left, std::setw(18), name, ' ', parts...)) + '\n';
  }

  void heading(std::string_view title) { text_ += message('\n', title, '\n'); }

  void expert_shares(const std::vector<double>& shares) {
    if (shares.empty()) return;
    object_["expert_shares"] = shares;
    line("expert shares", joined(shares, "  ", [](double share) { return percent(share, 1); }));
  }

  void unseen_labels(const std::vector<Evaluation::Unseen>& unseen) {
    for (const auto& [label, name, rows] : unseen) {
      object_["unseen_labels"].push_back(
          {{"label", name.empty() ? Value(label) : Value(name)}, {"rows", rows}});
    }
  }

  void print() const {
    // A path need not be UTF-8.
    cli::print(json_ ? object_.dump(-1, ' ', false, Value::error_handler_t::replace) + '\n'
                     : text_);
  }

 private:
  bool json_;
  Value object_ = Value::object();
  std::string text_;
};

}  // namespace troupe::cli
