#pragma once

// The kinds of value that settings take: their ranges, and their text.

#include <algorithm>
#include <array>
#include <concepts>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "troupe/core/read_number.hpp"
#include "troupe/core/text.hpp"
#include "troupe/train/fit.hpp"

namespace troupe {

using Words = std::vector<std::string>;
using Sizes = std::vector<Index>;

enum class RecipeName { automatic, kwta_paper, bagging_paper };
/// How members are combined. `single` is one network.
enum class Method { kwta, cooperative, independent, moe, moe_hard, single };
/// A group sampler for every hidden layer, or one of the baselines.
enum class Bagging { none, dropout, probably, single, scale };
enum class OptimizerName { sgd, adam };

/// The names of an enumeration's values, in their order, with commas between them.
template <class T>
inline constexpr const char* choices = "";
// clang-format off
template <> inline constexpr const char* choices<Task> = "classification,regression";
template <> inline constexpr const char* choices<RecipeName> = "auto,kwta-paper,bagging-paper";
template <> inline constexpr const char* choices<Method> = "kwta,cooperative,independent,moe,moe-hard,single";
template <> inline constexpr const char* choices<Bagging> = "none,dropout,probably,single,scale";
template <> inline constexpr const char* choices<OptimizerName> = "sgd,adam";
template <> inline constexpr const char* choices<Initialization> = "fan_in,xavier";
template <> inline constexpr const char* choices<Best> = "accuracy,loss,last";
template <> inline constexpr const char* choices<Precision> = "float32,bfloat16";
// clang-format on

/// Of a number, or of each in a list.
struct Range {
  bool (*holds)(double);
  const char* text;
};

namespace in_range {

inline constexpr double most = std::numeric_limits<double>::max();

inline constexpr Range any{[](double) { return true; }, ""};
inline constexpr Range size{[](double x) { return x >= 1 && x <= largest_size; }, "1 to 2^30"};
inline constexpr Range up_to_1024{[](double x) { return x >= 0 && x <= 1024; }, "0 to 1024"};
inline constexpr Range positive{[](double x) { return x > 0 && x <= most; },
                                "a finite number above 0"};
inline constexpr Range from_zero{[](double x) { return x >= 0 && x <= most; },
                                 "a finite number from 0 up"};
inline constexpr Range fraction{[](double x) { return x > 0 && x <= 1; },
                                "a fraction above 0 and at most 1"};
inline constexpr Range below_one{[](double x) { return x >= 0 && x < 1; },
                                 "at least 0 and below 1"};

}  // namespace in_range

inline std::string text_of(const Schedule& schedule) {
  if (schedule.target<Constant>() != nullptr) return "constant";
  if (const auto* plateau = schedule.target<Plateau>()) {
    return message("plateau:", plateau->patience, ':', exactly(plateau->factor), ':',
                   exactly(plateau->floor));
  }
  if (const auto* decay = schedule.target<LinearDecay>())
    return "linear:" + exactly(decay->warm_up);
  const auto* phases = schedule.target<Phases>();
  return phases == nullptr ? "own" : "phases:" + formatting::joined(phases->factors, ":", exactly);
}

/// The text that `from_text` reads back.
template <class T>
std::string to_text(const T& value) {
  if constexpr (std::same_as<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_enum_v<T>) {
    return std::string(formatting::split(choices<T>, ',').at(static_cast<std::size_t>(value)));
  } else if constexpr (std::floating_point<T>) {
    return exactly(value);
  } else if constexpr (std::same_as<T, Words> || std::same_as<T, Sizes>) {
    return formatting::joined(value, ",");
  } else if constexpr (std::same_as<T, Schedule>) {
    return text_of(value);
  } else if constexpr (std::same_as<T, Loss>) {
    return value->text;
  } else {
    return message(value);
  }
}

/// What `from_text` throws.
struct NotAValue : Error {
  NotAValue(std::string_view text, const std::string& why)
      : Error(message('"', text, "\" is ", why)) {}
};

template <class T>
T from_text(std::string_view text);

/// A name with numbers after it, such as "quantile:0.9".
template <class T>
T policy_from(std::string_view text) {
  const std::vector<std::string_view> parts = formatting::split(text, ':');
  const auto is = [&](std::string_view name, std::size_t least, std::size_t most) {
    return parts[0] == name && parts.size() > least && parts.size() <= most + 1;
  };
  const auto number = [&]<class Number>(std::size_t i, Number usual) {
    return i < parts.size() ? from_text<Number>(parts[i]) : usual;
  };
  if constexpr (std::same_as<T, Loss>) {
    if (is("cross-entropy", 0, 0)) return T(CrossEntropy{});
    if (is("squared", 0, 0)) return T(Squared{});
    if (is("absolute", 0, 0)) return T(Absolute{});
    if (is("huber", 0, 1)) return T(Huber{number(1, Huber{}.delta)});
    if (is("poisson", 0, 0)) return T(Poisson{});
    if (is("logarithmic", 0, 0)) return T(Logarithmic{});
    if (is("quantile", 1, 1)) return T(Quantile{number(1, 0.0)});
    throw NotAValue(
        text, "none of cross-entropy, squared, absolute, huber, poisson, logarithmic, quantile:F");
  } else {
    constexpr Plateau usual;
    if (is("constant", 0, 0)) return Constant{};
    if (is("plateau", 0, 3))
      return Plateau{number(1, usual.patience), number(2, usual.factor), number(3, usual.floor)};
    if (is("linear", 0, 1)) return LinearDecay{number(1, LinearDecay{}.warm_up)};
    if (!is("phases", 1, parts.size()))
      throw NotAValue(text, "none of constant, plateau, linear, phases:F:F");
    std::vector<float> factors;
    for (std::size_t i = 1; i < parts.size(); ++i) factors.push_back(number(i, 0.0F));
    return Phases{factors};
  }
}

template <class T>
T from_text(std::string_view text) {
  const auto place_in = [&](const char* list) {
    const std::vector<std::string_view> names = formatting::split(list, ',');
    const auto found = std::ranges::find(names, text);
    if (found == names.end()) throw NotAValue(text, "none of " + formatting::joined(names, ", "));
    return found - names.begin();
  };
  if constexpr (std::same_as<T, bool>) {
    return place_in("false,true") == 1;
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(place_in(choices<T>));
  } else if constexpr (std::is_arithmetic_v<T>) {
    if (T number{}; read_number(text, number)) return number;
    throw NotAValue(text,
                    std::integral<T> ? "not a whole number in range" : "not a number in range");
  } else if constexpr (std::same_as<T, std::string>) {
    if (text.empty()) throw NotAValue(text, "empty");
    return T(text);
  } else if constexpr (std::same_as<T, Words> || std::same_as<T, Sizes>) {
    T list;
    for (const std::string_view part : formatting::split(text, ','))
      list.push_back(from_text<typename T::value_type>(part));
    return list;
  } else {
    return policy_from<T>(text);
  }
}

}  // namespace troupe
