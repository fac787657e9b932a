#pragma once

// Results go to standard output; progress, notices and errors go to standard error.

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

/// One line for people.
template <class... Parts>
void notice(const Parts&... parts) {
  if (!follows) std::fputs((printable(message(parts...)) + '\n').c_str(), stderr);
}

/// For what each seed of a comparison would say again. For one thread at a time.
inline void notice_once(const std::string& text) {
  static std::set<std::string> said;
  if (said.insert(text).second) notice(text);
}

}  // namespace troupe::cli
