#pragma once

// Sorting networks on arrays of vectors. Each lane is a list of its own, and is sorted from highest
// to lowest by the same instructions whatever it holds.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "troupe/cpu/kwta/rows.hpp"

namespace troupe::cpu::selection {

/// How many vectors are sorted at once in registers.
inline constexpr int block = 16;

TROUPE_INLINE void order(Ints& high, Ints& low) {
  const Ints lower = simd::lower(high, low);
  high = simd::higher(high, low);
  low = lower;
}

/// The pairs of places that are put in order, one pair after another.
struct Network {
  int size = 0;
  int high[64] = {};
  int low[64] = {};

  constexpr void add(int first, int second) {
    high[size] = first;
    low[size++] = second;
  }
};

/// Batcher's odd-even merge sort of the first `count` places.
constexpr Network sorter(int count) {
  Network network;
  for (int run = 1; run < count; run *= 2) {
    for (int gap = run; gap >= 1; gap /= 2) {
      for (int i = gap % run; i + gap < count; ++i) {
        const bool same_merge = i / (2 * run) == (i + gap) / (2 * run);
        if (same_merge && (i - gap % run) / gap % 2 == 0) network.add(i, i + gap);
      }
    }
  }
  return network;
}

/// Sorts a block that is bitonic: one that falls and then rises, or the reverse.
constexpr Network bitonic_sorter() {
  Network network;
  for (int gap = block / 2; gap >= 1; gap /= 2) {
    for (int i = 0; i < block; ++i) {
      if ((i & gap) == 0) network.add(i, i + gap);
    }
  }
  return network;
}

/// Passes `Count` keys through a network. `to` may be `from`.
template <int Count, Network Steps>
TROUPE_INLINE void run_network(const Ints* from, Ints* to) {
  [&]<int... I, int... S>(std::integer_sequence<int, I...>, std::integer_sequence<int, S...>)
      TROUPE_INLINE_LAMBDA {
    Ints keys[] = {from[I]...};
    (order(keys[Steps.high[S]], keys[Steps.low[S]]), ...);
    ((to[I] = keys[I]), ...);
  }
  (std::make_integer_sequence<int, Count>{}, std::make_integer_sequence<int, Steps.size>{});
}

/// `size` is a power of two, and at least a block.
[[gnu::noinline]] inline void sort_bitonic(Ints* keys, Index size) {
  for (Index gap = size / 2; gap >= block; gap /= 2) {
    for (Ints* run = keys; run < keys + size; run += 2 * gap) {
      for (Index i = 0; i < gap; ++i) order(run[i], run[i + gap]);
    }
  }
  for (Ints* run = keys; run < keys + size; run += block) {
    run_network<block, bitonic_sorter()>(run, run);
  }
}

/// Merges the next blocks of a source into `size` sorted places: a power of two, and at least a
/// block. Places that the source cannot fill are padded.
template <class Source>
[[gnu::noinline]] void sort_run(Source& source, Ints* to, Index size) {
  if (size == block) return source.sort_next_block(to);
  const Index half = size / 2;
  sort_run(source, to, half);
  if (source.empty()) return std::fill(to + half, to + size, simd::repeat(padding_key));
  sort_run(source, to + half, half);
  for (Index i = 0; i < half; ++i) order(to[i], to[size - 1 - i]);
  sort_bitonic(to, half);
  sort_bitonic(to + half, half);
}

inline Index run_length(Index k) {
  return std::max<Index>(block, static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(k))));
}

/// The k-th highest key of each lane, and the one after it.
struct Boundary {
  Ints kth;
  Ints next;
};

/// Finds the boundary in a source of more than k keys. It sorts them a run at a time and keeps only
/// the best run's worth, so `room` holds two runs.
template <class Source>
TROUPE_INLINE Boundary find_boundary(Source source, Index k, Ints* room) {
  const Index size = run_length(k);
  Ints* best = room;
  Ints* run = room + size;
  sort_run(source, best, size);
  if (source.empty()) return {best[k - 1], best[k]};

  // Pair two sorted lists in opposite directions, and the higher of each pair are the best.
  Boundary boundary{simd::repeat(INT32_MAX), simd::repeat(padding_key)};
  const auto merge = [&](Index places) TROUPE_INLINE_LAMBDA {
    for (Index i = 0; i < places; ++i) {
      const Ints rival = run[places - 1 - i];
      boundary.next = simd::higher(boundary.next, simd::lower(best[i], rival));
      best[i] = simd::higher(best[i], rival);
    }
  };
  for (sort_run(source, run, size); !source.empty(); sort_run(source, run, size)) {
    merge(size);
    sort_bitonic(best, size);
  }
  merge(k);
  for (Index i = 0; i < k; ++i) boundary.kth = simd::lower(boundary.kth, best[i]);
  if (k < size) boundary.next = simd::higher(boundary.next, simd::higher(best[k], run[k]));
  return boundary;
}

}  // namespace troupe::cpu::selection
