#pragma once

// How a comparison's variants are named, and shared out among panels and series.

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "troupe/compare/comparison.hpp"
#include "troupe/report/figure.hpp"

namespace troupe::report {

using Axes = std::vector<Axis>;

/// Settings that run along a chart or make its panels. The others make its series.
inline constexpr std::array swept_axes{Axis::members, Axis::width, Axis::group,
                                       Axis::average_every};

/// NaN where the axis is not a number, or does not apply.
inline double value_on(const Settings& variant, Axis axis) {
  const bool is_number = about(axis).kind == About::whole || about(axis).kind == About::real;
  return is_number ? cells::plain_number(text_of(variant, axis)).value_or(no_value) : no_value;
}

/// Such as "single-out, group 4".
inline std::string name_on(const Settings& variant, const Axes& axes) {
  constexpr std::array baggings{"no bagging", "dropout", "probably-out", "single-out", "scale-out"};
  std::vector<std::string> parts;
  for (const Axis axis : axes) {
    if (text_of(variant, axis).empty()) continue;
    if (axis == Axis::dropout && !parts.empty() && parts.back() == "dropout") parts.pop_back();
    parts.push_back(axis == Axis::members         ? counted(*variant.members, "member")
                    : axis == Axis::bagging       ? baggings.at(Index(*variant.bagging))
                    : axis == Axis::average_every ? message("interval ", *variant.average_every)
                                                  : label_of(variant, {axis}));
  }
  return joined(parts, ", ");
}

/// The place of `name` in `names`, which it joins if it is new.
inline int place_among(std::vector<std::string>& names, const std::string& name) {
  const auto place = std::ranges::find(names, name) - names.begin();
  if (place == std::ssize(names)) names.push_back(name);
  return static_cast<int>(place);
}

/// What one panel shows.
struct Facet {
  std::string title;
  std::vector<const Standing*> standings{};
};

/// A comparison, arranged for drawing. It refers to the comparison, and facets refer to it.
class Arrangement {
 public:
  explicit Arrangement(const Comparison& of)
      : comparison(of), standings(of.standings()), axes(telling_axes()) {
    for (const Standing& standing : standings) place_among(series_, series_name(standing));
  }

  const Comparison& comparison;
  const std::vector<Standing> standings;
  /// Those that tell the variants apart.
  const Axes axes;

  bool classifies() const { return comparison.task == Task::classification; }
  const AboutMetric& metric() const { return about(comparison.measure()); }
  /// Whether scores are accuracies, which are shown in per cent and drawn as errors.
  bool by_accuracy() const { return metric().metric == Metric::accuracy; }
  Unit unit() const { return by_accuracy() ? Unit::fraction : Unit::number; }
  std::string measure() const { return metric().title; }
  std::string error_measure() const {
    return by_accuracy() ? "error" : metric().higher_is_better ? "1 − " + measure() : measure();
  }
  double error(double score) const { return metric().higher_is_better ? 1 - score : score; }
  std::string show(double score) const { return by_accuracy() ? percent(score) : rounded(score); }

  /// Of a variant's runs that did not fail.
  std::vector<const Outcome*> outcomes(const Standing& standing) const {
    std::vector<const Outcome*> found;
    for (const auto& [variant, seed, outcome] : comparison.runs) {
      if (variant == standing.variant && outcome.failure.empty()) found.push_back(&outcome);
    }
    return found;
  }

  std::set<double> values(Axis axis) const {
    std::set<double> found;
    for (const Standing& standing : standings) {
      const double value = value_on(standing.variant, axis);
      if (!std::isnan(value)) found.insert(value);
    }
    return found;
  }

  template <class Some>
  Axes varying(const Some& some) const {
    Axes found = axes;
    std::erase_if(found, [&](Axis axis) { return std::ranges::count(some, axis) == 0; });
    return found;
  }

  template <class Some>
  Axes varying_but(const Some& some) const {
    Axes found = axes;
    std::erase_if(found, [&](Axis axis) { return std::ranges::count(some, axis) > 0; });
    return found;
  }

  /// Its settings on these axes or, if that says nothing, its method.
  static std::string name(const Standing& standing, const Axes& on) {
    const std::string settings = name_on(standing.variant, on);
    return settings.empty() ? name_on(standing.variant, {Axis::method}) : settings;
  }

  std::string series_name(const Standing& standing) const {
    return name(standing, varying_but(swept_axes));
  }

  Index series() const { return std::ssize(series_); }

  /// The same in every chart, and for a sampler in every comparison of samplers.
  Pen pen(const Standing& standing) const {
    if (varying_but(swept_axes) == Axes{Axis::bagging}) {
      return Pen::number(static_cast<int>(standing.variant.bagging.value_or(Bagging::none)));
    }
    return Pen::number(
        static_cast<int>(std::ranges::find(series_, series_name(standing)) - series_.begin()));
  }

  /// One for each combination of values on these axes. A variant that lacks one, as a baseline
  /// lacks a group size, is in the facets of all its values.
  std::vector<Facet> facets(const Axes& by) const {
    const auto within = [&](const Standing& one, const Standing& other) {
      return std::ranges::all_of(by, [&](Axis axis) {
        const double value = value_on(one.variant, axis);
        return std::isnan(value) || value == value_on(other.variant, axis);
      });
    };
    std::vector<Facet> all;
    std::vector<std::string> titles;
    for (const Standing& standing : standings) {
      const std::size_t known = titles.size();
      place_among(titles, name_on(standing.variant, by));
      const auto says_more = [&](const Standing& other) {
        return within(standing, other) && !within(other, standing);
      };
      if (titles.size() == known || std::ranges::any_of(standings, says_more)) continue;
      all.push_back({titles.back()});
      for (const Standing& other : standings) {
        if (within(other, standing)) all.back().standings.push_back(&other);
      }
    }
    return all;
  }

 private:
  /// The members are no sweep where they follow from the method, as one does from `single`.
  Axes telling_axes() const {
    const Axes all = comparison.axes();
    Axes others = all;
    std::erase(others, Axis::members);
    std::set<std::string> names;
    for (const Standing& standing : standings) names.insert(name_on(standing.variant, others));
    return names.size() == standings.size() && !others.empty() ? others : all;
  }

  std::vector<std::string> series_;
};

}  // namespace troupe::report
