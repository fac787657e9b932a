#pragma once

// The recipes and options that depend on the samples being images.

#include <string>

#include "commands.hpp"
#include "troupe/train/auto_recipe.hpp"

namespace troupe::cli {

/// What `auto` gives for arrays, when the options may have named the kind of network.
inline Recipe auto_recipe_for(const RecipeOptions& options, const Dataset& data) {
  if (options.cnn && data.inputs().image()) return auto_cnn_recipe(data);
  return options.hidden.empty() ? auto_recipe(data) : auto_dense_recipe(data);
}

inline Recipe paper_recipe(const RecipeOptions& options, ImageShape image) {
  if (options.name == "kwta-paper") return kwta_paper();
  return options.cnn || is_colour(image) ? bagging_paper_cnn() : bagging_paper();
}

inline void override_images(Recipe& recipe, const RecipeOptions& options, ImageShape image) {
  const char* option = options.cnn ? "--cnn" : options.shift ? "--shift" : "--flip";
  if (!image && (options.cnn || options.shift || options.flip)) {
    fail(option,
         "does not apply to flat rows; expected images, such as an array of samples x height x "
         "width x channels");
  }
  if (options.cnn) recipe.cnn = options.cnn, recipe.hidden.clear();
  if (!options.hidden.empty()) recipe.cnn.reset();
  recipe.augment.shift = options.shift.value_or(recipe.augment.shift);
  recipe.augment.flip = options.flip.value_or(recipe.augment.flip);
}

/// For the line that announces a recipe.
inline std::string image_settings(const Recipe& recipe) {
  return message(recipe.standardise_image ? ", images standardised" : "",
                 recipe.augment.shift > 0 ? message(", shift ", recipe.augment.shift) : "",
                 recipe.augment.flip ? ", flips" : "");
}

}  // namespace troupe::cli
