#pragma once

// From the options of `troupe train` and `troupe compare` to what they train and test on.

#include "commands.hpp"
#include "rows.hpp"
#include "troupe/train/recipe.hpp"

namespace troupe::cli {

struct TrainingData {
  Dataset training;
  /// Empty without test data.
  Rows test;
  /// Adds a table's columns to the trained model.
  std::function<Model(const Model&)> finish = [](const Model& model) { return model; };
};

/// Data that has been read, and is not yet split.
struct Source {
  Task task;
  /// With all options but the grid's.
  Recipe recipe;
  /// A seed decides which rows are held out, and so how a table is encoded. The first call prints
  /// what it makes of the data.
  std::function<TrainingData(std::uint64_t seed)> for_seed;
  /// Tells apart what one seed's data does not show: the weights of the rows that it holds out.
  std::string context{};
};

/// The source refers to `options`.
Source read_source(const Options& options);

}  // namespace troupe::cli
