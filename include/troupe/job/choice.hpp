#pragma once

// From the settings that a user gives to all of them.

#include <string>
#include <vector>

#include "troupe/job/fit_table.hpp"
#include "troupe/job/training_data.hpp"
#include "troupe/settings/recipes.hpp"

namespace troupe {

struct Choice {
  Recipe recipe;
  Resolved resolved;
  /// As they were given: a target's summary says whether its task was.
  TableOptions table{};
  /// What the settings would be, if they were not given.
  Facts defaults{};
  /// The same from the checkpoint of a run that is resumed.
  Facts held{};
  std::vector<std::string> notices{};
};

inline TableOptions table_options(const Settings& settings) {
  return {settings.target, settings.task,    settings.weight, settings.holdout.value_or(0),
          settings.ignore, settings.split_by};
}

/// Of a table, its target. Of arrays, their task alone.
inline Target target_of(const TrainingData& data, const Settings& given) {
  if (!data.arrays) {
    if (given.target.empty()) fail("train", "name the table's column to predict with `target`");
    return target_of(*data.table, table_options(given));
  }
  const Task task = data.arrays->task();
  if (given.task.value_or(task) != task) fail("`task`", "the data set is one for ", name_of(task));
  return {task};
}

/// The recipe that supplies the defaults. Settings may have named the kind of network.
inline Recipe default_recipe(const TrainingData& data, const Settings& given,
                             const Target& target) {
  const ImageShape image = data.arrays ? data.arrays->inputs().image() : ImageShape{};
  if (given.recipe == RecipeName::kwta_paper) return kwta_paper();
  if (given.recipe == RecipeName::bagging_paper) {
    return image && (given.cnn || is_colour(image)) ? bagging_paper_cnn() : bagging_paper();
  }
  if (!data.arrays) return auto_table_recipe(*data.table, table_options(given), target);
  if (given.cnn && image) return auto_cnn_recipe(*data.arrays);
  return given.hidden.empty() ? auto_recipe(*data.arrays) : auto_dense_recipe(*data.arrays);
}

/// A recipe with the defaults that a resumed run began with.
inline Recipe with_defaults(Recipe recipe, const Facts& held, DataKind kind) {
  for (const About& one : all_settings) {
    const auto found = held.find(std::string(one.name));
    if (found == held.end() ||
        found->second == text_of(settings_of(recipe, kind).settings, one.axis))
      continue;
    // No loss is the squared one, without its effect on `best`.
    if (one.axis == Axis::loss && !recipe.options.loss && found->second == Squared::text())
      continue;
    Settings change;
    set_text(change, one.axis, found->second);
    places::write(recipe, change, kind);
  }
  return recipe;
}

/// A setting that does not apply is left out, and `resolved` says why. `held` are the defaults of a
/// run that is resumed.
inline Choice choose(const TrainingData& data, Settings given, const Facts& held = {}) {
  given = version_1::completed(std::move(given), held, !data.arrays);
  const Target target = target_of(data, given);
  const Task task = target.task;
  const DataKind kind{task == Task::classification, !data.arrays, data.arrays.has_value(),
                      data.arrays && data.arrays->inputs().image()};
  const Recipe usual = default_recipe(data, given, target);
  const Recipe base = with_defaults(usual, held, kind);
  Facts defaults = settings_of(base, kind).texts();
  // Some apply only to what was given, as `keep` does to `method` kwta.
  const Facts named = texts_of(given);
  const auto later = [&](Facts all) {
    std::erase_if(all, [&](const auto& of) {
      return defaults.contains(of.first) || named.contains(of.first);
    });
    return all;
  };
  const Recipe recipe = with_defaults(varied(base, given, kind), later(held), kind);
  defaults.merge(later(settings_of(recipe, kind).texts()));
  const TableOptions table = table_options(given);
  given.task = task;
  given.recipe = given.recipe.value_or(RecipeName::automatic);
  Choice choice{recipe, settings_of(recipe, kind, given), table, defaults, held};
  const Settings fresh = settings_of(varied(usual, given, kind), kind, given).settings;
  std::vector<Axis> restored;
  for (const About& one : all_settings) {
    if (text_of(fresh, one.axis) != text_of(choice.resolved.settings, one.axis))
      restored.push_back(one.axis);
  }
  if (!restored.empty()) {
    choice.notices.push_back("the run goes on with what its checkpoint holds: " +
                             label_of(choice.resolved.settings, restored));
  }
  if (!given.loss && recipe.options.loss == Loss(Logarithmic{})) {
    choice.notices.emplace_back(
        "the target has a long tail, so the model predicts its geometric mean; `loss` poisson "
        "predicts the mean, which adds up to totals");
  }
  if (const Settings& all = choice.resolved.settings;
      all.delay.value_or(0) >= recipe.options.epochs) {
    choice.notices.push_back(message("warning: with `delay` ", text_of(all, Axis::delay),
                                     " training ends before the competition begins"));
  }
  return choice;
}

}  // namespace troupe
