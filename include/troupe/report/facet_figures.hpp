#pragma once

// Figures with a panel for each facet of a comparison.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "troupe/report/facets.hpp"
#include "troupe/report/row_chart.hpp"

namespace troupe::report {

inline constexpr std::size_t most_facets = 24;

/// Leaves out the facets that nobody would scroll to, and says so.
inline std::vector<Facet> facets_shown(Figure& figure, std::vector<Facet> facets) {
  if (facets.size() <= most_facets) return facets;
  figure.caption +=
      message(" These are the first ", most_facets, " of ", facets.size(), " panels.");
  facets.resize(most_facets);
  return facets;
}

/// Whether panels can share an axis without flattening one of them. If not, the caption says so.
inline bool share_axis(Figure& figure, const std::vector<Extent>& panels, Extent all) {
  const bool shared = std::ranges::none_of(panels, [&](Extent panel) {
    return panel.low < panel.high && 2.5 * (panel.high - panel.low) < all.high - all.low;
  });
  if (!shared) figure.caption += " Each panel has its own scale.";
  return shared;
}

/// Logarithmic if the errors are far apart, unless a spread that nears zero would stretch it.
inline Scale error_scale(const Bounds& bounds, Unit unit) {
  const bool far_apart = bounds.centres.high > 4 * bounds.centres.low;
  return far_apart && 3 * bounds.y.low > bounds.centres.low ? fitting_scale(bounds.y, unit, 4)
                                                            : linear_scale(bounds.y, unit);
}

/// The series that `standing` belongs to, which is added if it is new.
inline Series& series_of(std::vector<Series>& all, const Arrangement& arranged,
                         const Standing& standing, Drawn drawn) {
  const std::string name = arranged.series_name(standing);
  const auto found = std::ranges::find(all, name, &Series::name);
  if (found != all.end()) return *found;
  all.push_back({name, arranged.pen(standing), drawn});
  return all.back();
}

/// Gives a figure a panel for each facet. `series(facet)` gives what to draw, and
/// `axes(bounds)` the two axes.
template <class MakeSeries, class MakeAxes>
Figure with_facets(Figure figure, const std::vector<Facet>& all, const MakeSeries& series,
                   const MakeAxes& axes) {
  const std::vector<Facet> facets = facets_shown(figure, all);
  std::vector<std::vector<Series>> panels;
  Bounds bounds;
  std::vector<Extent> extents;
  for (const Facet& facet : facets) {
    bounds.add(panels.emplace_back(series(facet)));
    extents.push_back(Bounds{}.add(panels.back()).y);
  }
  if (bounds.y.empty()) return figure;
  const bool shared = share_axis(figure, extents, bounds.y);
  const double height = facets.size() == 1 ? 320 : facets.size() == 2 ? 260 : 190;
  for (std::size_t i = 0; i < facets.size(); ++i) {
    const auto [x, y] = axes(shared ? bounds : Bounds{}.add(panels[i]));
    figure.panels.push_back(xy_chart(facets[i].title, x, y, panels[i], height));
    for (const Series& drawn : panels[i]) {
      if (std::ranges::count(figure.legend, drawn.name, &LegendEntry::name) == 0) {
        figure.legend.push_back(drawn.key());
      }
    }
  }
  return figure;
}

/// A dot for each of `values(standing)`, in a panel for each size of network.
template <class Values, class Show>
Figure with_strips(Figure figure, const Arrangement& arranged, const std::string& title, Unit unit,
                   const Values& values, const Show& show) {
  const Axes sizes = arranged.varying(Axes{Axis::members, Axis::width});
  std::vector<std::pair<std::string, std::vector<ChartRow>>> panels;
  std::vector<Extent> extents;
  Extent all;
  for (const Facet& facet : facets_shown(figure, arranged.facets(sizes))) {
    std::vector<ChartRow> rows;
    Extent extent;
    for (const Standing* standing : facet.standings) {
      const std::vector<double> each = values(*standing);
      if (each.empty()) continue;
      const auto [mean, min, max, deviation] = summarise(each);
      for (double reach : {min, max, mean - deviation, mean + deviation}) {
        if (unit == Unit::fraction) reach = std::clamp(reach, 0.0, 1.0);
        extent.add(reach), all.add(reach);
      }
      rows.push_back({Arrangement::name(*standing, arranged.varying_but(sizes)), mean, show(mean),
                      arranged.pen(*standing), deviation, each});
    }
    if (!rows.empty()) panels.emplace_back(facet.title, rows), extents.push_back(extent);
  }
  const bool shared = share_axis(figure, extents, all);
  for (const auto& [name, rows] : panels) {
    const Scale scale = strip_scale(shared ? all : extents[figure.panels.size()], unit);
    figure.panels.push_back(strip_chart(name, {title, scale}, rows));
  }
  return figure;
}

}  // namespace troupe::report
