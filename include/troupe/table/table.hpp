#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "troupe/table/encoding.hpp"
#include "troupe/table/numbers.hpp"

namespace troupe {

/// One spelling of a word.
struct Word {
  /// From `Spelling::key`.
  std::string key;
  std::string text;
  /// The place of the first spelling that has this key.
  Index first = 0;
};

struct Column {
  std::string name;
  ColumnType type = ColumnType::number;
  /// A number, a date in days or a place in `words` for each row, or `no_number`. Empty if
  /// `unusable`.
  Numbers values{};
  std::vector<Word> words{};
  /// Whether the user gave the type. Such a column is not taken for ids or free text.
  bool declared = false;
  /// Why its cells were not kept, if they were not.
  std::string unusable{};
  /// Whether it was kept only to split the rows by.
  bool ignored = false;
  Notation notation{};

  const Word& word(double place) const { return words[static_cast<std::size_t>(place)]; }

  /// A row's value, which is the same for all spellings of a word.
  double meaning(Index row) const {
    const double value = values[row];
    return words.empty() || is_gap(value) ? value : static_cast<double>(word(value).first);
  }

  /// A row's word or number.
  std::string text(Index row) const {
    const double value = values[row];
    return is_gap(value) ? "" : words.empty() ? cells::number_text(value) : word(value).text;
  }
};

/// A table in memory, by column. `read_table` in troupe/io.hpp makes one.
struct Table {
  std::vector<Column> columns{};
  Index rows = 0;
  bool has_header = true;
  Spelling spelling{};
  /// What a user should know about how it was read.
  std::vector<std::string> notices{};
  /// Of its file, if it has one.
  char separator = 0;
};

/// The place of the column that a user means by a name or by a number from 1.
inline Index find_column(const std::vector<std::string>& names, const std::string& wanted) {
  if (const Index found = find_name(names, wanted); found >= 0) return found;
  const double number = cells::plain_number(wanted).value_or(0);
  if (number >= 1 && number <= static_cast<double>(names.size()) && is_whole(number)) {
    return static_cast<Index>(number) - 1;
  }
  std::string some;
  for (std::size_t i = 0; i < std::min<std::size_t>(names.size(), 20); ++i) {
    some += cells::quote(names[i]) + ", ";
  }
  fail("table", "there is no column ", cells::quote(wanted), "; expected one of ", some,
       names.size() > 20 ? "..., " : "", "or a number from 1 to ", names.size());
}

inline std::vector<std::string> names_of(const Table& table) {
  std::vector<std::string> names;
  for (const Column& column : table.columns) names.push_back(column.name);
  return names;
}

}  // namespace troupe
