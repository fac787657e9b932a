#pragma once

// A comparison's tables, and its page.

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "troupe/report/comparison_charts.hpp"
#include "troupe/report/page.hpp"
#include "troupe/report/table.hpp"

namespace troupe::report {

template <class Standings>
const Standing* best_of(const Arrangement& arranged, const Standings& standings) {
  return std::ranges::min(standings, {},
                          [&](const Standing* of) { return arranged.error(of->summary.mean); });
}

/// A row for each variant.
inline Markup long_table(const Arrangement& arranged, const Facet& all) {
  const Standing* best = best_of(arranged, all.standings);
  std::vector<std::vector<TableCell>> rows;
  for (const Standing* standing : all.standings) {
    const auto [mean, min, max, deviation] = standing->summary;
    rows.push_back({{Arrangement::name(*standing, arranged.axes)},
                    {arranged.show(mean), "", standing == best},
                    {arranged.show(deviation)},
                    {arranged.show(min)},
                    {arranged.show(max)},
                    {grouped(std::ssize(standing->scores))},
                    {grouped(standing->parameters)}});
  }
  return table({"", "Mean", "Deviation", "Minimum", "Maximum", "Runs", "Parameters"}, rows);
}

/// A column for each value on one axis.
inline Markup wide_table(const Arrangement& arranged, Axis axis) {
  const std::vector<Facet> columns = arranged.facets({axis});
  const auto show = [&](double score) {
    return arranged.by_accuracy() ? fixed(100 * score, 2) : rounded(score);
  };
  std::vector<std::string> heads{""};
  std::vector<std::string> names;
  std::vector<std::vector<TableCell>> rows;
  for (const Facet& column : columns) {
    const double best = best_of(arranged, column.standings)->summary.mean;
    for (const Standing* standing : column.standings) {
      const int row =
          place_among(names, Arrangement::name(*standing, arranged.varying_but(Axes{axis})));
      if (row == std::ssize(rows)) rows.emplace_back(columns.size() + 1)[0].text = names.back();
      const auto [mean, min, max, deviation] = standing->summary;
      const bool one = standing->scores.size() == 1;
      rows[row][heads.size()] = {
          show(mean) + (one ? "" : " ± " + show(deviation)),
          one ? "" : "best " + show(arranged.metric().higher_is_better ? max : min), mean == best};
    }
    heads.push_back(column.title);
  }
  return table(heads, rows);
}

inline Section results(const Arrangement& arranged, const Facet& all) {
  const Markup everything = long_table(arranged, all);
  for (const Axis axis : arranged.varying(Axes{Axis::members, Axis::width})) {
    if (arranged.axes.size() == 1 || arranged.values(axis).size() > 8) continue;
    return {"Results",
            message("Test ", arranged.measure(), arranged.by_accuracy() ? " in per cent" : "",
                    ": the mean ± standard deviation over the seeds, and the best seed. Each "
                    "column’s best mean is in bold."),
            sequence(wide_table(arranged, axis),
                     tag("details", {}, tag("summary", {}, "All figures"), everything))};
  }
  return {"Results", "Test " + arranged.measure() + " over the seeds. The best mean is in bold.",
          everything};
}

inline Section tests(const Arrangement& arranged, const std::vector<RankTest>& contests) {
  std::vector<std::vector<TableCell>> rows;
  for (const RankTest& contest : contests) {
    const std::string size = name_on(contest.size, arranged.comparison.axes());
    rows.push_back({{size.empty() ? "all" : size},
                    {grouped(std::ssize(contest.standings))},
                    {fixed(contest.h, 2)},
                    {contest.shown_p(), contest.verdict(), contest.significant()}});
  }
  const auto has_few = [](const Standing& standing) { return standing.scores.size() < 5; };
  return {"Is the difference real?",
          message("The Kruskal-Wallis test, at p < 0.05. It says whether some variants differ by "
                  "more than their seeds explain, and not which.",
                  std::ranges::any_of(arranged.standings, has_few)
                      ? " With fewer than five seeds, p is rough."
                      : ""),
          table({"Among", "Variants", "H", "p"}, rows)};
}

inline void add_failures(Page& page, const Arrangement& arranged) {
  constexpr Index most_listed = 20;
  const Axes axes = arranged.comparison.axes();
  Index count = 0;
  Markup list;
  for (const auto& [variant, seed, outcome] : arranged.comparison.runs) {
    if (outcome.failure.empty() || ++count > most_listed) continue;
    const std::string name = name_on(variant, axes);
    list += tag("li", {},
                message(name, name.empty() ? "" : ", ", "seed ", seed, ": ", outcome.failure));
  }
  if (count == 0) return;
  page.sections.push_back({counted(count, "run") + " failed",
                           message("The tables and charts leave out runs that failed.",
                                   count > most_listed ? " These are the first of them." : ""),
                           tag("ul", {}, list)});
}

/// Adds a comparison's tables and charts.
inline void add_comparison(Page& page, const Comparison& comparison) {
  const Arrangement arranged(comparison);
  add_failures(page, arranged);
  if (arranged.standings.empty()) return;

  for (const Axis axis : {Axis::method, Axis::members, Axis::bagging, Axis::width}) {
    const std::string value = text_of(arranged.standings[0].variant, axis);
    if (value.empty() || std::ranges::count(comparison.axes(), axis) > 0) continue;
    page.settings.push_back({std::string(name_of(axis)), value});
  }
  std::set<std::uint64_t> seeds;
  for (const Run& run : comparison.runs) seeds.insert(run.seed);
  const Facet all = arranged.facets({}).front();
  const Standing& best = *best_of(arranged, all.standings);
  page.headlines.push_back({"Best mean " + arranged.measure(), arranged.show(best.summary.mean),
                            Arrangement::name(best, arranged.axes)});
  page.headlines.push_back({"Runs", grouped(std::ssize(comparison.runs)),
                            message(counted(std::ssize(arranged.standings), "variant"), ", ",
                                    counted(std::ssize(seeds), "seed"))});

  page.sections.push_back(results(arranged, all));
  if (const auto test = comparison.paired_test()) {
    page.headlines.push_back({"All variants, paired by seed", "p = " + test->shown_p(),
                              "Friedman test: " + test->verdict()});
  }
  if (const std::vector<RankTest> contests = comparison.contests(); !contests.empty()) {
    const auto real = std::ranges::count_if(contests, &RankTest::significant);
    page.headlines.push_back({"Tests that find a difference",
                              message(real, " of ", contests.size()), "Kruskal-Wallis, p < 0.05"});
    page.sections.push_back(tests(arranged, contests));
  }
  for (const NamedFigure& chart : comparison_charts(comparison)) {
    page.sections.push_back(section(chart.figure));
  }
}

}  // namespace troupe::report
