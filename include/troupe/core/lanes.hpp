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
  /// Keeps a product out of a fused multiply-add, which only some optimisation levels would make.
  TROUPE_FORMULA static float rounded(float value) { return value; }
  TROUPE_FORMULA static float sqrt(float value) { return ::sqrtf(value); }
  TROUPE_FORMULA static float floor(float value) { return ::floorf(value); }
  TROUPE_FORMULA static float exp(float value) { return ::expf(value); }
  TROUPE_FORMULA static float log(float value) { return ::logf(value); }
  TROUPE_FORMULA static float tanh(float value) { return ::tanhf(value); }
  TROUPE_FORMULA static float erf(float value) { return ::erff(value); }
  TROUPE_FORMULA static float sin(float value) { return ::sinf(value); }
  TROUPE_FORMULA static float cos(float value) { return ::cosf(value); }
  /// Exact below 2^24.
  TROUPE_FORMULA static float from_integer(Bits value) { return static_cast<float>(value); }
  TROUPE_FORMULA static float look_up(const float* table, Bits index) { return table[index]; }
};

}  // namespace troupe
