#pragma once

// One rule from the data's kind and size to a whole recipe.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "troupe/data/target_array.hpp"
#include "troupe/train/recipe.hpp"

namespace troupe {

/// For a table: members that learn alone, for a number of steps that grows with the root of the
/// rows. A first run finds how long noisy data bears training, unless there are too few rows to
/// tell, or so many that those held out are not missed.
inline Recipe auto_table_recipe(Index rows, Task task) {
  const auto size = static_cast<double>(std::max<Index>(rows, 1));
  const bool small = rows < 2000;
  const bool large = rows > 100'000;
  const Index batch = small ? 64 : large ? 256 : 128;
  const double steps = std::min(45 * std::sqrt(size), 15'000.0);
  const double epochs = steps / std::ceil(size / static_cast<double>(batch));
  // Dropped inputs bias a regression's values, which shows where the data has little noise.
  const bool drops_inputs = task == Task::classification && !large;
  return {.members = 8,
          .combiner = Independent{},
          .hidden = {128, 128},
          .dropout = large ? 0 : 0.1F,
          .optimizer = Adam{.rate = 3e-3F, .weight_decay = 0.01F, .decoupled = true},
          .options = {.epochs = static_cast<int>(std::clamp(std::round(epochs), 1.0, 100.0)),
                      .batch = batch,
                      .validation = rows < 100 ? 0 : std::min(0.1, 10'000 / size),
                      .schedule = LinearDecay{},
                      .best = Best::loss},
          .input_dropout = drops_inputs ? (small ? 0.1F : 0.05F) : 0,
          .bins = small ? 16 : 32,
          .refit = large ? 0 : 1.5};
}

/// Squared error would heed only the largest of amounts that have a long tail, such as prices.
inline Recipe suited_to(Recipe recipe, std::vector<double> targets) {
  const auto count = static_cast<double>(targets.size());
  double mean = 0, deviation = 0, skew = 0;
  const auto measure = [&] {
    mean = std::accumulate(targets.begin(), targets.end(), 0.0) / count;
    double squares = 0, cubes = 0;
    for (const double y : targets)
      squares += (y - mean) * (y - mean), cubes += (y - mean) * (y - mean) * (y - mean);
    deviation = std::sqrt(squares / count);
    skew = cubes / count / std::pow(deviation, 3);
  };
  measure();
  const double least = *std::min_element(targets.begin(), targets.end());
  if (!(least >= 0 && deviation > 0.7 * mean && skew > 1.5)) return recipe;
  for (double& y : targets) y = least > 0 ? std::log(y) : y;
  measure();
  recipe.options.loss = std::abs(skew) < 0.6 ? Loss(Logarithmic{}) : Loss(Poisson{});
  return recipe;
}

/// For images: the kWTA paper's network and epochs, with more regularisation and a rate that falls
/// to zero. The last epoch is then nearly always the best, so the few rows held out only report.
inline Recipe auto_image_recipe(Index rows) {
  Recipe recipe = kwta_paper();
  recipe.input_dropout = 0.2F;
  recipe.optimizer = Adam{.rate = 3e-3F, .weight_decay = 0.05F, .decoupled = true};
  FitOptions& options = recipe.options;
  // Few images get smaller batches and more epochs, so that there are enough steps.
  options.batch = std::clamp<Index>(rows / 100, 32, 100);
  options.epochs = static_cast<int>(std::clamp<Index>(100'000 / std::max<Index>(rows, 1), 20, 100));
  options.validation = rows < 100 ? 0 : std::min(0.1, 1000 / static_cast<double>(rows));
  options.schedule = LinearDecay{};
  options.label_smoothing = 0.1F;
  options.best = Best::last;
  return recipe;
}

/// For one small convolutional network, on crops. It does not flip: an image may show a digit.
inline Recipe auto_cnn_recipe(const Dataset& data) {
  const ImageShape image = data.inputs().image();
  Recipe recipe = auto_image_recipe(data.size());
  recipe.members = 1;
  recipe.combiner = Independent{};
  recipe.hidden.clear();
  recipe.cnn = 0.25;
  recipe.input_dropout = 0;
  recipe.standardise_image = true;
  recipe.augment.shift = std::min(image.height, image.width) / 12;
  FitOptions& options = recipe.options;
  options.batch = std::min<Index>(options.batch, 64);
  options.epochs = std::max(options.epochs, 30);
  options.initialization = Initialization::xavier;
  if (data.task() == Task::regression) options.label_smoothing = 0;
  return recipe;
}

/// Rows of at least 256 bytes with labels are images. Any other array is like a table of numbers,
/// but is standardised, so that its model takes the raw array.
inline Recipe auto_dense_recipe(const Dataset& data) {
  if (data.inputs().view().bytes && data.features() >= 256 && data.task() == Task::classification) {
    return auto_image_recipe(data.size());
  }
  Recipe recipe = auto_table_recipe(data.size(), data.task());
  recipe.standardise = true;
  // Without ramps beside it, a dropped value is lost whole.
  recipe.input_dropout = 0;
  if (data.task() == Task::classification || data.outputs() > 1 || data.size() == 0) return recipe;
  const MatrixOf<double> targets = targets_of(data);
  return suited_to(recipe, {targets.data(), targets.data() + targets.size()});
}

/// With or without an alpha channel.
inline bool is_colour(ImageShape image) { return image.channels == 3 || image.channels == 4; }

/// Convolutions for colour images that are large enough, and dense layers for any other array.
inline Recipe auto_recipe(const Dataset& data) {
  const ImageShape image = data.inputs().image();
  return is_colour(image) && fits_cnn(image) ? auto_cnn_recipe(data) : auto_dense_recipe(data);
}

}  // namespace troupe
