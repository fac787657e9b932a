#pragma once

// The charts of a comparison.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "troupe/report/facet_figures.hpp"
#include "troupe/report/training.hpp"

namespace troupe::report {

inline Figure seeds_chart(const Arrangement& arranged) {
  return with_strips(
      {"Test " + arranged.measure() + " of every seed",
       "Each dot is a run. The mark and the number give the mean, and the line one standard "
       "deviation each way."},
      arranged, "Test " + arranged.measure(), arranged.unit(),
      [](const Standing& standing) { return standing.scores; },
      [&](double score) { return arranged.show(score); });
}

inline Figure experts_chart(const Arrangement& arranged) {
  const auto greatest_shares = [&](const Standing& standing) {
    std::vector<double> shares;
    for (const Outcome* outcome : arranged.outcomes(standing)) {
      if (!outcome->expert_shares.empty())
        shares.push_back(std::ranges::max(outcome->expert_shares));
    }
    return shares;
  };
  return with_strips({"Experts’ shares",
                      "The share of the test rows that each run’s gate sends to its busiest "
                      "expert. At 100% the others are idle."},
                     arranged, "Share of the rows", Unit::fraction, greatest_shares,
                     [](double share) { return percent(share, 1); });
}

inline constexpr const char* whisker_caption =
    "Each mark is the mean over the seeds, with one standard deviation each way.";

inline Point point_of(const Arrangement& arranged, const Standing& standing, double x, double y) {
  return {x, y, standing.summary.deviation,
          Arrangement::name(standing, arranged.axes) + ": " + arranged.show(y)};
}

/// Sets series side by side where they share their places along the axis.
inline void nudge_apart(std::vector<Series>& all) {
  const auto count =
      static_cast<double>(std::ranges::count(all, Drawn::joined_marks, &Series::drawn));
  for (double place = (1 - count) / 2; Series & series : all) {
    if (series.drawn == Drawn::joined_marks) series.nudge = place++ * std::min(0.009, 0.07 / count);
  }
}

/// `along` is one of the `swept_axes`.
inline Figure sweep_chart(const Arrangement& arranged, Axis along) {
  const auto [noun, title] = along == Axis::members ? std::pair("members", "Members")
                             : along == Axis::width ? std::pair("width", "Width")
                             : along == Axis::group
                                 ? std::pair("group size", "Nodes in a group")
                                 : std::pair("averaging interval", "Epochs between averagings");
  const std::set<double> values = arranged.values(along);
  const Scale x = scale_of_settings(values);
  const auto series = [&](const Facet& facet) {
    std::vector<Series> all;
    for (const Standing* standing : facet.standings) {
      const Point point = point_of(arranged, *standing, value_on(standing->variant, along),
                                   arranged.error(standing->summary.mean));
      const bool baseline = std::isnan(point.x);
      Series& its =
          series_of(all, arranged, *standing, baseline ? Drawn::curve : Drawn::joined_marks);
      if (baseline) {
        its.pen.dashes = 1;
        its.points = {{x.low, point.y, point.spread}, {x.high, point.y, point.spread}};
      } else {
        its.points.insert(std::ranges::upper_bound(its.points, point.x, {}, &Point::x), point);
      }
    }
    nudge_apart(all);
    return all;
  };
  Axes others = arranged.varying(swept_axes);
  std::erase(others, along);
  const ChartAxis across_axis{title, x};
  const std::string error = "Test " + arranged.error_measure();
  return with_facets(
      {error + " against " + noun, whisker_caption}, arranged.facets(others), series,
      [&](const Bounds& bounds) {
        return std::pair(across_axis, ChartAxis{error, error_scale(bounds, arranged.unit())});
      });
}

inline Figure size_chart(const Arrangement& arranged) {
  // A line through several settings at once would suggest a trend that is not there.
  const Axes sweeps = arranged.varying(swept_axes);
  const bool lined = sweeps == Axes{Axis::members} || sweeps == Axes{Axis::width};
  const auto series = [&](const Facet& facet) {
    std::vector<Series> all;
    for (const Standing* standing : facet.standings) {
      series_of(all, arranged, *standing, lined ? Drawn::joined_marks : Drawn::marks)
          .points.push_back(point_of(arranged, *standing, static_cast<double>(standing->parameters),
                                     standing->summary.mean));
    }
    for (Series& each : all) std::ranges::stable_sort(each.points, {}, &Point::x);
    return all;
  };
  const std::string measure = "Test " + arranged.measure();
  Figure blank{measure + " against saved size", whisker_caption};
  const auto size = [](const Standing& standing) { return standing.parameters; };
  if (std::ranges::adjacent_find(arranged.standings, std::not_equal_to{}, size) ==
      arranged.standings.end()) {
    return blank;
  }
  return with_facets(blank, arranged.facets({}), series, [&](const Bounds& bounds) {
    return std::pair(ChartAxis{"Parameters saved", fitting_scale(bounds.x, Unit::whole, 6)},
                     ChartAxis{measure, linear_scale(bounds.y, arranged.unit())});
  });
}

/// The validation error if every run has one, or else the training loss.
inline Figure curves_chart(const Arrangement& arranged) {
  const bool validated = std::ranges::all_of(arranged.comparison.runs, [](const Run& run) {
    return run.outcome.epochs.empty() || run.outcome.epochs[0].validation;
  });
  // More bands than this would run together.
  const bool banded = arranged.series() <= 5;
  const auto value_of = [&](const EpochReport& epoch) {
    if (!validated) return epoch.training_loss;
    const Score score = validation_of(epoch);
    return arranged.classifies() ? 1 - score.accuracy : score.rmse;
  };
  const auto series = [&](const Facet& facet) {
    std::vector<Series> all;
    for (const Standing* standing : facet.standings) {
      std::map<int, std::vector<double>> by_epoch;
      for (const Outcome* outcome : arranged.outcomes(*standing)) {
        const auto runs = runs_of(outcome->epochs);
        if (runs.empty()) continue;
        for (const EpochReport& epoch : runs[0]) by_epoch[epoch.epoch].push_back(value_of(epoch));
      }
      Series& curve = series_of(all, arranged, *standing, Drawn::curve);
      for (const auto& [epoch, values] : by_epoch) {
        const Summary summary = summarise(values);
        curve.points.push_back(
            {static_cast<double>(epoch), summary.mean, banded ? summary.deviation : no_value});
      }
    }
    return all;
  };
  const char* title = !validated              ? "Training loss"
                      : arranged.classifies() ? "Validation error"
                                              : "Validation RMSE";
  return with_facets(
      {"Learning curves",
       message(
           "The mean over the seeds",
           banded ? ", in a band of one standard deviation each way." : ".",
           validated ? "" : " Each method has its own loss, and sampling or dropout adds to it.")},
      arranged.facets(arranged.varying(swept_axes)), series, [&](const Bounds& bounds) {
        const Unit unit = validated && arranged.classifies() ? Unit::fraction : Unit::number;
        return std::pair(ChartAxis{"Epoch", linear_scale(bounds.x, Unit::whole)},
                         ChartAxis{title, error_scale(bounds, unit)});
      });
}

/// Fit for files. The first are for the `swept_axes`.
inline constexpr std::array<std::string_view, 8> chart_names{
    "error-by-members", "error-by-width", "error-by-group", "error-by-interval", "seeds", "size",
    "learning-curves",  "experts"};

struct NamedFigure {
  /// One of the `chart_names`.
  std::string_view name;
  Figure figure;
};

/// The charts that apply to a comparison.
inline std::vector<NamedFigure> comparison_charts(const Comparison& comparison) {
  const Arrangement arranged(comparison);
  std::vector<NamedFigure> all;
  const Axes sweeps = arranged.varying(swept_axes);
  const auto is_long = [&](Axis axis) { return arranged.values(axis).size() > 2; };
  std::size_t next = 0;
  const auto add = [&](Figure figure) {
    const std::string_view name = chart_names.at(next++);
    if (!figure.panels.empty()) all.push_back({name, std::move(figure)});
  };
  for (const Axis axis : swept_axes) {
    // Beside a longer sweep, two values are better seen as its two panels.
    const bool drawn = is_long(axis) || (std::ranges::count(sweeps, axis) > 0 &&
                                         std::ranges::none_of(sweeps, is_long));
    add(drawn ? sweep_chart(arranged, axis) : Figure{});
  }
  for (const auto chart : {seeds_chart, size_chart, curves_chart, experts_chart}) {
    add(chart(arranged));
  }
  return all;
}

}  // namespace troupe::report
