#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "troupe/report/figure.hpp"

namespace troupe::report {

struct HeatCell {
  /// From 0 to 1, or NaN for none.
  double shade;
  std::string shown;
  std::string tip;
  /// Takes the colour of mistakes.
  bool bad = false;
};

struct HeatMap {
  std::vector<std::string> rows;
  std::vector<std::string> columns;
  std::function<HeatCell(Index row, Index column)> cell;
  /// The first column stands for the whole, of which the others are parts.
  bool leading_total = false;
};

/// With more columns than this, cells are narrow and their numbers are only tooltips.
inline constexpr Index most_columns_with_numbers = 24;

inline Markup heat_cell(const HeatCell& cell, double place, double width, double y, double height,
                        bool numbered) {
  const bool blank = !(cell.shade > 0.005);
  const double shade = blank ? 0.04 : 0.06 + 0.94 * std::min(cell.shade, 1.0);
  Markup box = tag("rect",
                   {{"class", cell.bad && !blank ? "cell bad" : "cell good"},
                    {"x", across(place)},
                    {"y", y},
                    {"width", across(width)},
                    {"height", height},
                    {"rx", 4},
                    {"fill-opacity", shade}},
                   tooltip(cell.tip));
  if (!numbered && !std::isnan(cell.shade)) return box;
  const bool nothing = cell.shown == "0" || cell.shown == "-";
  const char* classes = shade > 0.68 ? "value on-colour" : nothing ? "value faint" : "value";
  return sequence(box, text(classes, place + width / 2, y + height / 2, cell.shown));
}

inline Panel heat_map(std::string title, const HeatMap& map) {
  const Index columns = std::ssize(map.columns);
  const bool numbered = columns <= most_columns_with_numbers;
  const double pitch = map.rows.size() <= 4 && !map.leading_total ? 48
                       : map.rows.size() > 12                     ? 23
                                                                  : 28;
  // The first column is wider where it leads narrow ones, so that it has room for its numbers.
  const double lead = !map.leading_total ? 1 : numbered ? 1.3 : 3;
  const double units = lead + static_cast<double>(columns - 1);
  const auto edge = [&](Index c) {
    return c == 0 ? 0 : (lead + static_cast<double>(c - 1)) / units;
  };

  Panel panel{std::move(title)};
  double cell_width = numbered ? 26 : 13;
  for (Index r = 0; r < std::ssize(map.rows); ++r, panel.height += pitch) {
    panel.drawing += text("ink end", 0, panel.height + pitch / 2, fitted(map.rows[r]), -7);
    for (Index c = 0; c < columns; ++c) {
      const HeatCell cell = map.cell(r, c);
      panel.drawing += heat_cell(cell, edge(c), edge(c + 1) - edge(c), panel.height, pitch,
                                 numbered || (c == 0 && map.leading_total));
      if (numbered) cell_width = std::max(cell_width, 0.9 * text_width(cell.shown) + 4);
    }
  }

  // A few columns can be as wide as their labels. Otherwise long labels slant.
  const double label_width = widest(map.columns);
  if (!map.leading_total && (label_width + 6) * units <= 210) {
    cell_width = std::max(cell_width, label_width + 6);
  }
  const bool slanted = !map.leading_total && label_width > cell_width;
  for (Index c = 0; c < columns; ++c) {
    const double middle = (edge(c) + edge(c + 1)) / 2;
    const Markup label = fitted(map.columns[c]);
    if (slanted) {
      panel.drawing +=
          at(middle, -5, tag("text", {{"class", "ink"}, {"transform", "rotate(-55)"}}, label));
    } else if (c == 0 && map.leading_total) {
      panel.drawing += text("strong middle", middle, -11, label);
    } else if (numbered || c % 4 == 0) {
      panel.drawing += text("ink middle", middle, -11, label);
    }
  }
  panel.margins = {slanted ? 0.82 * label_width + 14 : 20,
                   slanted ? std::max(0.0, 0.58 * label_width - cell_width / 2) : 2, 0,
                   widest(map.rows) + 9};
  panel.least_width = cell_width * units;
  panel.most_width = std::max(cell_width, columns <= 4 ? 120.0 : 80.0) * units;
  return panel;
}

}  // namespace troupe::report
