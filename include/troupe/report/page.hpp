#pragma once

// One HTML file that needs nothing else: no script, font or network.

#include <algorithm>
#include <string>
#include <vector>

#include "troupe/report/figure.hpp"

namespace troupe::report {

struct Fact {
  std::string name;
  std::string value;
  std::string note{};
};

struct Section {
  std::string title;
  std::string caption;
  Markup body{};
  /// Shares a row with its like, where there is room.
  bool half = false;
};

struct Page {
  std::string title;
  std::string subtitle{};
  /// In small type under the title.
  std::vector<Fact> settings{};
  /// In large type.
  std::vector<Fact> headlines{};
  std::vector<Section> sections{};
};

inline Markup on_page(const Panel& panel, const std::string& figure_title) {
  const auto& [top, right, bottom, left] = panel.margins;
  const std::string box =
      message("padding:", coordinate(top), "px ", coordinate(right), "px ", coordinate(bottom),
              "px ", coordinate(left), "px;min-width:", coordinate(panel.least_width),
              "px;max-width:", coordinate(panel.most_width), "px");
  const Markup plot = tag("svg",
                          {{"width", "100%"},
                           {"height", panel.height},
                           {"role", "img"},
                           {"aria-label", panel.title.empty() ? figure_title : panel.title}},
                          panel.drawing);
  const bool titled = panel.heading.source().empty() && !panel.title.empty();
  return tag(
      "figure", {}, titled ? tag("h3", {}, panel.title) : panel.heading,
      tag("div", {{"class", "scroll"}}, tag("div", {{"class", "plot"}, {"style", box}}, plot)));
}

inline Section section(const Figure& figure, bool half = false) {
  Markup body;
  if (figure.legend.size() > 1) {
    Markup keys;
    for (const LegendEntry& entry : figure.legend)
      keys += tag("span", {}, swatch(entry), entry.name);
    body += tag("div", {{"class", "legend"}}, keys);
  }
  // The least width of a column decides how many the screen gets.
  const double column = std::max(figure.least_column(), figure.columns() == 3 ? 300.0 : 380.0);
  Markup panels;
  for (const Panel& panel : figure.panels) panels += on_page(panel, figure.title);
  const std::string grid =
      "grid-template-columns:repeat(auto-fit,minmax(min(100%," + coordinate(column) + "px),1fr))";
  body += tag("div", {{"class", "panels"}, {"style", grid}}, panels);
  return {figure.title, figure.caption, body, half};
}

inline Markup paragraph(const std::string& words) {
  return words.empty() ? Markup{} : tag("p", {}, words);
}

inline Markup fact_list(const char* classes, const std::vector<Fact>& facts) {
  Markup list;
  for (const auto& [name, value, note] : facts) {
    list += tag("div", {}, tag("dt", {}, name),
                tag("dd", {}, value, note.empty() ? Markup{} : tag("small", {}, note)));
  }
  return facts.empty() ? list : tag("dl", {{"class", classes}}, list);
}

inline std::string html(const Page& page) {
  const Markup line_end = Markup::verbatim("\n");
  Markup sections;
  for (const auto& [title, caption, body, half] : page.sections) {
    sections += line_end;
    sections += tag("section", {{"class", half ? "half" : ""}}, tag("h2", {}, title),
                    paragraph(caption), body);
  }
  const Markup head = tag(
      "head", {}, tag("meta", {{"charset", "utf-8"}}),
      tag("meta", {{"http-equiv", "Content-Security-Policy"},
                   {"content", "default-src 'none'; style-src 'unsafe-inline'; img-src data:"}}),
      tag("meta", {{"name", "viewport"}, {"content", "width=device-width, initial-scale=1"}}),
      tag("title", {}, page.title),
      tag("style", {}, Markup::verbatim(message(chart_style, page_style))));
  const Markup body = tag("body", {},
                          tag("header", {}, tag("h1", {}, page.title), paragraph(page.subtitle),
                              fact_list("settings", page.settings)),
                          fact_list("headlines", page.headlines), tag("main", {}, sections),
                          tag("footer", {}, "Made by troupe"));
  return message("<!DOCTYPE html>\n", tag("html", {{"lang", "en"}}, head, line_end, body).source(),
                 '\n');
}

}  // namespace troupe::report
