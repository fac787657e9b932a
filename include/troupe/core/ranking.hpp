#pragma once

#include <algorithm>
#include <string_view>

#include "troupe/core/error.hpp"
#include "troupe/core/portable.hpp"

namespace troupe {

/// Maps the bits of a float, as a signed integer or a vector of them, to an integer that orders as
/// kWTA ranks: by value, with -0 equal to +0 and every NaN equal and highest.
template <class Integers>
TROUPE_FORMULA Integers rank_key(Integers bits) {
  const Integers nan = Integers{} + 0x7f800001;
  const Integers magnitude = bits & 0x7fffffff;
  return magnitude >= nan ? nan : (bits < 0 ? -magnitude : magnitude);
}

/// Where the largest of some values is. A tie goes to the first.
TROUPE_FORMULA Index first_largest(const float* values, Index count) {
  Index first = 0;
  for (Index i = 1; i < count; ++i) first = values[first] < values[i] ? i : first;
  return first;
}

/// How many of `width` values a fraction keeps: max(1, floor(keep * width)).
inline Index winners(double keep, Index width) {
  // Neither 0.29 nor 0.29f times 100 reaches 29, so allow for a float's rounding of the fraction.
  return std::max<Index>(1, static_cast<Index>(keep * static_cast<double>(width) * (1 + 0x1p-24)));
}

inline void expect_winners(std::string_view operation, Index k, Index width) {
  if (k < 1 || k > width) fail(operation, "k is ", k, "; expected 1 to the width, ", width);
}

}  // namespace troupe
