#pragma once

// Reads `lanes` rows, one in each lane, and sorts their columns a block at a time.

#include <algorithm>
#include <array>
#include <utility>

#include "troupe/cpu/kwta/rows.hpp"
#include "troupe/cpu/kwta/sorting.hpp"

namespace troupe::cpu::selection {

/// A cheaper stand-in for a key while sorting. It never contradicts keys, but it also orders -0
/// below +0 and NaNs among themselves. The subtraction wraps the negative NaNs round to the top. A
/// `flip` of -1 reverses the order.
TROUPE_INLINE Ints sortable(Ints bits, Key flip) {
  return Ints(simd::Bits(bits ^ (bits >> 31 & INT32_MAX)) - 0x7fffffU) ^ flip;
}

TROUPE_INLINE Floats from_sortable(Ints sorted, Key flip) {
  const auto bits = Ints(simd::Bits(sorted ^ flip) + 0x7fffffU);
  return Floats(bits ^ (bits >> 31 & INT32_MAX));
}

/// Sorts `count` columns, which is `Size` or one less, into a block, and pads it. It leaves their
/// bits in `columns`. Four columns are read at a time, so the last four may reach back.
template <int Size>
[[gnu::noinline]] void sort_columns(const float* x, Index stride, Index count, Key flip,
                                    Ints* columns, Ints* to) {
  constexpr int leading = (Size - 1) / 4 * 4;
  Ints keys[Size];
  const auto take = [&](int place, Index column, Floats values) TROUPE_INLINE_LAMBDA {
    columns[column] = Ints(values);
    keys[place] = sortable(Ints(values), flip);
  };
  simd::unrolled<leading / 4>([&](int quad) TROUPE_INLINE_LAMBDA {
    const auto four = simd::load_columns(x + 4 * quad, stride);
    simd::unrolled<4>([&](int i)
                          TROUPE_INLINE_LAMBDA { take(4 * quad + i, 4 * quad + i, four[i]); });
  });
  const auto last = simd::load_columns(x + count - 4, stride);
  simd::unrolled<Size - leading>(
      [&](int i) TROUPE_INLINE_LAMBDA { take(Size - 1 - i, count - 1 - i, last[3 - i]); });
  // An odd count took one column twice.
  if (count < Size) keys[leading] = simd::repeat(padding_key);
  run_network<Size, sorter(Size)>(keys, to);
  simd::unrolled<block - Size>(
      [&](int i) TROUPE_INLINE_LAMBDA { to[Size + i] = simd::repeat(padding_key); });
}

/// The smallest network for 1 to `block` columns.
inline auto sorter_of_columns(Index count) {
  static constexpr std::array sorters = {sort_columns<2>,  sort_columns<4>,    sort_columns<6>,
                                         sort_columns<8>,  sort_columns<10>,   sort_columns<12>,
                                         sort_columns<14>, sort_columns<block>};
  return sorters[(count - 1) / 2];
}

/// The source of sorted blocks for the batch of rows from `first` on.
struct Columns {
  const Rows& rows;
  Index first;
  bool prefetching;
  Key flip;
  Ints* columns;
  Index next = 0;

  bool empty() const { return next >= rows.first.width; }

  TROUPE_INLINE void sort_next_block(Ints* to) {
    const Index c = std::exchange(next, next + block);
    const Index count = std::min<Index>(block, rows.first.width - c);
    // A block is one cache line of each row. This batch's output is due, then the next one's input.
    const auto prefetch = [&](const float* start, Index stride) TROUPE_INLINE_LAMBDA {
      if (!prefetching || (c > 0 && count < block)) return;
      simd::unrolled<lanes>([&](int r)
                                TROUPE_INLINE_LAMBDA { simd::prefetch(start + c + r * stride); });
    };
    prefetch(rows[first].y, rows.y_stride);
    sorter_of_columns(count)(rows[first].x + c, rows.x_stride, count, flip, columns + c, to);
    prefetch(rows[std::min(first + lanes, rows.count - lanes)].x, rows.x_stride);
  }
};

}  // namespace troupe::cpu::selection
