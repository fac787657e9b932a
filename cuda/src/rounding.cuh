#pragma once

#include <cstdint>

#include "rounding.hpp"
#include "troupe/cuda/elementwise.cuh"

namespace troupe::cuda {

/// The nearest bfloat16, and of two the even one. A NaN stays one.
__device__ inline float rounded(float value) {
  const unsigned bits = __float_as_uint(value);
  const unsigned raised = bits + 0x7fffU + (bits >> 16 & 1U);
  return __uint_as_float((bits & 0x7fffffffU) > 0x7f800000U ? 0x7fc00000U : raised & 0xffff0000U);
}

template <int count>
__device__ Pack<count> rounded(const Pack<count>& values) {
  return Pack<count>::of([&](int i) { return rounded(values.lane[i]); });
}

template <int count>
struct alignas(count * sizeof(std::uint16_t)) Halves {
  std::uint16_t lane[count];
};

/// Stores neighbours from column `c` on.
template <int count>
__device__ void store_as(Format format, Pack<count> values, View to, Index m, Index r, Index c) {
  const Index place = m * to.member_stride + r * to.stride + c;
  if (format != Format::float32) values = rounded(values);
  if (format != Format::bfloat16) return values.store(to.data + place);
  Halves<count> halves;
#pragma unroll
  for (int i = 0; i < count; ++i) {
    halves.lane[i] = static_cast<std::uint16_t>(__float_as_uint(values.lane[i]) >> 16);
  }
  *reinterpret_cast<Halves<count>*>(reinterpret_cast<std::uint16_t*>(to.data) + place) = halves;
}

}  // namespace troupe::cuda
