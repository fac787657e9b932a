#pragma once

#include <cmath>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "troupe/core/portable.hpp"

namespace troupe {

/// What the library throws. The message names the operation, the bad value and what was expected.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What `message` writes to. Making a stream takes much code, which is so compiled only once.
class MessageText {
 public:
  [[gnu::cold, gnu::noinline]] MessageText() { text_.imbue(std::locale::classic()); }
  [[gnu::cold, gnu::noinline]] ~MessageText() = default;
  MessageText(const MessageText&) = delete;
  MessageText& operator=(const MessageText&) = delete;

  std::ostream& stream() { return text_; }
  [[gnu::cold, gnu::noinline]] std::string str() const { return text_.str(); }

 private:
  std::ostringstream text_;
};

template <class... Parts>
[[gnu::cold]] std::string message(const Parts&... parts) {
  MessageText text;
  (text.stream() << ... << parts);
  return text.str();
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view operation, Parts... parts) {
  throw Error(message(operation, ": ", parts...));
}

/// Throws "operation: name is value; expected ..." unless the value is `valid`.
template <class Value>
void expect(bool valid, std::string_view operation, const char* name, Value value,
            const char* expected) {
  if (!valid) fail(operation, name, " is ", value, "; expected ", expected);
}

/// Widths, counts and batches stop here, so that no product of two of them overflows.
inline constexpr Index largest_size = Index{1} << 30;

inline void expect_size(std::string_view operation, const char* name, Index size) {
  expect(size >= 1 && size <= largest_size, operation, name, size, "1 to 2^30");
}

inline void expect_positive(std::string_view operation, const char* name, double value) {
  expect(value > 0 && std::isfinite(value), operation, name, value, "a finite number above 0");
}

inline void expect_not_negative(std::string_view operation, const char* name, double value) {
  expect(value >= 0 && std::isfinite(value), operation, name, value, "a finite number from 0 up");
}

inline void expect_fraction(std::string_view operation, const char* name, double value) {
  expect(value > 0 && value <= 1, operation, name, value, "a fraction above 0 and at most 1");
}

inline void expect_below_one(std::string_view operation, const char* name, double value) {
  expect(value >= 0 && value < 1, operation, name, value, "at least 0 and below 1");
}

}  // namespace troupe
