#pragma once

// Where in a recipe each setting acts. A place has `get()`, which may give nothing, `set(value)`,
// and `lack`: why the setting does not apply, or null if it does.

#include <algorithm>
#include <cmath>
#include <optional>
#include <variant>

#include "troupe/settings/values.hpp"
#include "troupe/train/recipe.hpp"

namespace troupe {

/// What the data is. By default every setting applies to it.
struct DataKind {
  bool classes = true;
  bool table = true;
  bool array = true;
  bool images = true;
};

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

namespace places {

inline constexpr const char* flat =
    "to flat rows; expected images, such as an array of samples x height x width x channels";
inline constexpr const char* for_adam = "without `optimizer` adam";
inline constexpr const char* for_bagging = "without `bagging` probably, single or scale";

/// A field.
template <class Field>
struct At {
  Field* field;
  const char* lack = nullptr;

  const Field& get() const { return *field; }
  void set(const auto& value) const { *field = value; }
  At when(bool applies, const char* reason) const {
    return {field, lack != nullptr || applies ? lack : reason};
  }
};

template <class Field>
At<Field> at(Field& field) {
  return {&field};
}

/// A field of one of a variant's alternatives.
template <class Policy, class Field>
At<Field> in(auto& variant, Field Policy::*field, const char* reason) {
  auto* policy = std::get_if<Policy>(&variant);
  return policy != nullptr ? at(policy->*field) : At<Field>{nullptr, reason};
}

/// For a setting that `train` takes up itself.
struct OfJob {
  const char* lack;
};

inline OfJob of_job(bool applies = true, const char* reason = "") {
  return {applies ? nullptr : reason};
}

template <class Field>
At<Field> in_kwta(Recipe& r, Field Kwta::*field, DataKind data) {
  return in(r.combiner, field, "without `method` kwta")
      .when(data.classes, "to regression, whose outputs do not compete");
}

struct BalanceOf : At<std::optional<double>> {
  double get() const { return field->value_or(GatedArgmax::usual_balance); }
};

inline BalanceOf balance_of(Recipe& r) {
  constexpr const char* reason = "without `method` moe";
  return {in(r.combiner, &GatedArgmax::balance, reason).when(method_of(r) == Method::moe, reason)};
}

inline At<int> group_of(Recipe& r) {
  if (!r.bagging) return {nullptr, for_bagging};
  return std::visit([](auto& sampler) { return at(sampler.group); }, *r.bagging);
}

inline auto interval_of(Recipe& r) {
  return at(r.average_every)
      .when(r.bagging.has_value(), for_bagging)
      .when(bagging_of(r) != Bagging::scale, "to `bagging` scale, which trains one node");
}

inline At<double> node_keep_of(Recipe& r) {
  constexpr const char* reason = "without `bagging` probably or scale";
  if (!r.bagging) return {nullptr, reason};
  return bagging_of(r) == Bagging::scale ? in(*r.bagging, &ScaleOut::keep, reason)
                                         : in(*r.bagging, &ProbablyOut::keep, reason);
}

inline float& rate_of(Recipe& r) {
  return std::visit([](auto& optimizer) -> float& { return optimizer.rate; }, r.optimizer);
}

inline float& weight_decay_of(Recipe& r) {
  return std::visit([](auto& optimizer) -> float& { return optimizer.weight_decay; }, r.optimizer);
}

/// The base of a place that is more than a field.
struct Whole {
  Recipe& r;
  const char* lack = nullptr;
};

struct MethodOf : Whole {
  Method get() const { return method_of(r); }

  void set(Method wanted) const {
    if (wanted == get()) return;
    if (wanted == Method::kwta) r.combiner = Kwta{};
    if (wanted == Method::cooperative) r.combiner = Average{};
    if (wanted == Method::independent || wanted == Method::single) r.combiner = Independent{};
    if (wanted == Method::moe) r.combiner = GatedArgmax{};
    if (wanted == Method::moe_hard) r.combiner = GatedArgmax{.hard = true};
    // This recipe is for one network, and an ensemble may have been asked for.
    if (r.members == 1) r.members = kwta_paper().members;
  }
};

struct HiddenOf : Whole {
  Sizes get() const { return r.hidden; }
  void set(const Sizes& widths) const { r.hidden = widths, r.cnn.reset(); }
};

struct CnnOf : Whole {
  std::optional<double> get() const { return r.cnn; }
  void set(double width) const { r.cnn = width, r.hidden.clear(); }
};

inline CnnOf cnn_of(Recipe& r, DataKind data) { return {{r, data.images ? nullptr : flat}}; }

/// Dropout and bagging take each other's place, and `none` has neither.
struct BaggingOf : Whole {
  Bagging get() const { return bagging_of(r); }

  void set(Bagging wanted) const {
    const int group = r.bagging ? group_of(r).get() : SingleOut{}.group;
    if (wanted != get()) r.bagging.reset();
    if (!r.bagging && wanted == Bagging::probably) r.bagging = ProbablyOut{group};
    if (!r.bagging && wanted == Bagging::single) r.bagging = SingleOut{group};
    if (!r.bagging && wanted == Bagging::scale) r.bagging = ScaleOut{group};
    r.dropout = wanted == Bagging::dropout ? 0.5F : 0;
  }
};

struct WidthOf : Whole {
  std::optional<double> get() const {
    return r.cnn || r.hidden.empty() ? r.cnn : static_cast<double>(r.hidden[0]);
  }

  void set(double width) const {
    if (r.cnn) return void(r.cnn = width);
    expect(width >= 1 && width <= largest_size && width == std::floor(width), "Settings", "width",
           width, "a whole number from 1 to 2^30");
    std::ranges::fill(r.hidden, static_cast<Index>(width));
  }
};

/// Another one starts from its own defaults, since their rates are far apart.
struct OptimizerOf : Whole {
  OptimizerName get() const {
    return std::holds_alternative<Sgd>(r.optimizer) ? OptimizerName::sgd : OptimizerName::adam;
  }

  void set(OptimizerName wanted) const {
    if (wanted != get()) wanted == OptimizerName::sgd ? r.optimizer = Sgd{} : r.optimizer = Adam{};
  }
};

struct BestOf : Whole {
  Best get() const { return r.options.chooses_by(); }
  void set(Best best) const { r.options.best = best; }
};

}  // namespace places
}  // namespace troupe
