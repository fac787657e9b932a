#pragma once

// A job's data from files.

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "troupe/io/csv/read_table.hpp"
#include "troupe/io/rows.hpp"
#include "troupe/job/training_data.hpp"
#include "troupe/job/version_1.hpp"
#include "troupe/settings/settings.hpp"

namespace troupe {

struct DataFiles {
  DataPath data;
  /// By default a folder's test files.
  std::optional<DataPath> test{};
  /// For a table.
  ReadOptions read{};
  /// The `defaults` of a checkpoint that is to be resumed.
  Facts held{};
};

inline TrainingData read_table_data(const DataFiles& files, const Settings& settings) {
  InputFile file(files.data.path);
  if (is_array(file)) fail("`target`", "does not apply to an array; name a file with `labels`");
  if (files.data.labels || (files.test && files.test->labels)) {
    fail("`labels`", "does not apply to a table, which holds its own labels");
  }
  ReadOptions read = files.read;
  read.ignore.insert(read.ignore.end(), settings.ignore.begin(), settings.ignore.end());
  read.target = settings.target;
  read.split_by = settings.split_by;
  read.task = settings.task;
  read.version_1 = version_1::began(files.held);
  TrainingData data(read_table(std::move(file), read));
  if (!files.test) return data;
  data.test = [path = files.test->path, format = read.format](const ModelParts& model) {
    return open_table(model, path, format, Labels::needed);
  };
  data.test_once = !std::filesystem::is_regular_file(files.test->path);
  return data;
}

inline TrainingData read_array_data(const DataFiles& given, const Settings& settings) {
  const TrainingFiles files = training_files(given.data, given.test);
  LabelledArrays arrays = read_labelled(files.train);
  if (version_1::began(given.held)) arrays.targets.task = version_1::task_in(given.held);
  const bool guessed = !settings.task && arrays.targets.task == Task::regression;
  TrainingData data(std::move(arrays).dataset(settings.task));
  if (guessed)
    data.notices.emplace_back(
        "The labels are floats or amounts, so this is regression; `task` classification overrides "
        "that.");
  if (!files.test || settings.holdout) return data;
  data.test = [test = std::make_shared<const LabelledArrays>(read_labelled(*files.test)),
               outputs = data.arrays->outputs()](const ModelParts& model) {
    return rows_of(test, model, outputs);
  };
  return data;
}

/// A table if the settings have a `target`, and otherwise arrays.
inline TrainingData read_data(const DataFiles& files, const Settings& settings) {
  if (files.test && settings.holdout) fail("`holdout`", "excludes `test`");
  return settings.target.empty() ? read_array_data(files, settings)
                                 : read_table_data(files, settings);
}

}  // namespace troupe
