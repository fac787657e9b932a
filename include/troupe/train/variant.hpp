#pragma once

// The settings that a comparison varies, by name. troupe/train/vary.hpp applies them to a recipe.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "troupe/core/error.hpp"

namespace troupe {

/// How members are combined. `single` is one network.
enum class Method { kwta, cooperative, independent, moe, moe_hard, single };

/// A group sampler for every hidden layer, or one of the baselines.
enum class Bagging { none, dropout, probably, single, scale };

inline constexpr std::array<std::string_view, 6> method_names{"kwta", "cooperative", "independent",
                                                              "moe",  "moe-hard",    "single"};
inline constexpr std::array<std::string_view, 5> bagging_names{"none", "dropout", "probably",
                                                               "single", "scale"};

inline std::string_view name_of(Method method) { return method_names.at(Index(method)); }
inline std::string_view name_of(Bagging bagging) { return bagging_names.at(Index(bagging)); }

/// Changes to a recipe. What is not set stays as it is.
struct Variant {
  std::optional<Method> method{};
  std::optional<Index> members{};
  std::optional<double> keep{};
  std::optional<int> delay{};
  std::optional<Bagging> bagging{};
  std::optional<float> dropout{};
  /// Of every hidden layer, or the factor of a `cnn`.
  std::optional<double> width{};
  std::optional<int> group{};
  std::optional<int> average_every{};

  bool operator==(const Variant&) const = default;
};

/// The values to try for each field of a `Variant`. An empty list keeps the recipe's.
struct Grid {
  std::vector<Method> method{};
  std::vector<Index> members{};
  std::vector<double> keep{};
  std::vector<int> delay{};
  /// If it lists `Bagging::dropout`, then `dropout` applies to that alone.
  std::vector<Bagging> bagging{};
  std::vector<float> dropout{};
  std::vector<double> width{};
  std::vector<int> group{};
  std::vector<int> average_every{};
  std::vector<std::uint64_t> seeds{1, 2, 3, 4, 5};
};

/// One field of a `Variant`.
enum class Axis { method, members, keep, delay, bagging, dropout, width, group, average_every };

inline constexpr std::array<std::string_view, 9> axis_names{
    "method", "members", "keep", "delay", "bagging", "dropout", "width", "group", "average_every"};

inline std::string_view name_of(Axis axis) { return axis_names.at(Index(axis)); }

/// Calls `visit(axis, field...)` for each axis, with that field of each variant or grid.
template <class Visit, class... Settings>
void for_each_axis(const Visit& visit, Settings&... settings) {
  visit(Axis::method, settings.method...);
  visit(Axis::members, settings.members...);
  visit(Axis::keep, settings.keep...);
  visit(Axis::delay, settings.delay...);
  visit(Axis::bagging, settings.bagging...);
  visit(Axis::dropout, settings.dropout...);
  visit(Axis::width, settings.width...);
  visit(Axis::group, settings.group...);
  visit(Axis::average_every, settings.average_every...);
}

/// Such as "kwta" or "32". Empty where the axis does not apply.
inline std::string text_of(const Variant& variant, Axis axis) {
  std::string text;
  const auto show = [&]<class Value>(Axis of, const std::optional<Value>& value) {
    if (of != axis || !value) return;
    if constexpr (std::is_enum_v<Value>) {
      text = name_of(*value);
    } else {
      text = message(*value);
    }
  };
  for_each_axis(show, variant);
  return text;
}

/// Such as "kwta, delay 3": a variant's values on these axes.
inline std::string label_of(const Variant& variant, const std::vector<Axis>& axes) {
  std::string label;
  for (const Axis axis : axes) {
    const std::string text = text_of(variant, axis);
    if (text.empty()) continue;
    label += message(label.empty() ? "" : ", ", axis == Axis::method ? "" : name_of(axis),
                     axis == Axis::method ? "" : " ", text);
  }
  return label;
}

}  // namespace troupe
