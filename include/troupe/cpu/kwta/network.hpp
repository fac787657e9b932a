#pragma once

// kWTA for narrow rows: with one row in each lane, a sorting network finds all their cuts at once.

#include <algorithm>
#include <cstddef>
#include <utility>

#include "troupe/cpu/kwta/batch_writer.hpp"
#include "troupe/cpu/kwta/rows.hpp"
#include "troupe/cpu/kwta/sorting.hpp"

namespace troupe::cpu::selection {

/// A cheaper stand-in for a key while sorting. It never contradicts keys, but it also orders -0
/// below +0 and NaNs among themselves. The subtraction wraps the negative NaNs round to the top.
TROUPE_INLINE Ints sortable(Ints bits) {
  return Ints(simd::Bits(bits ^ (bits >> 31 & INT32_MAX)) - 0x7fffffU);
}

TROUPE_INLINE Ints from_sortable(Ints sorted) {
  const auto bits = Ints(simd::Bits(sorted) + 0x7fffffU);
  return bits ^ (bits >> 31 & INT32_MAX);
}

/// Reads a batch of `lanes` rows as sorted blocks, and leaves its columns in `sortables`, each
/// XORed with `flip`.
struct Columns {
  const Rows& batch;
  /// The input of the batch after it, if that is worth prefetching.
  const float* upcoming;
  Ints* sortables;
  Key flip;
  Index next = 0;

  bool empty() const { return next >= batch.first.width; }

  [[gnu::noinline]] void sort_next_block(Ints* to) {
    // Copies, which the compiler need not read again after each store.
    const Rows rows = batch;
    Ints* const columns = sortables;
    const Key flips = flip;
    const Index first = std::exchange(next, next + block);
    const Index count = std::min<Index>(block, rows.first.width - first);

    // A block is one cache line of each row.
    const auto prefetch = [&](const float* start, Index stride) TROUPE_INLINE_LAMBDA {
      if (upcoming == nullptr || (first > 0 && count < block)) return;
      simd::unrolled<lanes>(
          [&](int r) TROUPE_INLINE_LAMBDA { simd::prefetch(start + first + r * stride); });
    };
    prefetch(rows.first.y, rows.y_stride);
    for (Index c = first; c < first + count; c += 4) {
      const Index start = std::min(c, rows.first.width - 4);
      const auto four = simd::load_columns(rows.first.x + start, rows.x_stride);
      simd::unrolled<4>([&](int i) TROUPE_INLINE_LAMBDA {
        columns[start + i] = sortable(Ints(four[i])) ^ flips;
      });
    }
    prefetch(upcoming, rows.x_stride);
    sort_block(columns + first, count, to);
  }
};

/// In each lane, the column after the last value that equals the cut and wins. It turns the
/// columns into keys.
TROUPE_INLINE Ints ends_of_ties(Ints* columns, Index width, Key flip, Ints cuts, Index k) {
  Ints winners{};
  for (Index c = 0; c < width; ++c) {
    columns[c] = rank_key(from_sortable(columns[c] ^ flip));
    winners = simd::tally(winners, simd::above(columns[c], cuts));
  }
  Ints ends{};
  for (Index c = 0; c < width; ++c) {
    ends = simd::tally(ends, simd::above(simd::repeat(k), winners));
    winners -= columns[c] == cuts;
  }
  return ends;
}

inline Index network_scratch(Index width) {
  return (round_up(width, block) + 2 * run_length(width / 2)) * Index{sizeof(Ints)};
}

/// Needs at least `lanes` rows, at least four columns, and a k below the width.
[[gnu::noinline]] inline void by_network(const Rows rows, Index k, std::byte* scratch) {
  const Index width = rows.first.width;
  Ints* columns = reinterpret_cast<Ints*>(scratch);
  Ints* room = columns + round_up(width, block);
  const BatchWriter writer(rows);

  // Where most values win, flipping the order finds the losers instead, which is quicker.
  const Key flip = 2 * k > width ? -1 : 0;
  std::fill(columns + width, room, simd::repeat(padding_key));

  for (Index done = 0; done < rows.count; done += lanes) {
    // The last batch may overlap the one before it, whose rows it reads but does not write.
    const Index first = std::min(done, rows.count - lanes);
    const Rows batch = rows.middle(first, lanes);
    // The processor foresees a walk through short rows without gaps, but not one across long ones.
    const float* upcoming =
        writer.flat() ? nullptr : rows[std::min(first + lanes, rows.count - lanes)].x;
    const Boundary boundary =
        find_boundary(Columns{batch, upcoming, columns, flip}, std::min(k, width - k), room);
    const Ints cuts = rank_key(from_sortable(flip == 0 ? boundary.kth : ~boundary.next));
    const Ints best_losers = rank_key(from_sortable(flip == 0 ? boundary.next : ~boundary.kth));

    if (simd::to_bits(simd::above(cuts, best_losers)) == (1U << lanes) - 1) {
      writer.keep_from(batch, done - first, cuts);
    } else {
      writer.keep_ties_before(batch, done - first, cuts,
                              ends_of_ties(columns, width, flip, cuts, k));
    }
  }
}

}  // namespace troupe::cpu::selection
