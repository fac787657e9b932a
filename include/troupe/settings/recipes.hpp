#pragma once

// From settings to a recipe, and back.

#include <array>
#include <string>

#include "troupe/settings/places.hpp"
#include "troupe/settings/settings.hpp"

namespace troupe {
namespace places {

/// Calls `visit(axis, &Settings::field, place)` for each setting in turn.
template <class Visit>
void for_each(Recipe& r, DataKind data, const Visit& visit) {
#define TROUPE_VISIT(Type, name, part, range, place, help) \
  visit(Axis::name, &Settings::name, place);
  TROUPE_SETTINGS(TROUPE_VISIT)
#undef TROUPE_VISIT
}

/// Those that apply, and nothing more.
inline void write(Recipe& recipe, const Settings& settings, DataKind data) {
  for_each(recipe, data, [&](Axis, auto field, const auto& place) {
    const auto* value = value_in(settings.*field);
    if constexpr (requires { place.get(); }) {
      if (value != nullptr && place.lack == nullptr) place.set(*value);
    }
  });
}

}  // namespace places

/// A change that does not apply, such as a delay without kWTA, is left out.
inline Recipe varied(Recipe recipe, const Settings& change, DataKind data = {}) {
  check(change);
  if (change.cnn && !change.hidden.empty()) fail("`cnn`", "excludes `hidden`");
  if (change.dropout && !change.bagging) recipe.bagging.reset();
  // Whoever sets one of these asks for one run as described.
  if (change.epochs || change.validation) recipe.refit = 0;
  places::write(recipe, change, data);
  if (change.method == Method::single) recipe.members = 1;
  return recipe;
}

/// What a recipe's settings are, and why the others are not.
struct Resolved {
  /// Those that a recipe has no place for are as they were given.
  Settings settings;
  std::array<const char*, all_settings.size()> lacks{};

  const char* lack(Axis axis) const { return lacks.at(static_cast<std::size_t>(axis)); }

  /// Without `width`, which only says again what `hidden` or `cnn` does.
  Facts texts() const {
    Facts all = texts_of(settings);
    all.erase("width");
    return all;
  }
};

inline Resolved settings_of(Recipe recipe, DataKind data = {}, const Settings& given = {}) {
  Resolved all{given};
  places::for_each(recipe, data, [&](Axis axis, auto field, const auto& place) {
    if ((all.lacks.at(static_cast<std::size_t>(axis)) = place.lack) != nullptr) {
      all.settings.*field = {};
    } else if constexpr (requires { place.get(); }) {
      all.settings.*field = place.get();
    }
  });
  if (given.method == Method::single && given.members.value_or(1) != 1) {
    all.lacks.at(static_cast<std::size_t>(Axis::members)) = "to `method` single";
  }
  return all;
}

[[noreturn]] inline void does_not_apply(Axis axis, const char* reason) {
  fail(message('`', name_of(axis), '`'), "does not apply ", reason);
}

}  // namespace troupe
