#pragma once

// From lists of values to the recipes that combine them.

#include <vector>

#include "troupe/train/vary.hpp"

namespace troupe {

/// A run that is yet to be made.
struct Trial {
  Variant variant;
  Recipe recipe;
};

inline constexpr std::size_t most_trials = 100'000;

/// Every combination of the grid's values.
inline std::vector<Variant> combinations(const Grid& grid) {
  std::vector<Variant> all(1);
  for (std::size_t i = 0; i < axis_names.size(); ++i) {
    std::vector<Variant> longer;
    for (Variant variant : all) {
      const auto extend = [&](Axis axis, auto& field, const auto& values) {
        if (axis != Axis(i)) return;
        if (values.empty()) longer.push_back(variant);
        for (const auto& value : values) field = value, longer.push_back(variant);
      };
      for_each_axis(extend, variant, grid);
      if (longer.size() * grid.seeds.size() > most_trials) {
        fail("Grid", "it has too many combinations; expected at most ", most_trials);
      }
    }
    all = std::move(longer);
  }
  return all;
}

/// Refuses now what a run would refuse when its turn came.
inline void expect_valid(const Grid& grid) {
  for (const Index members : grid.members) expect_size("Grid", "members", members);
  for (const double keep : grid.keep) expect_fraction("Grid", "keep", keep);
  for (const int delay : grid.delay) expect_not_negative("Grid", "delay", delay);
  for (const float rate : grid.dropout) expect_below_one("Grid", "dropout", rate);
  for (const double width : grid.width) expect_positive("Grid", "width", width);
  for (const int group : grid.group) expect_size("Grid", "group", group);
  for (const int epochs : grid.average_every) expect_size("Grid", "average_every", epochs);
  expect_size("Grid", "the number of seeds", std::ssize(grid.seeds));
  std::vector<std::uint64_t> seeds = grid.seeds;
  std::ranges::sort(seeds);
  if (const auto twice = std::ranges::adjacent_find(seeds); twice != seeds.end()) {
    fail("Grid", "seed ", *twice, " is listed twice, and its runs would count twice");
  }
}

/// One trial for each seed of each combination. A value multiplies only the combinations that it
/// applies to: four delays with kWTA and cooperative make five, not eight.
inline std::vector<Trial> trials_of(const Grid& grid, const Recipe& base, Task task) {
  expect_valid(grid);
  const bool dropout_apart = std::ranges::count(grid.bagging, Bagging::dropout) > 0;
  std::vector<Trial> trials;
  std::vector<Variant> seen;
  for (Variant change : combinations(grid)) {
    const bool baseline = change.bagging == Bagging::dropout;
    if (dropout_apart && !baseline) change.dropout.reset();
    Recipe recipe = varied(base, change);
    Variant variant = variant_of(recipe, task);
    if (change.dropout) variant.dropout = change.dropout;
    if (baseline) variant.bagging = Bagging::dropout;
    if (std::ranges::count(seen, variant) > 0) continue;
    seen.push_back(variant);
    for (const std::uint64_t seed : grid.seeds) {
      recipe.options.seed = seed;
      trials.push_back({variant, recipe});
    }
  }
  return trials;
}

}  // namespace troupe
