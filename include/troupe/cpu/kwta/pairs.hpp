#pragma once

// Where a search ends, and how it reads a sample.

#include <cstdint>

#include "troupe/cpu/kwta/rows.hpp"

namespace troupe::cpu::selection {

/// A few values, ranked by comparing all pairs.
class Ranking {
 public:
  static constexpr Index capacity = 32;

  /// Reads a whole capacity of values, and ignores those after `count`.
  [[gnu::noinline]] Ranking(const float* values, Index count) {
    Ints keys[vectors];
    Ints even[vectors] = {};
    Ints odd[vectors] = {};
    simd::unrolled<vectors>([&](int v) TROUPE_INLINE_LAMBDA {
      const Ints all = keys_of(simd::load(values + v * lanes));
      keys[v] = simd::iota() < simd::repeat(count - v * lanes) ? all : simd::repeat(padding_key);
      keys_[v] = keys[v];
    });
    const auto* rivals = reinterpret_cast<const Key*>(keys_);
    for (Index i = 0; i < capacity; i += 2) {
      simd::unrolled<vectors>([&](int v) TROUPE_INLINE_LAMBDA {
        even[v] = simd::tally(even[v], simd::above(simd::repeat(rivals[i]), keys[v]));
        odd[v] = simd::tally(odd[v], simd::above(simd::repeat(rivals[i + 1]), keys[v]));
      });
    }
    simd::unrolled<vectors>([&](int v) TROUPE_INLINE_LAMBDA { beaten_[v] = even[v] + odd[v]; });
  }

  /// The k-th highest key.
  TROUPE_INLINE Key kth(Index k) const {
    Ints lowest = simd::repeat(INT32_MAX);
    simd::unrolled<vectors>([&](int v) TROUPE_INLINE_LAMBDA {
      lowest = beaten_[v] < simd::repeat(k) ? simd::lower(lowest, keys_[v]) : lowest;
    });
    return simd::lowest(lowest);
  }

  TROUPE_INLINE Index count_above(Key key) const {
    Index count = 0;
    simd::unrolled<vectors>([&](int v) TROUPE_INLINE_LAMBDA {
      count += simd::count_lanes(simd::to_bits(simd::above(keys_[v], simd::repeat(key))));
    });
    return count;
  }

 private:
  static constexpr int vectors = capacity / lanes;

  Ints keys_[vectors];
  /// How many keys are above each.
  Ints beaten_[vectors];
};

}  // namespace troupe::cpu::selection
