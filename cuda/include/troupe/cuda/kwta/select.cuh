#pragma once

// Two ways to find the winners among values that a thread holds in registers. Both return one bit
// for each of the thread's values.

#include "troupe/core/ranking.hpp"
#include "troupe/cuda/kwta/groups.cuh"

namespace troupe::cuda {

/// For a row that one thread holds: a value wins if fewer than k others beat it.
template <int most>
__device__ unsigned select_by_counting(const float* row, int width, int k) {
  int keys[most] = {};
  int beaten_by[most] = {};
#pragma unroll
  for (int i = 0; i < most; ++i) {
    if (i == width) break;
    keys[i] = rank_key(__float_as_int(row[i]));
#pragma unroll
    for (int earlier = 0; earlier < i; ++earlier) {
      if (keys[i] > keys[earlier]) {
        ++beaten_by[earlier];
      } else {
        ++beaten_by[i];
      }
    }
  }
  unsigned winners = 0;
#pragma unroll
  for (int i = 0; i < most; ++i) winners |= beaten_by[i] < k ? 1U << i : 0;
  return winners;
}

/// The positions 0 to 31 in which the bit `power` is clear: 0x55555555 for 1, 0xffff for 16.
__device__ constexpr unsigned positions_without(int power) { return ~0U / ((1U << power) + 1); }

/// Exchanges the two quarters off the diagonal in each square of 2 `half` by 2 `half` bits.
template <int half>
__device__ void swap_corners(unsigned (&words)[32]) {
#pragma unroll
  for (int i = 0; i < 32; ++i) {
    if ((i & half) != 0) continue;
    const unsigned a = words[i];
    const unsigned b = words[i + half];
    if constexpr (half >= 8) {
      words[i] = __byte_perm(a, b, half == 8 ? 0x6240 : 0x5410);
      words[i + half] = __byte_perm(a, b, half == 8 ? 0x7351 : 0x7632);
    } else {
      const unsigned change = ((a >> half) ^ b) & positions_without(half);
      words[i] = a ^ (change << half);
      words[i + half] = b ^ change;
    }
  }
}

/// Bit j of word i becomes bit i of word j.
__device__ inline void transpose_bits(unsigned (&words)[32]) {
  swap_corners<16>(words);
  swap_corners<8>(words);
  swap_corners<4>(words);
  swap_corners<2>(words);
  swap_corners<1>(words);
}

/// A radix selection in progress. The sets are this thread's; the counts are the whole group's.
template <class Group>
struct Contest {
  Group group;
  unsigned undecided;
  int contenders;
  int places;
  unsigned won = 0;

  /// Ranks the undecided values in `better` above the others. Returns whether that settles it.
  __device__ bool prefer(unsigned better) {
    better &= undecided;
    const int count = group.sum(__popc(better));
    if (count >= places) {
      undecided = better;
      contenders = count;
    } else {
      won |= better;
      undecided ^= better;
      contenders -= count;
      places -= count;
    }
    return group.all(contenders == places);
  }

  __device__ unsigned winners() const { return won | undecided; }
};

/// For a row of which each thread of a group holds 32 consecutive values. Their keys are transposed
/// so that one word has the same bit of all 32, and a round of radix selection is then a single
/// population count. Ties go on to the bits of the column, so no input takes more than 47 rounds.
template <class Group>
__device__ unsigned select_by_bits(const float* values, int width, int k) {
  unsigned planes[32];
#pragma unroll
  for (int i = 0; i < 32; ++i) planes[i] = rank_key(__float_as_int(values[i]));
  transpose_bits(planes);
  planes[31] = ~planes[31];  // The sign.

  const int held = max(width - 32 * Group::rank(), 0);
  Contest<Group> contest{{}, held < 32 ? (1U << held) - 1 : ~0U, width, k};
#pragma unroll
  for (int bit = 31; bit >= 0; --bit) {
    if (contest.prefer(planes[bit])) return contest.winners();
  }
  for (int bit = 31 - __clz(Group::size() - 1); bit >= 0; --bit) {
    if (contest.prefer((Group::rank() >> bit & 1) == 0 ? ~0U : 0)) return contest.winners();
  }
#pragma unroll
  for (int bit = 4; bit >= 0; --bit) contest.prefer(positions_without(1 << bit));
  return contest.winners();
}

}  // namespace troupe::cuda
