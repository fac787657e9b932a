#pragma once

// The subcommands and their options.

#include <optional>
#include <string>
#include <vector>

#include "troupe/core/ranks.hpp"
#include "troupe/io/csv/format.hpp"
#include "troupe/io/data_files.hpp"
#include "troupe/settings/settings.hpp"

namespace troupe::cli {

struct DeviceOptions {
  std::string name = "cpu";
  int threads = 0;
  Ranks ranks{};
};

struct Options {
  std::string model;
  DataPath data;
  std::optional<std::string> test, test_labels, out;
  std::optional<std::string> onnx, header;
  std::optional<std::string> report, charts, metric;
  std::optional<std::string> checkpoint;
  std::optional<double> checkpoint_every;
  ReadOptions read;
  /// Added to the markers of missing cells, and taken from them.
  std::vector<std::string> missing, words;
  /// Columns that `predict` carries through.
  std::vector<std::string> copy;
  /// For `train`, no list has more than one value.
  Grid grid;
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

std::vector<std::string> metric_names();

/// The version, and how this program was built.
std::string version();

}  // namespace troupe::cli
