#pragma once

// Part of a product's first factor, made ready for tiles.

#include <algorithm>

#include "troupe/cpu/product/zeros.hpp"

namespace troupe::cpu {

/// A piece has at most so many rows, and about so many floats. Finding its zeros brings it into the
/// second-level cache.
inline constexpr Index piece_rows = 256;
inline constexpr Index piece_floats = 81'920;

/// The terms of pieces of about equal length, in whole masks of pairs.
inline Index piece_terms(Index rows, Index terms) {
  const Index floats = round_up(std::min(rows, piece_rows), 16) * terms;
  if (floats <= piece_floats * 9 / 8) return terms;
  return round_up(divide_up(terms, divide_up(floats, piece_floats)), 2 * mask_terms);
}

class Piece {
 public:
  /// The most that one takes.
  using Masks = TermMask[3 * piece_floats / mask_terms];
  using Narrowed = float[2 * piece_floats];

  struct Source {
    Factor a;
    Index rows, terms;
    /// Of the product.
    Index vectors;

    bool operator==(const Source&) const = default;
  };

  /// Does nothing if it holds that already: a product's panels share their first factor.
  TROUPE_INLINE void take(Source source, Form form, TermMask* masks, float* narrowed) {
    source.vectors = std::min<Index>(source.vectors, widest_tall_tile + 1);
    if (source == source_) return;
    source_ = source;
    const auto [given, rows, terms, vectors] = source;
    a = form == Form::floats ? given : narrow(given, rows, terms, form, narrowed);
    values = values_for(terms, form);
    const bool skips = vectors > widest_tall_tile ||
                       (vectors == widest_tall_tile && mostly_zeros(a, rows, values));
    zeros = Zeros(masks);
    tile = skips ? zeros.find(a, rows, values, form) : Tile::tall;
  }

  Index rows() const { return source_.rows; }

  /// In the form that tiles take, with so many `values` in a row.
  Factor a{};
  Index values = 0;
  Tile tile = Tile::tall;
  Zeros zeros{nullptr};

 private:
  Source source_{};
};

}  // namespace troupe::cpu
