#pragma once

// `std::from_chars` for any number. libc++ before 20 reads only integers, and fast_float the rest.

#include <charconv>
#include <string_view>

#if !defined(__cpp_lib_to_chars) && __has_include(<fast_float/fast_float.h>)
#include <fast_float/fast_float.h>
#define TROUPE_FAST_FLOAT
#elif !defined(__cpp_lib_to_chars)
namespace troupe {
// Only a program that does read such numbers needs the library.
[[gnu::error("with this standard library, troupe needs fast_float to read numbers")]] bool
read_without_fast_float();
}  // namespace troupe
#endif

namespace troupe {

/// Whether all of `text` is a number in the range of `value`, whatever the locale.
template <class Number>
bool read_number(std::string_view text, Number& value) {
  const char* end = text.data() + text.size();
  const auto whole = [&](auto read) { return read.ec == std::errc{} && read.ptr == end; };
  if constexpr (requires { std::from_chars(end, end, value); }) {
    return whole(std::from_chars(text.data(), end, value));
  } else {
#ifdef TROUPE_FAST_FLOAT
    return whole(fast_float::from_chars(text.data(), end, value));
#elif !defined(__cpp_lib_to_chars)
    return read_without_fast_float();
#endif
  }
}

}  // namespace troupe
