#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "output.hpp"
#include "rows.hpp"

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

  /// Warns of test labels that the model cannot predict. A table's have `names`.
  void unseen_labels(const std::map<int, Index>& unseen, const std::map<int, std::string>& names) {
    for (const auto& [label, rows] : unseen) {
      const Value name = names.contains(label) ? Value(names.at(label)) : Value(label);
      object_["unseen_labels"].push_back({{"label", name}, {"rows", rows}});
    }
    warn_of_unseen(unseen, names);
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
