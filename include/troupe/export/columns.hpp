#pragma once

// What both exporters need to know of a table's columns.

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "troupe/table/encoding.hpp"

namespace troupe::exporting {

/// Hands out each name once.
class Names {
 public:
  std::string claim(const std::string& wanted) {
    std::string name = wanted;
    for (int number = 2; !taken_.insert(name).second; ++number) {
      name = message(wanted, wanted.ends_with('_') ? "" : "_", number);
    }
    return name;
  }

 private:
  std::set<std::string> taken_;
};

struct PlacedColumn {
  const ColumnEncoding* column;
  /// The first of the sample's values that it fills.
  Index first;
};

/// In the order of the training table, which is the one that people know.
inline std::vector<PlacedColumn> placed_columns(const TableEncoding& table) {
  std::map<std::string, Index> positions;
  for (const std::string& name : table.names) positions.emplace(name, std::ssize(positions));
  std::vector<PlacedColumn> columns;
  for (Index first = 0; const ColumnEncoding& column : table.columns) {
    columns.push_back({&column, first});
    first += column.width();
  }
  std::ranges::stable_sort(columns, {}, [&](auto each) { return positions[each.column->name]; });
  return columns;
}

/// The numbers that stand for a missing one, such as -999.
inline std::vector<double> missing_numbers(const Spelling& spelling) {
  std::vector<double> numbers;
  for (const std::string& marker : spelling.missing) {
    if (const auto number = cells::plain_number(marker)) numbers.push_back(*number);
  }
  return numbers;
}

inline bool any_case(const ColumnEncoding& column, const Spelling& spelling) {
  return !spelling.exact && !column.exact;
}

/// The usual ways to write a column's words and its missing cells, each with its code.
/// They have no outer spaces, and are in lower case if `any_case`. An export looks
/// cells up here, and so needs no parser for numbers.
inline std::map<std::string, Index> spellings(const ColumnEncoding& column,
                                              const Spelling& spelling) {
  constexpr std::size_t longest_code = 10;
  std::map<std::string, Index> codes;
  const auto offer = [&](std::string text) {
    if (any_case(column, spelling)) std::ranges::transform(text, text.begin(), cells::lower);
    if (const Index code = column.code(key_in(text, column, spelling, '.')))
      codes.emplace(cells::trim(text), code);
  };
  offer("");
  for (const std::string_view word : cells::truth_words) offer(std::string(word));
  for (const auto* words : {&column.keys, &spelling.missing}) {
    for (std::string word : *words) {
      for (const char* ending : {"", ".", ".0"}) offer(word + ending);
      // Codes such as 007 have lost their zeros.
      if (!std::ranges::all_of(word, cells::is_digit)) continue;
      while (word.size() < longest_code) offer(word.insert(0, 1, '0'));
    }
  }
  return codes;
}

}  // namespace troupe::exporting
