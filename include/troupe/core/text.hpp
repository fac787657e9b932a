#pragma once

// Numbers and lists as text, whatever the locale, and the characters of UTF-8.

#include <cmath>
#include <iomanip>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "troupe/core/error.hpp"

namespace troupe::formatting {

inline std::string fixed(double value, int decimals) {
  return std::isnan(value) ? "-" : message(std::fixed, std::setprecision(decimals), value);
}

inline std::string percent(double fraction, int decimals = 2) {
  return fixed(100 * fraction, decimals) + (std::isnan(fraction) ? "" : "%");
}

/// With four significant digits, or six from 1,000 up.
inline std::string rounded(double value) {
  if (std::isnan(value)) return "-";
  return message(std::setprecision(std::abs(value) < 1000 ? 4 : 6), value);
}

/// `show(value)` for each value, with `separator` between them.
template <class Values, class Show>
std::string joined(const Values& values, std::string_view separator, const Show& show) {
  std::string text;
  for (std::string_view before; const auto& value : values) {
    text.append(before).append(show(value));
    before = separator;
  }
  return text;
}

template <class Values>
std::string joined(const Values& values, std::string_view separator) {
  return joined(values, separator, [](const auto& value) { return message(value); });
}

inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t from = 0, to = 0; to != std::string_view::npos; from = to + 1) {
    to = text.find(separator, from);
    parts.push_back(text.substr(from, to - from));
  }
  return parts;
}

/// Removes the first character from text that is not empty. It is nothing if the bytes are not
/// UTF-8 as RFC 3629 has it.
inline std::optional<int> take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xC2 || lead > 0xF4) return {};
  const int more = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
  int code = lead & (0x3F >> more);
  for (int n = 0; n < more; ++n, text.remove_prefix(1)) {
    if (text.empty() || (text.front() & 0xC0) != 0x80) return {};
    code = code << 6 | (text.front() & 0x3F);
  }
  const int least = more == 1 ? 0x80 : more == 2 ? 0x800 : 0x10000;
  if (code < least || code > 0x10FFFF || code >> 11 == 0x1B) return {};
  return code;
}

/// Whether text is UTF-8 as RFC 3629 has it.
inline bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (!take_character(text)) return false;
  }
  return true;
}

}  // namespace troupe::formatting
