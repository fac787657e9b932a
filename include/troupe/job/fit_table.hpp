#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "troupe/job/version_1.hpp"
#include "troupe/table/table_data.hpp"
#include "troupe/train/auto_recipe.hpp"

namespace troupe {

inline Target target_of(const Table& table, const TableOptions& options) {
  return read_targets(table, find_targets(names_of(table), options.target), options.task);
}

inline Task task_of(const Table& table, const TableOptions& options) {
  return target_of(table, options).task;
}

inline Recipe auto_table_recipe(const Table& table, const TableOptions& options,
                                const Target& target) {
  Recipe recipe = auto_table_recipe(table.rows, target.task);
  if (target.task == Task::regression && target.values.size() == target.rows.size())
    recipe = suited_to(recipe, target.values);
  const std::vector<Role> roles =
      learning::as_asked(learning::roles_of(table, options, true), names_of(table), options);
  const auto may_split = [](const Role& of) {
    return of.subjects > 0 || of.column->type == ColumnType::date;
  };
  if (options.split_by.empty() && std::ranges::none_of(roles, may_split)) return recipe;
  const SplitPlan plan = *learning::planned_outline(table, roles, target, options).split_plan();
  // New subjects would choose an epoch at which the known ones are not learned yet.
  if (plan.hides_inputs) recipe.options.best = Best::last;
  // Whole subjects and the latest rows are missed, however many others there are.
  if (recipe.refit == 0 && (plan.hides_inputs || !plan.times.empty())) recipe.refit = 1;
  return recipe;
}

/// `held` are the defaults of a run that is resumed.
inline TableData encode_table(const Table& table, const TableOptions& options, const Recipe& recipe,
                              const Facts& held) {
  const EncodingOptions training{.bins = recipe.bins,
                                 .validation = recipe.options.validation,
                                 .seed = recipe.options.seed,
                                 .calendar = recipe.calendar,
                                 .rare = recipe.rare};
  return version_1::began(held) ? version_1::encode_table(table, options, training, held)
                                : encode_table(table, options, training);
}

/// Encodes a table for a recipe, whose seed and validation fraction must then stay as they are.
inline TableData encode_table(const Table& table, const TableOptions& options, Recipe recipe) {
  const Ranks ranks = recipe.options.ranks;
  const Facts held = ranks.together([&] { return defaults_in(recipe.options.checkpoint, ranks); });
  if (version_1::began(held)) recipe.calendar = false, recipe.rare = std::stoi(held.at("rare"));
  return encode_table(table, options, recipe, held);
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
  return fit(auto_table_recipe(table, options, target_of(table, options)), table, options,
             std::move(device));
}

}  // namespace troupe
