#pragma once

#include <string>
#include <string_view>

#include "troupe/table/cells.hpp"

namespace troupe::csv {

/// Appends text, in quotes if a reader might cut it.
inline void add_quoted(std::string& row, std::string_view text) {
  if (text.find_first_of(",;\"\t\r\n") == std::string_view::npos) return void(row += text);
  row += '"';
  for (const char c : text) row.append(c == '"' ? 2 : 1, c);
  row += '"';
}

/// Text as a cell of a CSV file. What a spreadsheet would run as a formula gets an apostrophe.
inline std::string text_cell(std::string_view text) {
  const bool formula = text.size() > 1 && text.find_first_of("=+-@\t\r") == 0;
  std::string cell;
  add_quoted(cell, std::string(formula && !cells::plain_number(text) ? "'" : "").append(text));
  return cell;
}

}  // namespace troupe::csv
