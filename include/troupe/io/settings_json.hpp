#pragma once

// Settings as a JSON object, whose keys are their names.

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "troupe/io/input_file.hpp"
#include "troupe/io/json.hpp"
#include "troupe/settings/settings.hpp"

namespace troupe {

/// Of settings as text, such as a model's.
inline Json json_of(const Facts& settings) {
  const auto value_of = [](std::string_view text, bool is_text) {
    const Json value = is_text ? Json() : Json::parse(text, nullptr, /*allow_exceptions=*/false);
    return value.is_number() || value.is_boolean() ? value : Json(text);
  };
  Json object = Json::object();
  for (const auto& [name, text] : settings) {
    const std::optional<Axis> axis = axis_named(name);
    const About::Kind kind = axis ? about(*axis).kind : About::text;
    if (kind == About::words || kind == About::sizes) {
      for (const std::string_view part : formatting::split(text, ',')) {
        object[name].push_back(value_of(part, kind == About::words));
      }
    } else {
      object[name] = value_of(text, kind == About::text || kind == About::choice);
    }
  }
  return object;
}

inline Json json_of(const Settings& settings) { return json_of(texts_of(settings)); }

/// For each key of the object in a file, its value as a command line has it: a list has commas
/// between its items, and a list of lists gives a text for each. Keys may have - for _.
inline std::map<std::string, Words> read_config(const std::filesystem::path& path) {
  constexpr Index most_bytes = 1 << 20;
  InputFile file(path);
  const std::string_view bytes = file.peek(most_bytes);
  if (std::ssize(bytes) == most_bytes) fail(file.name(), "is over 1 MB; expected a few settings");
  Json object;
  try {
    object = Json::parse(bytes, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    fail(file.name(), "is not JSON: ",
         std::string_view(error.what()).substr(std::string_view(error.what()).find("] ") + 2));
  }
  if (!object.is_object()) fail(file.name(), "is not a JSON object, such as {\"epochs\": 20}");
  std::map<std::string, Words> config;
  for (const auto& entry : object.items()) {
    const auto item = [&](const Json& value) {
      if (value.is_structured() || value.is_null()) {
        fail(file.name(), cells::quote(entry.key()),
             " is wrong; expected a value or a list of them");
      }
      return value.is_string() ? value.get<std::string>() : value.dump();
    };
    const auto text = [&](const Json& value) {
      return value.is_array() ? formatting::joined(value, ",", item) : item(value);
    };
    const Json& value = entry.value();
    if (value.is_null() || (value.is_array() && value.empty())) continue;
    std::string key = entry.key();
    std::ranges::replace(key, '-', '_');
    const bool nested = value.is_array() && value[0].is_array();
    for (std::size_t i = 0; i < (nested ? value.size() : 1); ++i)
      config[key].push_back(text(nested ? value[i] : value));
  }
  return config;
}

inline Settings read_settings(const std::filesystem::path& path) {
  Settings settings;
  for (const auto& [name, texts] : read_config(path)) {
    const std::optional<Axis> axis = axis_named(name);
    if (!axis) fail(path.string(), "there is no setting ", cells::quote(name));
    if (texts.size() > 1) fail(path.string(), name, " has several values; expected one");
    try {
      set_text(settings, *axis, texts[0]);
    } catch (const NotAValue& error) {
      fail(path.string(), name, ": ", error.what());
    }
  }
  return settings;
}

}  // namespace troupe
