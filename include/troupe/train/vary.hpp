#pragma once

// How a choice among the papers' methods changes a recipe.

#include "troupe/train/recipe.hpp"
#include "troupe/train/variant.hpp"

namespace troupe {

inline Method method_of(const Recipe& recipe) {
  if (const auto* gated = std::get_if<GatedArgmax>(&recipe.combiner)) {
    return gated->hard ? Method::moe_hard : Method::moe;
  }
  if (std::holds_alternative<Kwta>(recipe.combiner)) return Method::kwta;
  if (std::holds_alternative<Average>(recipe.combiner)) return Method::cooperative;
  return recipe.members == 1 ? Method::single : Method::independent;
}

/// Its sampler, or `none`, with or without dropout.
inline Bagging bagging_of(const Recipe& recipe) {
  if (!recipe.bagging) return Bagging::none;
  if (std::holds_alternative<ProbablyOut>(*recipe.bagging)) return Bagging::probably;
  return std::holds_alternative<SingleOut>(*recipe.bagging) ? Bagging::single : Bagging::scale;
}

namespace varying {

inline void method(Recipe& recipe, const Variant& change) {
  if (change.method) {
    const Method wanted = *change.method;
    if (wanted == Method::kwta && method_of(recipe) != wanted) recipe.combiner = Kwta{};
    if (wanted == Method::cooperative) recipe.combiner = Average{};
    if (wanted == Method::independent || wanted == Method::single) recipe.combiner = Independent{};
    if (wanted == Method::moe) recipe.combiner = GatedArgmax{};
    if (wanted == Method::moe_hard) recipe.combiner = GatedArgmax{.hard = true};
    // This recipe is for one network, and an ensemble may have been asked for.
    if (recipe.members == 1) recipe.members = kwta_paper().members;
  }
  recipe.members = change.method == Method::single ? 1 : change.members.value_or(recipe.members);
  if (auto* kwta = std::get_if<Kwta>(&recipe.combiner)) {
    *kwta = {change.keep.value_or(kwta->keep), change.delay.value_or(kwta->delay)};
  }
}

inline int group_of(const Recipe& recipe) {
  return std::visit([](auto sampler) { return sampler.group; },
                    recipe.bagging.value_or(SingleOut{}));
}

inline void bagging(Recipe& recipe, const Variant& change) {
  const int group = change.group.value_or(group_of(recipe));
  // Dropout and bagging take each other's place, unless both are asked for.
  if (change.bagging || change.dropout) recipe.bagging.reset();
  if (change.bagging == Bagging::probably) recipe.bagging = ProbablyOut{};
  if (change.bagging == Bagging::single) recipe.bagging = SingleOut{};
  if (change.bagging == Bagging::scale) recipe.bagging = ScaleOut{};
  if (change.bagging && recipe.bagging) recipe.dropout = 0;
  if (change.bagging == Bagging::dropout) recipe.dropout = 0.5F;
  recipe.dropout = change.dropout.value_or(recipe.dropout);
  if (!recipe.bagging) return;
  std::visit([&](auto& sampler) { sampler.group = group; }, *recipe.bagging);
  // Scale out trains one node a group, so it has nothing to average.
  if (change.average_every && bagging_of(recipe) != Bagging::scale) {
    recipe.average_every = change.average_every;
  }
}

inline void width(Recipe& recipe, double width) {
  if (recipe.cnn) {
    recipe.cnn = width;
    return;
  }
  expect(width >= 1 && width <= largest_size && width == std::floor(width), "Variant", "width",
         width, "a whole number from 1 to 2^30");
  std::ranges::fill(recipe.hidden, static_cast<Index>(width));
}

}  // namespace varying

/// A change that does not apply, such as a delay without kWTA, is left out.
inline Recipe varied(Recipe recipe, const Variant& change) {
  varying::method(recipe, change);
  varying::bagging(recipe, change);
  if (change.width) varying::width(recipe, *change.width);
  return recipe;
}

/// All the settings of a recipe that a `Variant` can change. Those that do not apply to it, or to
/// the task, are not set; nor is an averaging interval that is left to its default.
inline Variant variant_of(const Recipe& recipe, Task task) {
  Variant all{.method = method_of(recipe),
              .members = recipe.members,
              .bagging = bagging_of(recipe),
              .width = recipe.cnn};
  const auto* kwta = std::get_if<Kwta>(&recipe.combiner);
  if (kwta != nullptr && task == Task::classification) {
    all.keep = kwta->keep;
    all.delay = kwta->delay;
  }
  if (recipe.dropout != 0) all.dropout = recipe.dropout;
  if (!recipe.cnn && !recipe.hidden.empty()) all.width = static_cast<double>(recipe.hidden[0]);
  if (recipe.bagging) all.group = varying::group_of(recipe);
  if (recipe.bagging && all.bagging != Bagging::scale) all.average_every = recipe.average_every;
  return all;
}

}  // namespace troupe
