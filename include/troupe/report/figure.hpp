#pragma once

// A figure is a few panels under one title and legend. A panel places its marks in per cent across
// and in pixels down, so it stretches to any width while its type and strokes keep their size.

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "troupe/report/scale.hpp"
#include "troupe/report/style.hpp"

namespace troupe::report {

/// How a series looks. Shapes and dashes tell series apart where colours do not.
struct Pen {
  int colour = 0;
  int dashes = 0;
  int shape = 0;

  /// The first 32 differ in colour or dashes.
  static Pen number(int n) { return {n % colours, n / colours % 4, n % 5}; }

  std::string classes() const {
    return message('c', colour, dashes > 0 ? message(" d", dashes) : "");
  }
};

/// For guides, which are not data.
inline constexpr Pen guide_pen{colours - 1, 2};

/// Room for the labels around a plot, in pixels.
struct Margins {
  double top = 0;
  double right = 0;
  double bottom = 0;
  double left = 0;
};

struct Panel {
  std::string title;
  Markup drawing{};
  double height = 0;
  Margins margins{};
  /// Of the plot. Below the least a page scrolls it sideways.
  double least_width = 120;
  double most_width = 1200;
  /// On a page, HTML that takes the title's place.
  Markup heading{};
};

struct LegendEntry {
  std::string name;
  Pen pen;
  bool line = true;
  bool mark = true;
};

struct Figure {
  std::string title;
  std::string caption;
  std::vector<Panel> panels{};
  std::vector<LegendEntry> legend{};

  /// That a column of panels needs.
  double least_column() const {
    double width = 0;
    for (const Panel& panel : panels) {
      width = std::max(width, panel.margins.left + panel.least_width + panel.margins.right);
    }
    return width;
  }

  /// Of panels, where there is room. Four or eight leave no gap in pairs.
  Index columns() const {
    const Index count = std::ssize(panels);
    return count == 4 || count == 8 ? 2 : std::clamp<Index>(count, 1, 3);
  }
};

/// A place from 0 to 1 across a plot.
inline std::string across(double place) { return coordinate(100 * place) + '%'; }

/// Moves the origin, for what cannot take a percentage.
inline Markup at(double place, double y, const Markup& drawing) {
  return tag("svg", {{"x", across(place)}, {"y", y}}, drawing);
}

inline Markup line(const char* classes, double from, double y1, double to, double y2) {
  return tag(
      "line",
      {{"class", classes}, {"x1", across(from)}, {"y1", y1}, {"x2", across(to)}, {"y2", y2}});
}

/// `y` is the middle of the letters, and `shift` moves them to the right by pixels.
template <class Words>
Markup text(std::string_view classes, double place, double y, const Words& words,
            double shift = 0) {
  return tag("text",
             {{"class", classes},
              {"x", across(place)},
              {"y", y + 4},
              {"dx", shift == 0 ? "" : coordinate(shift)}},
             words);
}

inline Markup mark(Pen pen, double place, double y, std::string_view tip = "") {
  constexpr std::array shapes{"M-4.3 0a4.3 4.3 0 1 0 8.6 0a4.3 4.3 0 1 0-8.6 0", "M-4-4h8v8h-8z",
                              "M0-5.6 5.4 4H-5.4z", "M0-5.5 5.5 0 0 5.5-5.5 0z",
                              "M0 5.6 5.4-4H-5.4z"};
  return at(place, y, tag("path", {{"class", "mark"}, {"d", shapes.at(pen.shape)}}, tooltip(tip)));
}

/// One of many values.
inline Markup dot(double place, double y) {
  return tag("circle", {{"class", "dot"}, {"cx", across(place)}, {"cy", y}, {"r", 2.5}});
}

/// Grid lines, with labels and a title below the plot.
inline Markup bottom_axis(const Scale& scale, const std::string& title, double height) {
  Markup axis;
  for (const auto& [value, label] : scale.ticks) {
    axis += line("grid", scale.place(value), 0, scale.place(value), height);
    axis += text("middle", scale.place(value), height + 13, label);
  }
  return sequence(axis, line("frame", 0, height, 1, height),
                  text("middle", 0.5, height + 32, fitted(title, 290)));
}

inline constexpr double bottom_axis_room = 42;
inline constexpr double swatch_width = 26;

/// A legend's sample of a series. `placing` says where it goes.
inline Markup swatch(const LegendEntry& entry, std::vector<Attribute> placing = {}) {
  placing.insert(placing.end(),
                 {{"class", entry.pen.classes()}, {"width", swatch_width}, {"height", 10}});
  return tag("svg", placing, entry.line ? line("line", 0, 5, 1, 5) : Markup{},
             entry.mark ? mark(entry.pen, 0.5, 5) : Markup{});
}

}  // namespace troupe::report
