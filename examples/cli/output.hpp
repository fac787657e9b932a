#pragma once

// Results go to standard output; progress, notices and errors go to standard error.

#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <iomanip>
#include <string>
#include <string_view>

#include "troupe/core/error.hpp"

namespace troupe::cli {

inline void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("standard output", "cannot be written: ", std::strerror(errno));
  }
}

/// Masks control characters, which a file may have supplied.
inline std::string printable(std::string text) {
  for (char& c : text) c = static_cast<unsigned char>(c) < ' ' || c == '\x7f' ? '?' : c;
  return text;
}

/// One line for people.
template <class... Parts>
void notice(const Parts&... parts) {
  std::fputs((printable(message(parts...)) + '\n').c_str(), stderr);
}

inline std::string fixed(double value, int decimals) {
  return std::isnan(value) ? "-" : message(std::fixed, std::setprecision(decimals), value);
}

inline std::string percent(double fraction, int decimals = 2) {
  return fixed(100 * fraction, decimals) + (std::isnan(fraction) ? "" : "%");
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

}  // namespace troupe::cli
