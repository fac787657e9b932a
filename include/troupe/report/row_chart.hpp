#pragma once

// Charts with a named row for each thing: bars, and strips of dots.

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "troupe/report/xy_chart.hpp"

namespace troupe::report {

struct ChartRow {
  std::string name;
  double value;
  /// The value as text.
  std::string shown;
  Pen pen{};
  /// In a strip: drawn on each side of the value, and the values that it is the mean of.
  double spread = no_value;
  std::vector<double> each{};
  /// Of a bar.
  std::string tip{};
};

/// Puts each row's name on the left and its value on the right. `draw` gives its marks.
template <class Draw>
Panel row_chart(std::string title, const std::vector<ChartRow>& rows, const Draw& draw) {
  constexpr double name_room = 170;
  const double pitch = rows.size() > 16 ? 17 : 26;
  Panel panel{std::move(title), {}, pitch * static_cast<double>(rows.size())};
  for (double y = pitch / 2; const ChartRow& row : rows) {
    panel.drawing += text("ink end", 0, y, fitted(row.name, name_room), -9);
    panel.drawing += line("grid", 0, y, 1, y);
    panel.drawing += tag("g", {{"class", row.pen.classes()}}, draw(row, y, pitch));
    panel.drawing += text("", 1, y, row.shown, 9);
    Margins& margins = panel.margins;
    margins.left = std::max(margins.left, std::min(text_width(row.name), name_room) + 11);
    margins.right = std::max(margins.right, text_width(row.shown) + 11);
    y += pitch;
  }
  panel.least_width = 90;
  return panel;
}

/// From zero to the greatest value.
inline Scale bar_scale(const std::vector<ChartRow>& rows) {
  Extent extent;
  for (const ChartRow& row : rows) extent.add(row.value);
  return {0, extent.high > 0 ? extent.high : 1};
}

inline Panel bar_chart(std::string title, const Scale& scale, const std::vector<ChartRow>& rows) {
  return row_chart(std::move(title), rows, [&](const ChartRow& row, double y, double pitch) {
    if (!(row.value > 0)) return Markup{};
    return tag("rect",
               {{"class", "bar"},
                {"y", y - 0.3 * pitch},
                {"width", across(scale.place(row.value))},
                {"height", 0.6 * pitch},
                {"rx", 3}},
               tooltip(row.tip));
  });
}

/// One bar chart or, for many bars, three on the same scale.
inline std::vector<Panel> bar_columns(const std::vector<ChartRow>& rows) {
  const Index count = std::ssize(rows);
  const Index each = count > 16 ? divide_up(count, 3) : count;
  std::vector<Panel> panels;
  for (Index first = 0; first < count; first += each) {
    panels.push_back(bar_chart(
        "", bar_scale(rows), {rows.begin() + first, rows.begin() + std::min(first + each, count)}));
  }
  return panels;
}

inline constexpr double least_strip_width = 115;

inline Scale strip_scale(Extent extent, Unit unit) {
  return linear_scale(extent, unit, least_strip_width);
}

/// Each value as a dot, with a mark and a whisker for their mean and spread.
inline Panel strip_chart(std::string title, const ChartAxis& axis,
                         const std::vector<ChartRow>& rows) {
  const Scale& scale = axis.scale;
  const auto strip = [&](const ChartRow& row, double y, double pitch) {
    Markup marks;
    for (int n = 0; const double value : row.each) {
      // Equal values would hide each other on one level.
      const double level = std::fmod(0.5 + 0.618 * n++, 1) - 0.5;
      if (std::isfinite(value)) marks += dot(scale.place(value), y + 0.55 * pitch * level);
    }
    if (!std::isfinite(row.value)) return marks;
    if (std::isfinite(row.spread)) {
      marks += line("whisker", scale.place(row.value - row.spread), y,
                    scale.place(row.value + row.spread), y);
    }
    return sequence(marks, mark(row.pen, scale.place(row.value), y, row.name + ": " + row.shown));
  };
  Panel panel = row_chart(std::move(title), rows, strip);
  panel.drawing = sequence(bottom_axis(scale, axis.label(), panel.height), panel.drawing);
  panel.margins.bottom = bottom_axis_room;
  panel.least_width = least_strip_width;
  return panel;
}

}  // namespace troupe::report
