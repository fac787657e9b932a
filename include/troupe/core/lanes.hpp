#pragma once

#include <cmath>
#include <cstdint>

#include "troupe/core/portable.hpp"

namespace troupe {

/// An element formula is a template on its lane type V: `float` on a GPU, a vector of floats on a
/// CPU. Both have arithmetic, comparisons and `?:`. This supplies the rest.
template <class V>
struct Lanes;

template <>
struct Lanes<float> {
  using Bits = std::uint32_t;

  TROUPE_FORMULA static float all(float value) { return value; }
  TROUPE_FORMULA static float sqrt(float value) { return ::sqrtf(value); }
  /// Exact below 2^24.
  TROUPE_FORMULA static float from_integer(Bits value) { return static_cast<float>(value); }
  TROUPE_FORMULA static float look_up(const float* table, Bits index) { return table[index]; }
};

}  // namespace troupe
