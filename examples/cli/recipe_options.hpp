#pragma once

// A recipe supplies defaults and options override them. An option that cannot apply is an error.

#include <string>
#include <variant>

#include "commands.hpp"
#include "image_options.hpp"
#include "output.hpp"
#include "troupe/train/recipe.hpp"

namespace troupe::cli {

/// As `--method` spells it.
inline std::string method_name(const Recipe& recipe) {
  if (const auto* gated = std::get_if<GatedArgmax>(&recipe.combiner)) {
    return gated->hard ? "moe-hard" : "moe";
  }
  if (std::holds_alternative<Kwta>(recipe.combiner)) return "kwta";
  if (std::holds_alternative<Average>(recipe.combiner)) return "cooperative";
  return recipe.members == 1 ? "single" : "independent";
}

/// As `--bagging` spells it.
inline std::string bagging_name(const Recipe& recipe) {
  if (!recipe.bagging) return "none";
  if (std::holds_alternative<ProbablyOut>(*recipe.bagging)) return "probably";
  return std::holds_alternative<SingleOut>(*recipe.bagging) ? "single" : "scale";
}

template <class Value>
void refuse(const std::optional<Value>& value, const char* option, const std::string& reason) {
  if (value) fail(option, "does not apply ", reason);
}

inline void override_method(Recipe& recipe, const RecipeOptions& options, Task task) {
  const auto& method = options.method;
  if (method == "kwta") recipe.combiner = Kwta{};
  if (method == "cooperative") recipe.combiner = Average{};
  if (method == "independent" || method == "single") recipe.combiner = Independent{};
  if (method == "moe" || method == "moe-hard") recipe.combiner = GatedArgmax{method == "moe-hard"};
  if (method == "single") {
    if (options.members != 1) refuse(options.members, "--members", "to --method single");
    recipe.members = 1;
  } else if (method && recipe.members == 1) {
    // This recipe is for one network, and an ensemble was asked for.
    recipe.members = kwta_paper().members;
  }
  if (options.members) recipe.members = *options.members;

  auto* kwta = std::get_if<Kwta>(&recipe.combiner);
  if (kwta != nullptr && task == Task::classification) {
    kwta->keep = options.keep.value_or(kwta->keep);
    kwta->delay = options.delay.value_or(kwta->delay);
    if (kwta->delay > 0 && kwta->delay >= recipe.options.epochs) {
      notice("warning: with --delay ", kwta->delay, " training ends before the competition begins");
    }
    return;
  }
  const std::string reason = kwta != nullptr
                                 ? "to regression, whose outputs do not compete"
                                 : "to --method " + method_name(recipe) + "; it is for kwta";
  refuse(options.keep, "--keep", reason);
  refuse(options.delay, "--delay", reason);
}

inline void override_bagging(Recipe& recipe, const RecipeOptions& options) {
  const int group =
      std::visit([](auto sampler) { return sampler.group; }, recipe.bagging.value_or(SingleOut{}));
  // Dropout takes the place of a recipe's bagging, as in the bagging paper's baseline.
  if (options.bagging || options.dropout) recipe.bagging.reset();
  if (options.bagging == "probably") recipe.bagging = ProbablyOut{};
  if (options.bagging == "single") recipe.bagging = SingleOut{};
  if (options.bagging == "scale") recipe.bagging = ScaleOut{};
  if (!recipe.bagging) {
    const std::string reason = "without --bagging probably, single or scale";
    refuse(options.group, "--group", reason);
    refuse(options.average_every, "--average-every", reason);
    return;
  }
  if (options.bagging == "scale") {
    refuse(options.average_every, "--average-every", "to --bagging scale, which trains one node");
  }
  std::visit([&](auto& sampler) { sampler.group = options.group.value_or(group); },
             *recipe.bagging);
  if (options.average_every) recipe.average_every = options.average_every;
}

/// `recipe` is what `auto` gives for the data.
inline Recipe choose_recipe(const RecipeOptions& options, Recipe recipe, Task task,
                            ImageShape image = {}) {
  if (options.name != "auto") recipe = paper_recipe(options, image);
  // Whoever sets one of these asks for one run as described.
  if (options.epochs || options.validation) recipe.refit = 0;
  if (options.bagging && options.bagging != "none") recipe.dropout = 0;
  if (options.oversample && task == Task::regression) {
    fail("--oversample", "does not apply to regression");
  }
  recipe.options.oversample = options.oversample;
  if (options.bins) recipe.bins = *options.bins;
  if (options.input_dropout) recipe.input_dropout = *options.input_dropout;
  if (!options.hidden.empty()) recipe.hidden.assign(options.hidden.begin(), options.hidden.end());
  if (options.dropout) recipe.dropout = *options.dropout;
  if (options.epochs) recipe.options.epochs = *options.epochs;
  if (options.batch) recipe.options.batch = *options.batch;
  if (options.seed) recipe.options.seed = *options.seed;
  if (options.validation) recipe.options.validation = *options.validation;
  std::visit([&](auto& optimizer) { optimizer.rate = options.rate.value_or(optimizer.rate); },
             recipe.optimizer);
  override_method(recipe, options, task);
  override_bagging(recipe, options);
  override_images(recipe, options, image);
  return recipe;
}

}  // namespace troupe::cli
