#pragma once

#include <string>
#include <string_view>

#include "troupe/table/cells.hpp"

namespace troupe::csv {

/// Text as a cell of a CSV file. What a spreadsheet would run as a formula gets an apostrophe.
inline std::string text_cell(std::string_view text) {
  const bool formula = text.size() > 1 && text.find_first_of("=+-@\t\r") == 0;
  std::string cell = formula && !cells::plain_number(text) ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return text.find_first_of(",;\"\t\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

}  // namespace troupe::csv
