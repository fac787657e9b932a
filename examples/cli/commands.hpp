#pragma once

// The subcommands and their options. An option that is not set is left to the recipe.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "troupe/core/ranks.hpp"
#include "troupe/io/csv/format.hpp"
#include "troupe/train/variant.hpp"

namespace troupe::cli {

struct DataOptions {
  std::string path;
  std::optional<std::string> labels;
};

struct DeviceOptions {
  std::string name = "cpu";
  int threads = 0;
  Ranks ranks{};
};

struct RecipeOptions {
  std::string name = "auto";
  /// For `train`, no list has more than one value.
  Grid grid;
  std::optional<int> epochs, batch, bins, shift;
  std::optional<double> validation, cnn;
  std::optional<float> input_dropout, rate;
  std::optional<std::uint64_t> seed;
  std::vector<int> hidden;
  std::optional<bool> flip;
  bool oversample = false;
};

struct Options {
  std::string model;
  DataOptions data;
  std::optional<std::string> test, test_labels, task, out, target, weight;
  std::optional<std::string> onnx, header;
  std::optional<std::string> report, charts;
  std::optional<double> holdout;
  std::optional<std::string> checkpoint;
  std::optional<double> checkpoint_every;
  std::vector<std::string> class_weights;
  ReadOptions read;
  /// Added to the markers of missing cells, and taken from them.
  std::vector<std::string> missing, words;
  RecipeOptions recipe;
  DeviceOptions device;
  bool json = false;
  bool csv = false;
};

void train(const Options& options);
void compare(const Options& options);
void predict(const Options& options);
void evaluate(const Options& options);
void inspect(const Options& options);
void export_model(const Options& options);

/// The version, and how this program was built.
std::string version();

}  // namespace troupe::cli
