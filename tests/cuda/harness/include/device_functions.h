#pragma once

// What nvcc gives device code without an include, as far as sm_75 has it.

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>

#include "harness.hpp"

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// Only an `extern` declaration can be weak. Any other `__shared__` variable, which the harness
// could neither measure nor poison, fails to compile: use troupe::cuda::shared_memory.
#define __shared__ __attribute__((weak))

struct dim3 {
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : x(width), y(height), z(depth) {}
  unsigned x, y, z;
};

inline dim3 threadIdx, blockIdx, blockDim, gridDim;

/// Aligned as on a GPU, where a misaligned access faults. Here UBSan reports it.
struct alignas(16) float4 {
  float x, y, z, w;
};

namespace troupe::harness {

/// The `value` of lane `source`. One that does not take part gives poison.
template <class T>
T shuffle(unsigned mask, T value, unsigned source, int line) {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= sizeof(std::uint64_t));
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  const LaneValues& values = meet_warp(mask, bits, line);
  bits = (mask >> source & 1U) != 0 ? values[source] : ~std::uint64_t{0};
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

}  // namespace troupe::harness

inline void __syncthreads(int line = __builtin_LINE()) { troupe::harness::meet_block(line); }

inline void __syncwarp(unsigned mask = ~0U, int line = __builtin_LINE()) {
  troupe::harness::meet_warp(mask, 0, line);
}

inline int __all_sync(unsigned mask, int vote, int line = __builtin_LINE()) {
  const auto& votes = troupe::harness::meet_warp(mask, vote != 0 ? 1 : 0, line);
  for (unsigned i = 0; i < votes.size(); ++i) {
    if ((mask >> i & 1U) != 0 && votes[i] == 0) return 0;
  }
  return 1;
}

// A shuffle works within segments of `width` lanes. A lane whose source lies outside keeps its own.

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = 32, int line = __builtin_LINE()) {
  const unsigned first = troupe::harness::lane() & -width;
  return troupe::harness::shuffle(mask, value, first + (source & (width - 1)), line);
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned by, int width = 32, int line = __builtin_LINE()) {
  const unsigned lane = troupe::harness::lane();
  return troupe::harness::shuffle(mask, value, lane % width >= by ? lane - by : lane, line);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32, int line = __builtin_LINE()) {
  const unsigned lane = troupe::harness::lane();
  const unsigned source = lane ^ flip;
  // Unlike the others, this one may read an earlier segment.
  return troupe::harness::shuffle(mask, value, source <= (lane | (width - 1)) ? source : lane,
                                  line);
}

/// One fiber runs at a time, so plain arithmetic is atomic.
template <class T>
T atomicAdd(T* address, std::type_identity_t<T> value) {
  return std::exchange(*address, *address + value);
}

// Hints for the cache.

template <class T>
void __stcs(T* address, std::type_identity_t<T> value) {
  *address = value;
}

template <class T>
void __stwb(T* address, std::type_identity_t<T> value) {
  *address = value;
}

template <class T>
T __ldcs(const T* address) {
  return *address;
}

template <class T>
requires std::is_integral_v<T> T min(T a, T b) { return std::min(a, b); }

template <class T>
requires std::is_integral_v<T> T max(T a, T b) { return std::max(a, b); }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const std::uint64_t bytes = std::uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    result |= static_cast<unsigned>(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  }
  return result;
}

inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __clz(int bits) { return std::countl_zero(static_cast<unsigned>(bits)); }
inline unsigned __float_as_uint(float value) { return std::bit_cast<unsigned>(value); }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
inline int __float_as_int(float value) { return std::bit_cast<int>(value); }

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
