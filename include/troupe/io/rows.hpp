#pragma once

// Rows in files, for a model. Those that take its parts work before it is trained.

#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "troupe/analysis/rows.hpp"
#include "troupe/io/csv/encoded_reader.hpp"
#include "troupe/io/data_files.hpp"

namespace troupe {

/// Columns of a table to carry through a prediction.
struct Copied {
  /// By name or number. Opening the table makes them its own names.
  std::vector<std::string> columns;
  /// Row by row, of the block that is being visited.
  std::vector<std::string> cells{};
};

/// Checks the table's columns at once.
inline Rows open_table(const ModelParts& model, const std::string& path, const TableFormat& format,
                       Labels labels, Copied* copied = nullptr) {
  InputFile file(path);
  if (is_array(file)) fail(path, "is an array; expected a table, as the model was trained on one");
  using Wanted = EncodedReader::Targets;
  const auto reader = std::make_shared<EncodedReader>(
      model, std::move(file), labels == Labels::needed ? Wanted::needed : Wanted::ignored, format);
  if (copied != nullptr) copied->columns = reader->copy(copied->columns);
  return [=, cols = std::ssize(model.table->targets)](const auto& visit) {
    std::vector<double> targets;
    for (auto block = reader->next(); block.x.rows() > 0; block = reader->next()) {
      if (copied != nullptr) copied->cells = std::move(block.copied);
      visit({.floats = view_of(block.x)});
      targets.insert(targets.end(), block.targets.begin(), block.targets.end());
    }
    if (labels == Labels::needed && targets.empty()) fail(path, "has no rows with a target");
    return Truth{{path, as_rows(targets, cols)}, reader->unseen_labels(), reader->notices()};
  };
}

/// Checks arrays against a model with so many outputs. Their targets may be empty.
inline Rows rows_of(std::shared_ptr<const LabelledArrays> arrays, const ModelParts& model,
                    Index outputs) {
  arrays->samples.expect_shape({1, model.features, model.image});
  if (const TargetArray& targets = arrays->targets; targets.values.size() > 0) {
    const bool classes = model.task == Task::classification;
    classes ? void(targets.labels()) : void(targets.quantities());
    if (const Index found = targets.values.cols(); found != outputs && !(classes && found == 1)) {
      fail(targets.name, "has ", found, " targets in a row; expected ", outputs);
    }
  }
  return [block = block_rows(std::max(model.features, outputs)),
          arrays = std::move(arrays)](const auto& visit) {
    const SampleView x = arrays->samples.inputs.view();
    for (Index first = 0; first < x.rows(); first += block) {
      visit(x.middle_rows(first, std::min(block, x.rows() - first)));
    }
    return Truth{arrays->targets};
  };
}

/// Opens a table, an array or a folder's test files, and checks it against the model.
inline Rows open_rows(const Model& model, const DataPath& data, Labels labels = Labels::needed,
                      const TableFormat& format = {}, Copied* copied = nullptr) {
  if (model.parts().table) {
    if (data.labels) fail("`labels`", "does not apply to a table, which holds its own labels");
    return open_table(model.parts(), data.path, format, labels, copied);
  }
  if (format != TableFormat{} || (copied != nullptr && !copied->columns.empty()))
    fail("predict", "the model was trained on arrays, so the options for tables do not apply");
  const auto checked = [model](LabelledArrays arrays) {
    return rows_of(std::make_shared<const LabelledArrays>(std::move(arrays)), model.parts(),
                   model.outputs());
  };
  if (labels == Labels::needed) return checked(read_labelled(test_files(data)));
  const LabelledFiles files =
      std::filesystem::is_directory(data.path) ? test_files({data.path}) : LabelledFiles{data.path};
  const Index rows = block_rows(std::max(model.features(), model.outputs()));
  return [=](const auto& visit) {
    read_in_blocks(files, rows, [&](SampleArray block) { checked({std::move(block), {}})(visit); });
    return Truth{};
  };
}

}  // namespace troupe
