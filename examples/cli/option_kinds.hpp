#pragma once

// The kinds of value that options take, and how each is parsed.

#include <CLI/CLI.hpp>
#include <map>

#include "output.hpp"
#include "troupe/settings/values.hpp"

namespace troupe::cli {

template <class... Parts>
[[noreturn]] void reject(const std::string& option, const Parts&... parts) {
  throw CLI::ValidationError(option, message(parts...));
}

/// Returns `read()`, which reads an option's text.
template <class Read>
auto parsing(const std::string& option, const Read& read) try {
  return read();
} catch (const NotAValue& error) {
  reject(option, error.what());
}

/// Stricter than CLI11, which reads 010 as 8 and -1 as the largest unsigned number.
template <class Value>
Value value_from(const std::string& option, std::string_view text) {
  return parsing(option, [&] { return from_text<Value>(text); });
}

template <class Number>
CLI::Option* add_number(CLI::App& app, const std::string& name, std::optional<Number>& value,
                        const char* help) {
  const auto set = [&value, name](const std::string& text) {
    value = value_from<Number>(name, text);
  };
  return app.add_option_function<std::string>(name, set, help)
      ->type_name(std::is_integral_v<Number> ? "N" : "F");
}

/// `Text` is a string, optional or not.
template <class Text>
CLI::Option* add_text(CLI::App& app, const char* name, Text& value, const char* help,
                      const char* type = "FILE") {
  const auto set = [&value, name](const std::string& text) {
    if (text.empty()) reject(name, "is empty");
    value = text;
  };
  return app.add_option_function<std::string>(name, set, help)->type_name(type);
}

template <class Text>
void add_choice(CLI::App& app, const char* name, Text& value, const char* help,
                const std::vector<std::string>& choices) {
  add_text(app, name, value, help, "NAME")->check(CLI::IsMember(choices));
}

/// Separated by commas, or given several times.
inline CLI::Option* add_list(CLI::App& app, const char* name, std::vector<std::string>& list,
                             const char* help, const char* type) {
  return app.add_option(name, list, help)->delimiter(',')->allow_extra_args(false)->type_name(type);
}

/// An option that sets `value` to the meaning of one of a few words.
template <class Value>
CLI::Option* add_word(CLI::App& app, const char* name, std::optional<Value>& value,
                      const char* help, const std::map<std::string, Value>& meanings) {
  const auto set = [&value, meanings](const std::string& word) { value = meanings.at(word); };
  return app.add_option_function<std::string>(name, set, help)
      ->check(CLI::IsMember(meanings))
      ->type_name("NAME");
}

}  // namespace troupe::cli
