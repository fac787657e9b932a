#pragma once

// Guesses, from a sample of some values, a band that holds their cut.

#include <algorithm>
#include <array>
#include <cstdint>

#include "troupe/cpu/kwta/rows.hpp"

namespace troupe::cpu::selection {

/// The keys from `low` to `high`, both included. NaN is above every band.
struct Band {
  Key low;
  Key high;
};

inline constexpr Band all_numbers{-infinity_key, infinity_key};

/// Takes one value from each of `Size` equal stretches, at offsets that follow no period.
template <int Size>
TROUPE_INLINE void draw_sample(const float* values, Index count, float* sample) {
  static constexpr auto positions = [] {
    std::array<std::uint32_t, Size> all{};
    for (std::uint32_t i = 0; i < Size; ++i) all[i] = i << 16 | (i * i * 40503 & 0xffff);
    return all;
  }();
#pragma GCC unroll 8
  for (int i = 0; i < Size; ++i) {
    sample[i] = values[positions[i] * static_cast<std::uint64_t>(count) / (Size << 16)];
  }
}

/// The standard deviation of how many of `draws` values fall in a share of their distribution.
TROUPE_INLINE float deviation(float share, float draws) {
  return simd::sqrt(simd::all(draws * share * (1 - share)))[0];
}

/// A band around the cut of a sample of `size` values, whose k-th highest key is `kth(k)`. `depth`
/// is the share of all values that lies above their cut.
template <class Kth>
TROUPE_INLINE Band band_around(float depth, float deviations, float size, Band bounds,
                               const Kth& kth) {
  const float place = std::min(depth * size + 1, size);
  const float reach = deviations * deviation(depth, size) + 1.5F;
  const auto key_at = [&](float k) TROUPE_INLINE_LAMBDA {
    return std::min(kth(static_cast<Index>(k)), infinity_key);
  };
  const Key below = place + reach < size + 1 ? key_at(place + reach) : bounds.low - 1;
  const Key above = place - reach >= 1 ? key_at(place - reach) : bounds.high + 1;
  // Ties could fill a band. So it leaves out both ends, and a cut that reaches one is tried alone.
  const Key cut = key_at(place);
  return cut == below || cut == above ? Band{cut, cut} : Band{below + 1, above - 1};
}

}  // namespace troupe::cpu::selection
