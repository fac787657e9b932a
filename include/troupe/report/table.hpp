#pragma once

#include <string>
#include <vector>

#include "troupe/report/markup.hpp"

namespace troupe::report {

struct TableCell {
  std::string text;
  /// In small type below it.
  std::string note{};
  bool best = false;
};

/// The first cell of each row names it, and stays in view when a narrow screen scrolls the rest.
inline Markup table(const std::vector<std::string>& heads,
                    const std::vector<std::vector<TableCell>>& rows) {
  Markup top;
  for (const std::string& head : heads) top += tag("th", {}, head);
  Markup body;
  for (const std::vector<TableCell>& row : rows) {
    Markup cells;
    for (const TableCell& cell : row) {
      cells += tag(&cell == row.data() ? "th" : "td", {{"class", cell.best ? "best" : ""}},
                   cell.text, cell.note.empty() ? Markup{} : tag("small", {}, cell.note));
    }
    body += tag("tr", {}, cells);
  }
  return tag("div", {{"class", "scroll"}},
             tag("table", {}, tag("thead", {}, tag("tr", {}, top)), tag("tbody", {}, body)));
}

}  // namespace troupe::report
