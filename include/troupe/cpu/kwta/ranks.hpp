#pragma once

// kWTA for rows that fit in a vector: every value counts the values of its row that beat it.

#include <algorithm>

#include "troupe/cpu/kwta/rows.hpp"

namespace troupe::cpu::selection {

[[gnu::noinline]] inline void by_ranks(const Rows rows, Index k) {
  const auto width = static_cast<int>(rows.first.width);
  const Index together = rows.gapless() ? int{lanes} / width : 1;

  // Each lane meets the rest of its row in turn, and loses ties to the lanes before it.
  const Ints row_end = ((simd::iota() * (256 / width + 1) >> 8) + 1) * width;
  Ints rivals[lanes];
  Ints handicaps[lanes];
  for (int turn = 1; turn < width; ++turn) {
    const Ints ahead = simd::iota() + turn;
    handicaps[turn] = ahead >= row_end;
    rivals[turn] = ahead - (handicaps[turn] & width);
  }

  // Without gaps whole vectors are written, and the next one corrects the lanes that overhang.
  const bool whole = rows.gapless();
  const auto size = [&](Index left) { return whole ? std::min(lanes, left * width) : width; };
  Floats next = simd::load(rows.first.x, size(rows.count));
  for (Index r = 0; r < rows.count; r += together) {
    const Floats values = next;
    const Index left = rows.count - r;
    if (left > together) next = simd::load(rows[r + together].x, size(left - together));
    const Ints keys = keys_of(values);
    Ints rank{};
    for (int turn = 1; turn < width; ++turn) {
      const Ints rival = simd::permute(keys, rivals[turn]);
      rank = simd::tally(rank, simd::above(rival, keys + handicaps[turn]));
    }
    rows[r].write(0, values, simd::above(simd::repeat(k), rank), size(left));
  }
}

}  // namespace troupe::cpu::selection
