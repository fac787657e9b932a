#pragma once

// kWTA for narrow rows: with one row in each lane, a sorting network finds all their cuts at once.

#include <algorithm>
#include <cstddef>

#include "troupe/cpu/kwta/batch_writer.hpp"
#include "troupe/cpu/kwta/columns.hpp"
#include "troupe/cpu/kwta/rows.hpp"
#include "troupe/cpu/kwta/sorting.hpp"

namespace troupe::cpu::selection {

/// In each lane, the column after the last value that equals the cut and wins. It turns the
/// columns' bits into keys.
TROUPE_INLINE Ints ends_of_ties(Ints* columns, Index width, Ints cuts, Index k) {
  Ints winners{};
  for (Index c = 0; c < width; ++c) {
    columns[c] = rank_key(columns[c]);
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
  const Index place = std::min(k, width - k);

  // The processor foresees a walk through short rows without gaps, but not one across other rows.
  const bool prefetching = !writer.flat() || width > 32;
  const bool one_step = width <= block && !prefetching;
  const auto sort_all = sorter_of_columns(std::min<Index>(width, block));

  for (Index done = 0; done < rows.count; done += lanes) {
    // The last batch may overlap the one before it, whose rows it reads but does not write.
    const Index first = std::min(done, rows.count - lanes);
    if (one_step) sort_all(rows[first].x, width, width, flip, columns, room);
    const Boundary boundary =
        one_step ? Boundary{room[place - 1], room[place]}
                 : find_boundary(Columns{rows, first, prefetching, flip, columns}, place, room);
    const Floats last_winners = from_sortable(flip == 0 ? boundary.kth : boundary.next, flip);
    const Floats first_losers = from_sortable(flip == 0 ? boundary.next : boundary.kth, flip);

    // Nothing is above a loser that is NaN, whatever the first comparison says.
    const simd::Flags untied =
        simd::at_most(first_losers, bar_of(infinity_key), simd::above(last_winners, first_losers));
    if (simd::to_bits(untied) == (1U << lanes) - 1) {
      writer.keep_above(first, done - first, Ints(first_losers));
    } else {
      const Ints cuts = keys_of(last_winners);
      writer.keep_ties_before(first, done - first, cuts, ends_of_ties(columns, width, cuts, k));
    }
  }
}

}  // namespace troupe::cpu::selection
