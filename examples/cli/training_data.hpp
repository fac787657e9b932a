#pragma once

// From the options of `troupe train` to what it trains and tests on.

#include "commands.hpp"
#include "rows.hpp"
#include "troupe/train/recipe.hpp"

namespace troupe::cli {

struct TrainingData {
  Dataset training;
  Recipe recipe;
  /// Empty without test data.
  Rows test;
  /// Adds a table's columns to the trained model.
  std::function<Model(const Model&)> finish = [](const Model& model) { return model; };
};

/// Prints what it makes of the data.
TrainingData read_training_data(const Options& options);

}  // namespace troupe::cli
