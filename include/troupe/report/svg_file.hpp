#pragma once

// A figure as a file of its own. It brings its background, so it reads on a page of any colour.

#include <algorithm>
#include <span>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "troupe/report/figure.hpp"

namespace troupe::report {

/// Lays a figure out from the top down.
class Sheet {
 public:
  explicit Sheet(const Figure& figure) : title_(figure.title) {
    write("strong title", figure.title);
    y_ += 5;
    wrap(figure.caption);
    if (figure.legend.size() > 1) add_legend(figure.legend);
    const auto room = static_cast<Index>((inner + padding) / (figure.least_column() + padding));
    const Index columns = std::clamp<Index>(room, 1, figure.columns());
    for (Index first = 0; first < std::ssize(figure.panels); first += columns) {
      const Index count = std::min(columns, std::ssize(figure.panels) - first);
      add_row(std::span(figure.panels).subspan(first, count), static_cast<double>(columns));
    }
  }

  std::string source() const {
    const double height = std::ceil(y_) + padding / 2;
    const Markup paper = tag("rect", {{"class", "paper"},
                                      {"x", 0.5},
                                      {"y", 0.5},
                                      {"width", width - 1},
                                      {"height", height - 1},
                                      {"rx", 10}});
    const Markup file =
        tag("svg",
            {{"xmlns", "http://www.w3.org/2000/svg"},
             {"width", width},
             {"height", height},
             {"viewBox", message("0 0 ", width, ' ', height)},
             {"role", "img"}},
            tooltip(title_), tag("style", {}, Markup::verbatim(std::string(chart_style))), paper,
            drawing_);
    return file.source() + '\n';
  }

 private:
  static constexpr double width = 840;
  static constexpr double padding = 24;
  static constexpr double inner = width - 2 * padding;
  static constexpr double leading = 18;

  /// On the line that starts at `y_`.
  Markup words(const char* classes, double x, const std::string& some, double room) const {
    return tag("text", {{"class", classes}, {"x", x}, {"y", y_ + 13}}, fitted(some, room));
  }

  void write(const char* classes, const std::string& some) {
    drawing_ += words(classes, padding, some, inner);
    y_ += leading;
  }

  void wrap(const std::string& caption) {
    std::istringstream all(caption);
    std::string row;
    for (std::string word; std::getline(all, word, ' '); row += word + ' ') {
      if (text_width(row + word + ' ') > inner) write("", std::exchange(row, ""));
    }
    if (!row.empty()) write("", row);
  }

  void add_legend(const std::vector<LegendEntry>& legend) {
    y_ += 10;
    double x = padding;
    for (const LegendEntry& entry : legend) {
      const double room = swatch_width + 6 + text_width(entry.name);
      if (x > padding && x + room > padding + inner) x = padding, y_ += leading + 2;
      drawing_ += swatch(entry, {{"x", x}, {"y", y_ + 4}});
      drawing_ += words("ink", x + swatch_width + 6, entry.name, inner - swatch_width);
      x += room + 14;
    }
    y_ += leading;
  }

  void add_row(std::span<const Panel> panels, double columns) {
    const double pitch = (inner + padding) / columns;
    y_ += 12;
    double bottom = y_;
    for (double x = padding; const Panel& panel : panels) {
      const Margins& margins = panel.margins;
      const double top = y_ + (panel.title.empty() ? 0 : leading + 2) + margins.top;
      if (!panel.title.empty()) drawing_ += words("strong", x, panel.title, pitch - padding);
      drawing_ += tag("svg",
                      {{"x", x + margins.left},
                       {"y", top},
                       {"width", pitch - padding - margins.left - margins.right},
                       {"height", panel.height}},
                      panel.drawing);
      bottom = std::max(bottom, top + panel.height + margins.bottom);
      x += pitch;
    }
    y_ = bottom;
  }

  std::string title_;
  Markup drawing_;
  double y_ = padding - 4;
};

inline std::string svg_file(const Figure& figure) { return Sheet(figure).source(); }

}  // namespace troupe::report
