#pragma once

// The types that a table's columns had in a run of format version 1.

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "troupe/table/column_builder.hpp"

namespace troupe::version_1 {

/// Text with each run of digits as 9 and each run of letters as a: "31 Jan 2024" gives "9 a 9".
inline std::string shape_of(std::string_view text) {
  std::string shape;
  for (const char c : text) {
    const char kind = cells::is_digit(c) ? '9' : cells::is_letter(c) ? 'a' : c;
    if (!shape.ends_with(kind)) shape += kind;
  }
  return shape;
}

inline bool looks_like_date(const std::string& shape) {
  const auto shapes = {"9/9/9", "9.9.9", "9-9-9", "9 a 9", "9-a-9", "a 9, 9", "a 9 9"};
  return std::ranges::any_of(shapes, [&](std::string_view start) {
    return shape == start || shape.starts_with(std::string(start) + " 9:9");
  });
}

/// A column that version 1 took for numbers and that held a word was refused, and left no run.
inline void give_type(columns::ColumnBuilder& column, std::span<const columns::Cell> sample,
                      const Notation& notation, const Spelling& spelling) {
  Index filled = 0, numbers = 0, dates = 0, other_dates = 0;
  for (const columns::Cell& cell : sample) {
    const std::string_view text = cells::trim(cell.text);
    if (spelling.is_missing(text)) continue;
    ++filled;
    const std::string shape = shape_of(text);
    const bool year_first = text.find_first_not_of("0123456789") == 4 &&
                            (shape.starts_with("9-9-9") || shape.starts_with("9/9/9"));
    if (cells::number(text, notation.decimal)) {
      ++numbers;
    } else if (year_first || looks_like_date(shape)) {
      ++(year_first ? dates : other_dates);
    }
  }
  if (filled == 0) return;
  if (2 * (dates + other_dates) <= filled) {
    column.fix_type(numbers == filled ? ColumnType::number : ColumnType::category);
  } else if (other_dates > dates) {
    column.drop("dates that the checkpoint's run did not use");
  }
}

}  // namespace troupe::version_1
