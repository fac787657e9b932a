#pragma once

#include <utility>

#include "troupe/table/table_data.hpp"
#include "troupe/train/auto_recipe.hpp"

namespace troupe {

inline Target target_of(const Table& table, const TableOptions& options) {
  return read_targets(table, find_targets(names_of(table), options.target), options.task);
}

inline Task task_of(const Table& table, const TableOptions& options) {
  return target_of(table, options).task;
}

inline Recipe auto_table_recipe(const Table& table, const Target& target) {
  const Recipe recipe = auto_table_recipe(table.rows, target.task);
  const bool one_number =
      target.task == Task::regression && target.values.size() == target.rows.size();
  return one_number ? suited_to(recipe, target.values) : recipe;
}

/// Encodes a table for a recipe, whose seed and validation fraction must then stay as they are.
inline TableData encode_table(const Table& table, const TableOptions& options,
                              const Recipe& recipe) {
  return encode_table(table, options,
                      EncodingOptions{.bins = recipe.bins,
                                      .validation = recipe.options.validation,
                                      .seed = recipe.options.seed,
                                      .calendar = recipe.calendar,
                                      .rare = recipe.rare});
}

/// Of the finite values.
inline std::vector<Extent> extents_of(const TableData& data) {
  return extents_of(data.training, static_cast<float>(Measure::farthest));
}

/// Gives a model that was trained on `data.training` the table's columns and label names.
inline Model with_columns(const Model& model, const TableData& data) {
  ModelParts parts = model.parts();
  parts.label_names = data.label_names;
  parts.table = data.encoding;
  parts.extents = extents_of(data);
  return Model(std::move(parts));
}

template <class Device = Cpu>
Model fit(const Recipe& recipe, const Table& table, const TableOptions& options,
          Device device = Device()) {
  const TableData data = encode_table(table, options, recipe);
  return with_columns(fit(recipe, data.training, std::move(device)), data);
}

/// Trains on a table with the recipe that suits its size and task.
template <class Device = Cpu>
Model fit(const Table& table, const TableOptions& options, Device device = Device()) {
  return fit(auto_table_recipe(table, target_of(table, options)), table, options,
             std::move(device));
}

}  // namespace troupe
