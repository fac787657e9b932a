#pragma once

// A recipe supplies defaults and options override them. An option that cannot apply is an error.

#include <string>
#include <variant>

#include "commands.hpp"
#include "image_options.hpp"
#include "output.hpp"
#include "troupe/compare/grid.hpp"

namespace troupe::cli {

/// Refuses an option of the grid that changes none of its recipes.
inline void expect_applies(const RecipeOptions& options, const std::vector<Trial>& trials) {
  const Grid& grid = options.grid;
  const auto refuse = [&](bool given, const char* option, const char* reason, const auto& applies) {
    if (given && std::ranges::none_of(trials, applies, &Trial::variant)) {
      fail(option, "does not apply ", reason);
    }
  };
  const auto competes = [](const Variant& to) { return to.keep.has_value(); };
  const auto bags = [](const Variant& to) { return to.group.has_value(); };
  const auto kwta = [](const Variant& of) { return of.method == Method::kwta; };
  const char* for_kwta = std::ranges::any_of(trials, kwta, &Trial::variant)
                             ? "to regression, whose outputs do not compete"
                             : "without --method kwta";
  const char* for_bagging = "without --bagging probably, single or scale";
  refuse(std::ranges::any_of(grid.members, [](Index count) { return count != 1; }), "--members",
         "to --method single", [](const Variant& to) { return to.method != Method::single; });
  refuse(!grid.keep.empty(), "--keep", for_kwta, competes);
  refuse(!grid.delay.empty(), "--delay", for_kwta, competes);
  refuse(!grid.group.empty(), "--group", for_bagging, bags);
  refuse(!grid.average_every.empty(), "--average-every", for_bagging, bags);
  refuse(!grid.average_every.empty(), "--average-every",
         "to --bagging scale, which trains one node",
         [](const Variant& to) { return to.average_every.has_value(); });
  for (const int delay : grid.delay) {
    if (delay < std::max(trials[0].recipe.options.epochs, 1)) continue;
    notice("warning: with --delay ", delay, " training ends before the competition begins");
  }
}

/// The recipe with the one value that `train` takes on each axis.
inline Recipe only_variant(const RecipeOptions& options, const Recipe& base, Task task) {
  Recipe recipe = varied(base, combinations(options.grid).front());
  expect_applies(options, {{variant_of(recipe, task), recipe}});
  return recipe;
}

/// Applies all options but the grid's. `recipe` is what `auto` gives for the data.
inline Recipe choose_recipe(const RecipeOptions& options, Recipe recipe, Task task,
                            ImageShape image = {}) {
  if (options.name != "auto") recipe = paper_recipe(options, image);
  // Whoever sets one of these asks for one run as described.
  if (options.epochs || options.validation) recipe.refit = 0;
  if (options.oversample && task == Task::regression) {
    fail("--oversample", "does not apply to regression");
  }
  recipe.options.oversample = options.oversample;
  if (options.bins) recipe.bins = *options.bins;
  if (options.input_dropout) recipe.input_dropout = *options.input_dropout;
  if (!options.hidden.empty()) recipe.hidden.assign(options.hidden.begin(), options.hidden.end());
  if (options.epochs) recipe.options.epochs = *options.epochs;
  if (options.batch) recipe.options.batch = *options.batch;
  if (options.seed) recipe.options.seed = *options.seed;
  if (options.validation) recipe.options.validation = *options.validation;
  std::visit([&](auto& optimizer) { optimizer.rate = options.rate.value_or(optimizer.rate); },
             recipe.optimizer);
  override_images(recipe, options, image);
  return recipe;
}

}  // namespace troupe::cli
