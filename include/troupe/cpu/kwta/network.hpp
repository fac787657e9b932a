#pragma once

// kWTA for narrow rows: with one row in each lane, a sorting network finds all their cuts at once.

#include <algorithm>
#include <cstddef>
#include <utility>

#include "troupe/cpu/kwta/rows.hpp"
#include "troupe/cpu/kwta/sorting.hpp"

namespace troupe::cpu::selection {

/// Reads a batch of `lanes` rows as sorted blocks of keys, and leaves its columns in `keys`.
struct Columns {
  const Rows& batch;
  /// The input of the batch after it.
  const float* upcoming;
  Ints* keys;
  Key flip;
  Index next = 0;

  bool empty() const { return next >= batch.first.width; }

  [[gnu::noinline]] void sort_next_block(Ints* to) {
    // Copies, which the compiler need not read again after each store.
    const Rows rows = batch;
    Ints* const columns = keys;
    const Index first = std::exchange(next, next + block);
    const Index count = std::min<Index>(block, rows.first.width - first);

    // The processor does not foresee a walk across so many rows. A block is one cache line of each.
    const auto prefetch = [&](const float* start, Index stride) TROUPE_INLINE_LAMBDA {
      if (first > 0 && count < block) return;
      simd::unrolled<lanes>([&](int r)
                                TROUPE_INLINE_LAMBDA { simd::prefetch(start + r * stride); });
    };
    prefetch(rows.first.y + first, rows.y_stride);
    for (Index c = first; c < first + count; c += 4) {
      const Index start = std::min(c, rows.first.width - 4);
      const auto four = simd::load_columns(rows.first.x + start, rows.x_stride);
      simd::unrolled<4>([&](int i) TROUPE_INLINE_LAMBDA { columns[start + i] = keys_of(four[i]); });
    }
    prefetch(upcoming + first, rows.x_stride);
    sort_block(columns + first, count, flip, to);
  }
};

/// In each lane, the column after the last value that equals the cut and wins.
TROUPE_INLINE Ints ends_of_ties(const Ints* columns, Index width, Ints cuts, Index k) {
  Ints winners{};
  for (Index c = 0; c < width; ++c) winners = simd::tally(winners, simd::above(columns[c], cuts));
  Ints ends{};
  for (Index c = 0; c < width; ++c) {
    ends = simd::tally(ends, simd::above(simd::repeat(k), winners));
    winners -= columns[c] == cuts;
  }
  return ends;
}

/// Calls `write(r, row, tail)` for the rows of a batch from `first` on.
template <class Write>
TROUPE_INLINE void write_batch(const Rows batch, Index first, const Write& write) {
  if (batch.first.width >= lanes) {
    for (Index r = first; r < lanes; ++r) write(r, batch[r], batch[r].tail());
    return;
  }
  // A partial load would wait for the partial store to the row before it.
  Floats tails[lanes];
  for (Index r = first; r < lanes; ++r) tails[r] = batch[r].tail();
  for (Index r = first; r < lanes; ++r) write(r, batch[r], tails[r]);
}

[[gnu::noinline]] inline void write_untied(const Rows& batch, Index first, const Floats& bars) {
  write_batch(batch, first, [&](Index r, Row row, Floats tail) TROUPE_INLINE_LAMBDA {
    const Floats bar = simd::all(bars[r]);
    keep_where(row, tail,
               [&](Floats values, Index) TROUPE_INLINE_LAMBDA { return simd::above(values, bar); });
  });
}

[[gnu::noinline]] inline void write_tied(const Rows& batch, Index first, const Ints& cuts,
                                         const Ints& ends) {
  write_batch(batch, first, [&](Index r, Row row, Floats tail) TROUPE_INLINE_LAMBDA {
    keep_ties_before(row, tail, cuts[r], ends[r]);
  });
}

inline Index network_scratch(Index width) {
  return (round_up(width, block) + 2 * run_length(width / 2)) * Index{sizeof(Ints)};
}

/// Needs at least `lanes` rows, at least four columns, and a k below the width.
[[gnu::noinline]] inline void by_network(const Rows rows, Index k, std::byte* scratch) {
  const Index width = rows.first.width;
  Ints* columns = reinterpret_cast<Ints*>(scratch);
  Ints* room = columns + round_up(width, block);

  // Where most values win, flipping the keys' bits finds the losers instead, which is quicker.
  const Key flip = 2 * k > width ? -1 : 0;
  std::fill(columns + width, room, simd::repeat(padding_key ^ flip));

  for (Index done = 0; done < rows.count; done += lanes) {
    // The last batch may overlap the one before it, whose rows it reads but does not write.
    const Index first = std::min(done, rows.count - lanes);
    const Rows batch = rows.middle(first, lanes);
    const float* upcoming = rows[std::min(first + lanes, rows.count - lanes)].x;
    const Boundary boundary =
        find_boundary(Columns{batch, upcoming, columns, flip}, std::min(k, width - k), room);
    const Ints cuts = flip == 0 ? boundary.kth : ~boundary.next;

    if (simd::to_bits(simd::above(boundary.kth, boundary.next)) == (1U << lanes) - 1) {
      write_untied(batch, done - first, Floats(bits_of(cuts - 1)));
    } else {
      write_tied(batch, done - first, cuts, ends_of_ties(columns, width, cuts, k));
    }
  }
}

}  // namespace troupe::cpu::selection
