#pragma once

#include <utility>

#include "troupe/table/table_data.hpp"
#include "troupe/train/auto_recipe.hpp"

namespace troupe {

inline Task task_of(const Table& table, const TableOptions& options) {
  return read_targets(table, find_targets(names_of(table), options.target), options.task).task;
}

/// Encodes a table for a recipe, whose seed and validation fraction must then stay as they are.
inline TableData encode_table(const Table& table, const TableOptions& options,
                              const Recipe& recipe) {
  return encode_table(table, options,
                      EncodingOptions{recipe.bins, recipe.options.validation, recipe.options.seed});
}

/// Gives a model that was trained on `data.training` the table's columns and label names.
inline Model with_columns(const Model& model, const TableData& data) {
  ModelParts parts = model.parts();
  parts.label_names = data.label_names;
  parts.table = data.encoding;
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
  const Task task = task_of(table, options);
  return fit(auto_table_recipe(table.rows, task), table, options, std::move(device));
}

}  // namespace troupe
