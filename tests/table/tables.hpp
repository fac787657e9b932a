#pragma once

// Tables from text, for tests.

#include <functional>
#include <string>

#include "support/catch.hpp"
#include "troupe/core/random.hpp"
#include "troupe/io/csv/read_table.hpp"

namespace troupe::test {

inline Table table_of(const std::string& text, const ReadOptions& options = {}) {
  return read_table(InputFile::of_bytes(text, "t.csv"), options);
}

/// A header, then `row(i)` for each of `count` rows.
inline std::string lines(const std::string& header, int count,
                         const std::function<std::string(int)>& row) {
  std::string text = header + '\n';
  for (int i = 0; i < count; ++i) text += row(i) + '\n';
  return text;
}

inline double draw(int row, int column) { return Draws<float>{Stream(column), 7U * row}.uniform(); }

inline std::string all_of(const std::vector<std::string>& texts) {
  std::string all;
  for (const std::string& text : texts) all += text + '\n';
  return all;
}

/// The cells that a table holds, as "1.5 a | 2 - |": words by their keys, and gaps as dashes.
inline std::string contents(const Table& table) {
  std::string text;
  for (Index row = 0; row < table.rows; ++row) {
    for (const Column& column : table.columns) {
      const double value = column.unusable.empty() ? column.values[row] : no_number;
      if (is_gap(value)) {
        text += "- ";
      } else if (column.type == ColumnType::category) {
        text += column.words[static_cast<std::size_t>(value)].key + ' ';
      } else {
        text += cells::number_text(value) + ' ';
      }
    }
    text += row + 1 < table.rows ? "| " : "|";
  }
  return text;
}

}  // namespace troupe::test
