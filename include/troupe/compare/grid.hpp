#pragma once

// From lists of values to the recipes that combine them.

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "troupe/settings/recipes.hpp"

namespace troupe {

/// A run that is yet to be made.
struct Trial {
  /// The settings that name it.
  Settings variant;
  Recipe recipe;
  /// What the grid gave, with the seed.
  Settings given{};
};

inline constexpr std::size_t most_trials = 100'000;

/// The settings that name every run, beside any others on which runs differ.
inline constexpr std::array naming_axes{Axis::method, Axis::members, Axis::keep,
                                        Axis::delay,  Axis::bagging, Axis::dropout,
                                        Axis::width,  Axis::group,   Axis::average_every};

inline Index count_on(const Grid& grid, Axis axis) {
  return with_fields(axis, [&](auto, auto list) { return std::ssize(grid.*list); });
}

/// The settings that have one value in a grid.
inline Settings shared_by(const Grid& grid) {
  Settings settings;
  for (const About& one : all_settings) {
    with_fields(one.axis, [&](auto field, auto list) {
      if ((grid.*list).size() == 1) settings.*field = (grid.*list)[0];
    });
  }
  return settings;
}

inline void add_text(Grid& grid, Axis axis, std::string_view text) {
  with_fields(axis, [&]<class T>(auto, std::vector<T> Grid::*list) {
    (grid.*list).push_back(from_text<T>(text));
  });
}

inline const std::vector<std::uint64_t>& seeds_of(const Grid& grid) {
  return grid.seed.empty() ? grid.seeds : grid.seed;
}

/// Every combination of the grid's values, without its seeds. The last setting changes fastest.
inline std::vector<Settings> combinations(const Grid& grid) {
  std::size_t count = 1;
  for (const About& one : all_settings) {
    if (one.axis != Axis::seed) count *= std::max<Index>(count_on(grid, one.axis), 1);
    if (count * seeds_of(grid).size() > most_trials || count > most_trials) {
      fail("Grid", "it has too many combinations; expected at most ", most_trials);
    }
  }
  std::vector<Settings> all(count);
  for (const About& one : all_settings) {
    with_fields(one.axis, [&](auto field, auto list) {
      const auto& values = grid.*list;
      if (values.empty() || one.axis == Axis::seed) return;
      count /= values.size();
      for (std::size_t i = 0; i < all.size(); ++i)
        all[i].*field = values[i / count % values.size()];
    });
  }
  return all;
}

inline void expect_seeds(std::vector<std::uint64_t> seeds) {
  expect_size("Grid", "the number of seeds", std::ssize(seeds));
  std::ranges::sort(seeds);
  if (const auto twice = std::ranges::adjacent_find(seeds); twice != seeds.end()) {
    fail("Grid", "seed ", *twice, " is listed twice, and its runs would count twice");
  }
}

/// Those of `all` that name a run which was given `change`.
inline Settings variant_of(const Settings& all, const Settings& change = {},
                           const Grid& grid = {}) {
  Settings variant;
  for (const About& one : all_settings) {
    if (std::ranges::count(naming_axes, one.axis) > 0 ||
        (one.axis != Axis::seed && count_on(grid, one.axis) > 1)) {
      copy_setting(all, variant, one.axis);
    }
  }
  if (!change.dropout && all.dropout == 0) variant.dropout.reset();
  if (change.bagging == Bagging::dropout) variant.bagging = Bagging::dropout;
  // A list of widths says all that its first does.
  if (!variant.hidden.empty() || variant.cnn) variant.width = change.width;
  return variant;
}

/// The recipe for some settings, and all of its own.
using Resolver = std::function<std::pair<Recipe, Resolved>(const Settings&)>;

/// One trial for each seed of each combination. A value multiplies only the combinations that it
/// applies to: four delays with kWTA and cooperative make five, not eight. A setting that applies
/// to none is refused.
inline std::vector<Trial> trials_of(const Grid& grid, const Resolver& resolve) {
  expect_seeds(seeds_of(grid));
  const bool dropout_apart = std::ranges::count(grid.bagging, Bagging::dropout) > 0;
  std::vector<Trial> trials;
  std::set<Facts> seen;
  std::array<const char*, all_settings.size()> lacks{};
  for (Settings change : combinations(grid)) {
    if (dropout_apart && change.bagging != Bagging::dropout) change.dropout.reset();
    auto [recipe, resolved] = resolve(change);
    for (std::size_t i = 0; i < lacks.size(); ++i) {
      if (seen.empty() || resolved.lacks[i] == nullptr) lacks[i] = resolved.lacks[i];
    }
    const Settings variant = variant_of(resolved.settings, change, grid);
    if (!seen.insert(texts_of(variant)).second) continue;
    for (const std::uint64_t seed : seeds_of(grid)) {
      change.seed = recipe.options.seed = seed;
      trials.push_back({variant, recipe, change});
    }
  }
  for (std::size_t i = 0; i < lacks.size(); ++i) {
    if (lacks[i] != nullptr && count_on(grid, Axis(i)) > 0) does_not_apply(Axis(i), lacks[i]);
  }
  return trials;
}

/// The same for changes to a recipe, on data that is split already.
inline std::vector<Trial> trials_of(const Grid& grid, const Recipe& base, Task task) {
  const DataKind kind{.classes = task == Task::classification, .table = false};
  return trials_of(grid, [&](const Settings& change) {
    const Recipe recipe = varied(base, change, kind);
    Resolved resolved = settings_of(recipe, kind, change);
    for (const Axis axis : {Axis::task, Axis::holdout, Axis::class_weights, Axis::recipe}) {
      resolved.lacks.at(static_cast<std::size_t>(axis)) = "to a Problem; compare a data set";
    }
    return std::pair(recipe, resolved);
  });
}

}  // namespace troupe
