#pragma once

// kWTA for wide rows: a search for each row's cut, then a pass that writes the row.

#include <algorithm>
#include <bit>
#include <cstddef>

#include "troupe/cpu/kwta/rows.hpp"
#include "troupe/cpu/kwta/search.hpp"

namespace troupe::cpu::selection {

/// The column of the first value that equals the cut and loses, or else the width.
[[gnu::noinline]] inline Index end_of_ties(const Row& row, Cut cut) {
  if (cut.winning_ties == cut.ties) return row.width;
  const Floats floor = bar_of(cut.key - 1);
  const Floats ceiling = bar_of(cut.key);
  Index winners = cut.winning_ties;
  for (Index c = 0;; c += lanes) {
    const Index left = row.width - c;
    const Floats values = left >= lanes ? simd::load(row.x + c) : simd::load(row.x + c, left);
    const simd::Flags reaching = simd::above(values, floor);
    unsigned ties =
        simd::to_bits(cut.key == nan_key ? reaching : simd::at_most(values, ceiling, reaching));
    if (simd::count_lanes(ties) > winners) {
      for (; winners > 0; --winners) ties &= ties - 1;
      return c + std::countr_zero(ties);
    }
    winners -= simd::count_lanes(ties);
  }
}

[[gnu::noinline]] inline void keep_winners(const Row& row, Key cut, Index end,
                                           const float* upcoming) {
  if (end >= row.width) return keep_from(row, cut, upcoming);
  keep_ties_before(row, row.tail(), cut, end);
}

/// Each step of a search waits for the one before it, so several rows take their steps in turn.
inline constexpr Index most_searches = 8;

/// As many of those as stay in the cache.
inline Index searches_at_once(Index width) {
  return std::clamp<Index>(8192 / width, 1, most_searches);
}

inline Index bands_scratch(Index width) {
  return searches_at_once(width) * Search::room_for(width) * Index{sizeof(float)};
}

/// Prefetches a row a slice at a time, so that memory works during steps that do not read any.
struct Lookahead {
  const float* next;
  Index left;

  TROUPE_INLINE void advance() {
    constexpr int line = 16;
    constexpr int lines = 16;
    if (left < lines * line) return;
    simd::unrolled<lines>([&](int i) TROUPE_INLINE_LAMBDA { simd::prefetch(next + i * line); });
    next += lines * line;
    left -= lines * line;
  }
};

/// Narrows the search of each row in the batch until it is finished.
inline void take_turns(const Rows& batch, Search* searches, Lookahead* ahead) {
  Index open[most_searches];
  Index count = searches[0].finished() ? 0 : batch.count;
  for (Index r = 0; r < most_searches; ++r) open[r] = r;
  while (count > 0) {
    Band bands[most_searches];
    for (Index i = 0; i < count; ++i) {
      ahead[open[i]].advance();
      bands[i] = searches[open[i]].guess();
    }
    for (Index i = 0; i < count; ++i) searches[open[i]].narrow(bands[i], batch[open[i]].y);
    Index still_open = 0;
    for (Index i = 0; i < count; ++i) {
      open[still_open] = open[i];
      still_open += searches[open[i]].finished() ? 0 : 1;
    }
    count = still_open;
  }
}

[[gnu::noinline]] inline void by_bands(const Rows& rows, Index k, std::byte* scratch) {
  const Index width = rows.first.width;
  const Index together = searches_at_once(width);
  for (Index first = 0; first < rows.count; first += together) {
    const Rows batch = rows.middle(first, std::min(together, rows.count - first));
    const auto upcoming = [&](Index r) {
      return rows[std::min(first + together + r, rows.count - 1)].x;
    };
    Search searches[most_searches];
    Lookahead ahead[most_searches];
    for (Index r = 0; r < batch.count; ++r) {
      float* room = reinterpret_cast<float*>(scratch) + r * Search::room_for(width);
      searches[r] = Search(batch[r].x, width, k, room);
      ahead[r] = {upcoming(r), width};
    }
    take_turns(batch, searches, ahead);
    Cut cuts[most_searches];
    for (Index r = 0; r < batch.count; ++r) {
      ahead[r].advance();
      cuts[r] = searches[r].finish();
    }
    for (Index r = 0; r < batch.count; ++r) {
      keep_winners(batch[r], cuts[r].key, end_of_ties(batch[r], cuts[r]), upcoming(r));
    }
  }
}

}  // namespace troupe::cpu::selection
