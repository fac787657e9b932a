#pragma once

// LIBSVM's sparse rows, such as "+1 3:0.5 7:1", as a table of "label", "feature 3" and so on.

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/core/read_number.hpp"
#include "troupe/io/csv/records.hpp"
#include "troupe/io/csv/rewritten.hpp"

namespace troupe::csv {

struct SparseRow {
  /// Stands for `qid`, which names the query that a row belongs to.
  static constexpr Index query = -1;

  std::string_view label;
  std::vector<std::pair<Index, std::string_view>> values;

  /// Nothing, unless the line has numbers in order of their indices, after a label or none.
  static std::optional<SparseRow> of(std::string_view line) {
    SparseRow row;
    line = cells::trim(line.substr(0, line.find('#')));
    for (bool first = true; !line.empty(); first = false) {
      const std::string_view item =
          line.substr(0, std::ranges::find_if(line, cells::is_blank) - line.begin());
      line = cells::trim(line.substr(item.size()));
      const std::size_t colon = item.find(':');
      if (!cells::number(item.substr(colon + 1)) &&
          !cells::same_letters(item.substr(colon + 1), "nan"))
        return {};
      if (colon == std::string_view::npos && first) {
        row.label = item;
        continue;
      }
      Index index = query;
      const std::string_view name = item.substr(0, colon);
      if (colon == std::string_view::npos ||
          (name != "qid" && (!read_number(name, index) || index < 0)))
        return {};
      if (!row.values.empty() && index <= row.values.back().first) return {};
      row.values.emplace_back(index, item.substr(colon + 1));
    }
    return row;
  }
};

/// By its first row that has values. One that has only a time, such as 10:30, is no such row.
inline bool is_libsvm(std::string_view start, bool expected) {
  Lines lines({}, std::string(start.substr(0, start.find_last_of("\r\n"))));
  bool pairs = false;
  for (int rows = 0; lines.more() && rows < 20 && !pairs;) {
    const std::string_view line = lines.next();
    const auto row = SparseRow::of(line);
    if (!row) return false;
    const bool time =
        row->values.size() == 1 && cells::date(line.substr(line.find_last_of(" \t") + 1));
    pairs = !row->values.empty() && (expected || (!row->label.empty() && !time));
    if (!row->label.empty()) ++rows;
  }
  return pairs;
}

class Libsvm {
 public:
  static constexpr std::string_view feature = "feature ";

  /// It has a column for each index that occurs, and for each that is among `names`.
  Libsvm(Lines lines, const std::vector<std::string>& names) : lines_(std::move(lines)) {
    std::set<Index> indices;
    for (std::string_view name : names) {
      if (Index index = 0; cells::eat_front(name, feature) && read_number(name, index))
        indices.insert(index);
    }
    while (lines_.more()) {
      for (const auto& [index, value] : next().values) indices.insert(index);
      if (std::ssize(indices) >= most_columns ||
          std::ssize(indices) * lines_.number() > Index{1} << 32) {
        lines_.refuse("the rows are held dense, and pass ", most_columns,
                      " features or 2^32 cells");
      }
    }
    indices_.assign(indices.begin(), indices.end());
    lines_.restart();
  }

  /// Appends a line of CSV. The names come first, as line 0.
  bool operator()(std::string& out) {
    if (!std::exchange(named_, true)) {
      out += "label,";
      for (const Index index : indices_)
        out += index == SparseRow::query ? "query id," : message(feature, index, ',');
    } else {
      const SparseRow row = next();
      add_cell(out, row.label);
      auto value = row.values.begin();
      for (std::size_t i = 0; i < indices_.size() && !(row.label.empty() && row.values.empty());
           ++i) {
        value != row.values.end() && value->first == indices_[i] ? add_cell(out, value++->second)
                                                                 : void(out += "0,");
      }
    }
    out.back() = '\n';
    return lines_.more();
  }

 private:
  SparseRow next() {
    const std::string_view line = lines_.next();
    auto row = SparseRow::of(line);
    if (!row)
      lines_.refuse(cells::quote(line),
                    " is not LIBSVM; expected a label, then INDEX:NUMBER in ascending order");
    return std::move(*row);
  }

  Lines lines_;
  std::vector<Index> indices_;
  bool named_ = false;
};

}  // namespace troupe::csv
