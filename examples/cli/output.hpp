#pragma once

// Results go to standard output; progress, notices and errors go to standard error.

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <iomanip>
#include <set>
#include <string>
#include <string_view>

#include "troupe/core/text.hpp"

namespace troupe::cli {

using formatting::fixed;
using formatting::joined;
using formatting::percent;

/// Whether this is a rank other than 0, which prints nothing and writes no file.
inline bool follows = false;

inline void print(std::string_view text) {
  if (follows) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("standard output", "cannot be written: ", std::strerror(errno));
  }
}

/// Masks control characters, which a file may have supplied.
inline std::string printable(std::string text) {
  for (char& c : text) c = static_cast<unsigned char>(c) < ' ' || c == '\x7f' ? '?' : c;
  return text;
}

inline std::string flag_of(std::string_view name) {
  std::string flag = message("--", name);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

/// The flags of `compare`, which has all that the library names.
inline std::set<std::string> known_flags;

/// The library names a setting in backquotes, where people here need its flag.
inline std::string with_flags(std::string text) {
  for (std::size_t from = text.find('`'); from != std::string::npos;
       from = text.find('`', from + 1)) {
    const std::size_t to = text.find('`', from + 1);
    if (to == std::string::npos) break;
    const std::string flag = flag_of(text.substr(from + 1, to - from - 1));
    if (known_flags.contains(flag)) text.replace(from, to - from + 1, flag);
  }
  return text;
}

/// One line for people.
template <class... Parts>
void notice(const Parts&... parts) {
  if (!follows) std::fputs((printable(with_flags(message(parts...))) + '\n').c_str(), stderr);
}

}  // namespace troupe::cli
