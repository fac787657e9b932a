#pragma once

// HTML and SVG that is also well-formed XML. A string is always text: it is escaped on its way in.

#include <array>
#include <charconv>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/core/text.hpp"

namespace troupe::report {

/// Safe between tags and in a quoted attribute. What XML forbids becomes U+FFFD.
inline std::string escaped(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const char* start = text.data();
    const int code = formatting::take_character(text).value_or(0);
    if (code == '\t' || code == '\n' || code == '\r') {
      result += ' ';
    } else if (code < ' ' || code == 0xFFFE || code == 0xFFFF) {
      result += "\xEF\xBF\xBD";
    } else if (code == '<' || code == '>' || code == '&' || code == '"' || code == '\'') {
      result.append("&#").append(std::to_string(code)) += ';';
    } else {
      result.append(start, text.data());
    }
  }
  return result;
}

/// To a hundredth, which is finer than a screen shows.
inline std::string coordinate(double value) {
  std::array<char, 32> digits{};
  char* end = std::to_chars(digits.data(), digits.data() + digits.size(),
                            std::round(value * 100) / 100 + 0.0)
                  .ptr;
  return {digits.data(), end};
}

struct Attribute {
  Attribute(std::string_view key, std::string_view text) : name(key), value(escaped(text)) {}
  Attribute(std::string_view key, double number) : name(key), value(coordinate(number)) {}

  std::string_view name;
  std::string value;
};

/// Elements and text.
class Markup {
 public:
  /// For our own constants, never for a label.
  static Markup verbatim(std::string source) {
    Markup markup;
    markup.source_ = std::move(source);
    return markup;
  }

  Markup& operator+=(const Markup& more) { return source_ += more.source_, *this; }
  Markup& operator+=(std::string_view text) { return source_ += escaped(text), *this; }

  const std::string& source() const { return source_; }

 private:
  std::string source_;
};

/// Markup and text, one after another.
template <class... Parts>
Markup sequence(const Parts&... parts) {
  Markup all;
  ((all += parts), ...);
  return all;
}

/// An empty attribute is left out. Without children the element closes itself, which HTML allows
/// only inside SVG and for the likes of `img`.
template <class... Children>
Markup tag(std::string_view name, const std::vector<Attribute>& attributes,
           const Children&... children) {
  std::string source = "<";
  source += name;
  for (const auto& [key, value] : attributes) {
    if (!value.empty()) source.append(" ").append(key).append("=\"").append(value) += '"';
  }
  if (sizeof...(children) == 0) return Markup::verbatim(source + "/>");
  source.append(">").append(sequence(children...).source()).append("</").append(name) += '>';
  return Markup::verbatim(std::move(source));
}

/// Shown when the pointer rests on the SVG element that holds it.
inline Markup tooltip(std::string_view text) {
  return text.empty() ? Markup{} : tag("title", {}, text);
}

}  // namespace troupe::report
