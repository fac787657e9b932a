#pragma once

// What follows from settings/list.hpp without a recipe.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "troupe/settings/list.hpp"
#include "troupe/settings/values.hpp"

namespace troupe {

/// Text and lists are unset when they are empty.
template <class T>
using Unset = std::conditional_t<std::same_as<T, std::string> || std::same_as<T, Words> ||
                                     std::same_as<T, Sizes>,
                                 T, std::optional<T>>;

/// What to train. A setting that is left unset comes from the recipe.
struct Settings {
#define TROUPE_FIELD(Type, name, ...) Unset<Type> name{};
  TROUPE_SETTINGS(TROUPE_FIELD)
#undef TROUPE_FIELD
};

/// The values to try for each setting. An empty list keeps the recipe's. If `bagging` lists
/// `Bagging::dropout`, then `dropout` applies to that alone.
struct Grid {
#define TROUPE_FIELD(Type, name, ...) std::vector<Type> name{};
  TROUPE_SETTINGS(TROUPE_FIELD)
#undef TROUPE_FIELD
  /// Each combination runs once with each, unless `seed` lists others.
  std::vector<std::uint64_t> seeds{1, 2, 3, 4, 5};
};

/// One of the settings.
enum class Axis {
#define TROUPE_NAME(Type, name, ...) name,
  TROUPE_SETTINGS(TROUPE_NAME)
#undef TROUPE_NAME
};

struct About {
  /// What it belongs to. Those of the `run` are the fields of `FitOptions`.
  enum Part { data, network, learning, run };
  enum Kind { flag, whole, real, choice, text, words, sizes };

  Axis axis;
  std::string_view name;
  Part part;
  Kind kind;
  Range range;
  const char* choices;
  const char* help;

  template <class T>
  static constexpr Kind kind_of = std::same_as<T, bool>          ? flag
                                  : std::integral<T>             ? whole
                                  : std::floating_point<T>       ? real
                                  : std::same_as<T, std::string> ? text
                                  : std::same_as<T, Words>       ? words
                                  : std::same_as<T, Sizes>       ? sizes
                                                                 : choice;
};

inline constexpr std::array all_settings{
#define TROUPE_ABOUT(Type, name, part, range, place, help) \
  About{Axis::name, #name, About::part, About::kind_of<Type>, in_range::range, choices<Type>, help},
    TROUPE_SETTINGS(TROUPE_ABOUT)
#undef TROUPE_ABOUT
};

inline const About& about(Axis axis) { return all_settings.at(static_cast<std::size_t>(axis)); }
inline std::string_view name_of(Axis axis) { return about(axis).name; }

inline std::optional<Axis> axis_named(std::string_view name) {
  const auto* found = std::ranges::find(all_settings, name, &About::name);
  return found == all_settings.end() ? std::nullopt : std::optional(found->axis);
}

/// Calls `visit(&Settings::field, &Grid::field)`.
template <class Visit>
auto with_fields(Axis axis, const Visit& visit) {
  switch (axis) {
#define TROUPE_CASE(Type, name, ...) \
  case Axis::name:                   \
    return visit(&Settings::name, &Grid::name);
    TROUPE_SETTINGS(TROUPE_CASE)
#undef TROUPE_CASE
  }
  fail("Settings", "there is no setting number ", static_cast<int>(axis));
}

/// A field's value, or null if it is unset.
template <class Field>
auto* value_in(const Field& field) {
  if constexpr (requires { field.has_value(); }) {
    return field ? &*field : nullptr;
  } else {
    return field.empty() ? nullptr : &field;
  }
}

/// Such as "kwta" or "32". Empty if it is unset.
inline std::string text_of(const Settings& settings, Axis axis) {
  return with_fields(axis, [&](auto field, auto) {
    const auto* value = value_in(settings.*field);
    return value != nullptr ? to_text(*value) : std::string();
  });
}

/// Empty text unsets it.
inline void set_text(Settings& settings, Axis axis, std::string_view text) {
  with_fields(axis, [&]<class Field, class T>(Field Settings::*field, std::vector<T> Grid::*) {
    settings.*field = text.empty() ? Field{} : Field(from_text<T>(text));
  });
}

inline void copy_setting(const Settings& from, Settings& to, Axis axis) {
  with_fields(axis, [&](auto field, auto) { to.*field = from.*field; });
}

/// Those that are set.
inline Facts texts_of(const Settings& settings) {
  Facts texts;
  for (const About& one : all_settings) {
    if (std::string text = text_of(settings, one.axis); !text.empty())
      texts.emplace(one.name, std::move(text));
  }
  return texts;
}

inline bool operator==(const Settings& a, const Settings& b) {
  return std::ranges::all_of(
      all_settings, [&](const About& one) { return text_of(a, one.axis) == text_of(b, one.axis); });
}

/// Throws if one is out of its range.
inline void check(const Settings& settings) {
  for (const About& one : all_settings) {
    const auto check_number = [&](auto number) {
      if (one.range.holds(static_cast<double>(number))) return;
      fail("Settings", one.name, " is ", number, "; expected ", one.range.text);
    };
    with_fields(one.axis,
                [&]<class Field, class T>(Field Settings::*field, std::vector<T> Grid::*) {
                  if constexpr (std::is_arithmetic_v<T>) {
                    if (settings.*field) check_number(*(settings.*field));
                  } else if constexpr (std::same_as<T, Sizes>) {
                    for (const Index size : settings.*field) check_number(size);
                  }
                });
  }
}

/// Such as "kwta, delay 3": the values on these axes.
inline std::string label_of(const Settings& settings, const std::vector<Axis>& axes) {
  std::vector<std::string> parts;
  for (const Axis axis : axes) {
    const std::string text = text_of(settings, axis);
    if (!text.empty())
      parts.push_back(axis == Axis::method ? text : message(name_of(axis), ' ', text));
  }
  return formatting::joined(parts, ", ");
}

}  // namespace troupe
