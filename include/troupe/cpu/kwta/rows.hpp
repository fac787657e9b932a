#pragma once

// What the kWTA algorithms share: their operands, and the pass that writes a row once its cut, the
// key of its lowest winner, is known.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "troupe/core/ranking.hpp"
#include "troupe/cpu/simd_select.hpp"

namespace troupe::cpu::selection {

using simd::Floats;
using simd::Ints;
using simd::lanes;

/// A value's `rank_key`. Neighbouring floats have consecutive keys.
using Key = std::int32_t;

inline constexpr Key infinity_key = 0x7f800000;
inline constexpr Key nan_key = infinity_key + 1;
/// Pads a list, since nothing is below it.
inline constexpr Key padding_key = INT32_MIN;

TROUPE_INLINE Ints keys_of(Floats values) { return rank_key(Ints(values)); }

/// The bits of a float with this key.
TROUPE_INLINE std::int32_t bits_of(Key key) {
  const Key negative = key >> 31;
  return (key ^ (negative & INT32_MAX)) - negative;
}

TROUPE_INLINE float value_of(Key key) { return std::bit_cast<float>(bits_of(key)); }

/// The bar with which `simd::above` finds the values whose keys exceed `key`, in one instruction
/// and without working out their keys. That holds for every key but NaN's, and even for the key
/// below minus infinity: its bar is a NaN, which lets everything pass.
TROUPE_INLINE Floats bar_of(Key key) { return Floats(simd::repeat(bits_of(key))); }

struct Row {
  const float* x;
  float* y;
  unsigned char* mask;
  Index width;

  TROUPE_INLINE Row columns(Index first, Index count) const {
    return {x + first, y + first, mask != nullptr ? mask + first : nullptr, count};
  }

  /// The last vector. It overlaps the one before it, so in place it must be read first.
  TROUPE_INLINE Floats tail() const {
    return width < lanes ? simd::load(x, width) : simd::load(x + width - lanes);
  }

  TROUPE_INLINE void write(Index first, Floats values, simd::Flags wins, Index count) const {
    simd::store_kept(y + first, values, wins, count);
    if (mask != nullptr) simd::store_flags(mask + first, wins, count);
  }
};

/// Evenly spaced rows. Without a mask its stride is 0.
struct Rows {
  Row first;
  Index count;
  Index x_stride;
  Index y_stride;
  Index mask_stride;

  TROUPE_INLINE Row operator[](Index r) const {
    return {first.x + r * x_stride, first.y + r * y_stride, first.mask + r * mask_stride,
            first.width};
  }

  TROUPE_INLINE Rows middle(Index start, Index size) const {
    return {(*this)[start], size, x_stride, y_stride, mask_stride};
  }

  /// Whether each row ends where the next begins, so that one vector can hold several.
  bool gapless() const {
    return x_stride == first.width && y_stride == first.width &&
           (first.mask == nullptr || mask_stride == first.width);
  }
};

/// Keeps the values for which `wins(values, c)` is set, where c is the vector's first column.
template <class Wins>
TROUPE_INLINE void keep_where(Row row, Floats tail, const Wins& wins) {
  const auto write = [&](Index c, Floats values, Index count)
                         TROUPE_INLINE_LAMBDA { row.write(c, values, wins(values, c), count); };
  if (row.width < lanes) return write(0, tail, row.width);
  const Index last = row.width - lanes;
  for (Index c = 0; c < last; c += lanes) write(c, simd::load(row.x + c), lanes);
  write(last, tail, lanes);
}

/// Keeps the values that reach the cut, and meanwhile prefetches as many `upcoming` ones.
[[gnu::noinline]] inline void keep_from(const Row& row, Key cut, const float* upcoming) {
  const Floats bar = bar_of(cut - 1);
  keep_where(row, row.tail(), [&](Floats values, Index c) TROUPE_INLINE_LAMBDA {
    simd::prefetch(upcoming + c);
    return simd::above(values, bar);
  });
}

/// Where a value is above its cut, or equals it at a position before `ends`.
TROUPE_INLINE simd::Flags wins_with_ties(Floats values, Ints positions, Ints cuts, Ints ends) {
  return simd::above(simd::tally(keys_of(values), simd::above(ends, positions)), cuts);
}

/// Keeps what is above the cut, and what equals it in the columns before `end`.
TROUPE_INLINE void keep_ties_before(Row row, Floats tail, Key cut, Index end) {
  const Ints ends = simd::repeat(end) - simd::iota();
  keep_where(row, tail, [&](Floats values, Index c) TROUPE_INLINE_LAMBDA {
    return wins_with_ties(values, simd::repeat(c), simd::repeat(cut), ends);
  });
}

}  // namespace troupe::cpu::selection
