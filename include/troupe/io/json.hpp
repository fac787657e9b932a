#pragma once

// Checked reading of the JSON inside our files.

#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "troupe/core/error.hpp"

namespace troupe {

using Json = nlohmann::json;

/// A value in a parsed document. Whatever is missing or of another type is an error that names it.
class JsonField {
 public:
  JsonField(const Json& value, std::string_view file, std::string path)
      : value_(&value), file_(file), path_(std::move(path)) {}

  JsonField operator[](const std::string& key) const {
    if (!has(key)) fail(file_, path_, " lacks \"", key, '"');
    return {*value_->find(key), file_, path_ + '.' + key};
  }

  bool has(const std::string& key) const { return object().contains(key); }

  std::vector<std::string> keys() const {
    std::vector<std::string> all;
    for (const auto& item : object().items()) all.push_back(item.key());
    return all;
  }

  std::vector<JsonField> list() const {
    require(value_->is_array(), "a list");
    std::vector<JsonField> all;
    for (const Json& item : *value_) {
      all.emplace_back(item, file_, path_ + '.' + std::to_string(all.size()));
    }
    return all;
  }

  const std::string& text() const {
    require(value_->is_string(), "text");
    return value_->get_ref<const std::string&>();
  }

  double number() const {
    require(value_->is_number(), "a number");
    return value_->get<double>();
  }

  template <class Number>
  Number as() const {
    using Limits = std::numeric_limits<Number>;
    const double value = number();
    // The largest 64-bit integers round up as doubles, and so would pass a test with <=.
    const auto highest = static_cast<double>(Limits::max());
    const bool fits =
        value >= static_cast<double>(Limits::lowest()) &&
        (Limits::is_integer ? value < highest + 1 && value == std::floor(value) : value <= highest);
    require(fits, "a number that its type can hold");
    return static_cast<Number>(value);
  }

  bool boolean() const {
    require(value_->is_boolean(), "true or false");
    return value_->get<bool>();
  }

  std::vector<std::string> texts() const {
    std::vector<std::string> all;
    for (const JsonField& item : list()) all.push_back(item.text());
    return all;
  }

  std::map<std::string, std::string> texts_by_name() const {
    std::map<std::string, std::string> all;
    for (const std::string& name : keys()) all[name] = (*this)[name].text();
    return all;
  }

  std::vector<double> numbers() const {
    std::vector<double> all;
    for (const JsonField& item : list()) all.push_back(item.number());
    return all;
  }

  /// The limits lie within ±2^53.
  Index integer(Index lowest, Index highest) const {
    if (!value_->is_number_integer() || number() < static_cast<double>(lowest) ||
        number() > static_cast<double>(highest)) {
      require(false, message("a whole number from ", lowest, " to ", highest));
    }
    return value_->get<Index>();
  }

  std::vector<Index> integers(Index lowest, Index highest) const {
    std::vector<Index> all;
    for (const JsonField& item : list()) all.push_back(item.integer(lowest, highest));
    return all;
  }

  void require(bool valid, std::string_view expected) const {
    if (!valid) fail(file_, path_, " is wrong; expected ", expected);
  }

 private:
  const Json& object() const {
    require(value_->is_object(), "an object");
    return *value_;
  }

  const Json* value_;
  std::string_view file_;
  std::string path_;
};

inline Json parse_json(std::string_view text, std::string_view file, const char* what) {
  Json value = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  // The parser takes a zero byte for the end, and would ignore what follows.
  if (value.is_discarded() || text.find('\0') != std::string_view::npos) {
    fail(file, "is damaged: ", what, " is not valid JSON");
  }
  return value;
}

}  // namespace troupe
