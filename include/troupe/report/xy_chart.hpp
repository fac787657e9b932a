#pragma once

// Lines and scatter plots.

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "troupe/report/figure.hpp"

namespace troupe::report {

/// One that is not finite is not drawn, and breaks the line.
struct Point {
  double x;
  double y;
  /// Drawn above and below `y`.
  double spread = no_value;
  std::string tip{};

  bool finite() const { return std::isfinite(x) && std::isfinite(y); }
};

enum class Drawn {
  /// A line, with its spread as a band.
  curve,
  /// A line through marks, with their spread as whiskers.
  joined_marks,
  marks,
  /// Small and faint, for many points.
  dots
};

struct Series {
  std::string name;
  Pen pen;
  Drawn drawn;
  std::vector<Point> points{};
  /// Moves it sideways by this fraction of the plot, so that whiskers do not hide each other.
  double nudge = 0;

  LegendEntry key() const {
    return {name, pen, drawn == Drawn::curve || drawn == Drawn::joined_marks,
            drawn != Drawn::curve};
  }
};

struct ChartAxis {
  std::string title;
  Scale scale;

  std::string label() const { return title + (scale.logarithmic ? " (log scale)" : ""); }
};

/// What the axes must hold.
struct Bounds {
  Extent x{};
  Extent y{};
  /// Without the spreads.
  Extent centres{};

  Bounds& add(const std::vector<Series>& all) {
    for (const Series& series : all) {
      for (const Point& point : series.points) {
        if (!point.finite()) continue;
        x.add(point.x), centres.add(point.y);
        y.add(point.y), y.add(point.y + point.spread);
        // A wide spread does not take a positive quantity below zero.
        const double below = point.y - point.spread;
        y.add(point.y >= 0 && below < 0 ? 0 : below);
      }
    }
    return *this;
  }
};

/// Draws series between two axes.
class Plotter {
 public:
  Plotter(Scale x, Scale y, double height) : x_(std::move(x)), y_(std::move(y)), height_(height) {}

  double down(double y) const { return height_ * (1 - y_.place(y)); }

  Markup draw(const Series& series) const {
    Markup paths;
    Markup marks;
    const auto& points = series.points;
    for (auto from = points.begin(); from != points.end();) {
      const auto to = std::find_if_not(from, points.end(), std::mem_fn(&Point::finite));
      const std::span stretch(from, to);
      if (series.key().line && stretch.size() > 1) paths += path(series, stretch);
      if (series.drawn != Drawn::curve || stretch.size() == 1) {
        for (const Point& point : stretch) marks += single(series, point);
      }
      from = std::find_if(to, points.end(), std::mem_fn(&Point::finite));
    }
    // A path takes no percentages, so it gets a box that is 100 wide and stretches.
    const Markup box = tag("svg",
                           {{"viewBox", "0 0 100 " + coordinate(height_)},
                            {"preserveAspectRatio", "none"},
                            {"width", "100%"},
                            {"height", height_}},
                           paths);
    return tag("g", {{"class", series.pen.classes()}}, tooltip(series.name), box, marks);
  }

 private:
  Markup path(const Series& series, std::span<const Point> points) const {
    const auto corner = [&](const Point& point, double side) {
      const double y = point.y + (std::isfinite(point.spread) ? side * point.spread : 0);
      return coordinate(100 * (x_.place(point.x) + series.nudge)) + ',' + coordinate(down(y)) + ' ';
    };
    std::string middle;
    std::string outline;
    for (const Point& point : points) middle += corner(point, 0), outline += corner(point, 1);
    const bool banded = series.drawn == Drawn::curve && outline != middle;
    for (std::size_t i = points.size(); i-- > 0;) outline += corner(points[i], -1);
    return sequence(banded ? tag("polygon", {{"class", "band"}, {"points", outline}}) : Markup{},
                    tag("polyline", {{"class", "line"}, {"points", middle}}));
  }

  Markup single(const Series& series, const Point& point) const {
    const double place = x_.place(point.x) + series.nudge;
    if (series.drawn == Drawn::dots) return dot(place, down(point.y));
    Markup whisker;
    if (std::isfinite(point.spread)) {
      whisker =
          line("whisker", place, down(point.y - point.spread), place, down(point.y + point.spread));
    }
    return sequence(whisker, mark(series.pen, place, down(point.y), point.tip));
  }

  Scale x_;
  Scale y_;
  double height_;
};

inline Panel xy_chart(std::string title, const ChartAxis& x, const ChartAxis& y,
                      const std::vector<Series>& all, double height = 200) {
  const Plotter plotter(x.scale, y.scale, height);
  Markup drawing;
  double left = 0;
  for (const auto& [value, label] : y.scale.ticks) {
    drawing += line("grid", 0, plotter.down(value), 1, plotter.down(value));
    drawing += text("end", 0, plotter.down(value), label, -7);
    left = std::max(left, text_width(label) + 9);
  }
  const std::string y_label = y.title.empty() ? "" : y.label();
  if (!y_label.empty()) drawing += text("", 0, -17, fitted(y_label, 260), -left);
  drawing += bottom_axis(x.scale, x.label(), height);
  for (const Series& series : all) drawing += plotter.draw(series);
  const double top = y_label.empty() ? 9 : 26;
  return {std::move(title), drawing, height, {top, 14, bottom_axis_room, left}};
}

}  // namespace troupe::report
