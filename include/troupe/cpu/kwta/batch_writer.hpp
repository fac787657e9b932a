#pragma once

#include "troupe/cpu/kwta/rows.hpp"

namespace troupe::cpu::selection {

/// Writes batches of `lanes` rows, from vectors with a lane for each row. It leaves alone the
/// first `done` rows of the batch that begins at row `start`.
class BatchWriter {
 public:
  explicit BatchWriter(const Rows& rows)
      : rows_(rows),
        flat_(lanes > 4 && rows.first.width < 48 && rows.gapless()),
        row_step_(flat_ ? (1 << fraction_bits) / static_cast<int>(rows.first.width) + 1 : 0) {}

  /// Whether it writes a batch as one run of whole vectors. That saves each short row a partial
  /// vector, given an instruction that permutes the cuts.
  bool flat() const { return flat_; }

  TROUPE_INLINE void keep_above(Index start, Index done, Ints bars) const {
    if (!flat_ || done > 0) return keep_rows_above(rows_.middle(start, lanes), done, bars);
    write_flat(start, [&](Floats values, Ints rows, Index) TROUPE_INLINE_LAMBDA {
      return simd::above(values, Floats(simd::permute(bars, rows)));
    });
  }

  TROUPE_INLINE void keep_ties_before(Index start, Index done, Ints cuts, Ints ends) const {
    if (!flat_ || done > 0) return keep_tied_rows(rows_.middle(start, lanes), done, cuts, ends);
    ends += simd::iota() * static_cast<int>(rows_.first.width);
    write_flat(start, [&](Floats values, Ints rows, Index first) TROUPE_INLINE_LAMBDA {
      return wins_with_ties(values, simd::iota() + simd::repeat(first), simd::permute(cuts, rows),
                            simd::permute(ends, rows));
    });
  }

 private:
  static constexpr int fraction_bits = 26;

  /// Keeps where `wins(values, rows, first)` is set, given the row of each lane and the position of
  /// the first in the batch.
  template <class Wins>
  TROUPE_INLINE void write_flat(Index start, const Wins& wins) const {
    const Row row = rows_[start];
    Ints rows = simd::iota() * row_step_;
    const Ints step = simd::repeat(lanes * row_step_);
    for (Index first = 0; first < lanes * row.width; first += lanes, rows += step) {
      const Floats values = simd::load(row.x + first);
      row.write(first, values, wins(values, rows >> fraction_bits, first), lanes);
    }
  }

  /// Calls `write(r, row, tail)` for each row.
  template <class Write>
  TROUPE_INLINE static void write_rows(const Rows batch, Index done, const Write& write) {
    if (batch.first.width >= lanes) {
      for (Index r = done; r < lanes; ++r) write(r, batch[r], batch[r].tail());
      return;
    }
    // A partial load would wait for the partial store to the row before it.
    Floats tails[lanes];
    for (Index r = done; r < lanes; ++r) tails[r] = batch[r].tail();
    for (Index r = done; r < lanes; ++r) write(r, batch[r], tails[r]);
  }

  [[gnu::noinline]] static void keep_rows_above(const Rows& batch, Index done, const Ints& bars) {
    write_rows(batch, done, [&](Index r, Row row, Floats tail) TROUPE_INLINE_LAMBDA {
      const auto bar = Floats(simd::repeat(bars[r]));
      keep_where(row, tail, [&](Floats values, Index) TROUPE_INLINE_LAMBDA {
        return simd::above(values, bar);
      });
    });
  }

  [[gnu::noinline]] static void keep_tied_rows(const Rows& batch, Index done, const Ints& cuts,
                                               const Ints& ends) {
    write_rows(batch, done, [&](Index r, Row row, Floats tail) TROUPE_INLINE_LAMBDA {
      selection::keep_ties_before(row, tail, cuts[r], ends[r]);
    });
  }

  const Rows& rows_;
  bool flat_;
  /// 1 / width in fixed point: the part of a row that one value is.
  int row_step_;
};

}  // namespace troupe::cpu::selection
