#pragma once

// The register kernel under every product.

#include <algorithm>
#include <array>
#include <cstdint>

#include "troupe/core/formulas.hpp"
#include "troupe/core/view.hpp"
#include "troupe/cpu/simd.hpp"

namespace troupe::cpu {

/// A factor of a product: a matrix or its transpose. One of the steps is 1.
struct Factor {
  const float* data;
  Index row_step;
  Index col_step;

  static Factor of(ConstView view, Index member) { return {view.row(member, 0), view.stride, 1}; }
  Factor transposed() const { return {data, col_step, row_step}; }
  Factor from(Index row, Index col) const {
    return {data + row * row_step + col * col_step, row_step, col_step};
  }
};

/// c = start + a * b, for as many rows and columns as fit in registers.
struct Tile {
  Factor a;
  /// Rows of whole vectors. Lanes past `cols` may hold anything.
  const float* b;
  Index b_stride;
  /// The terms to sum: the first `terms`, or in a wide tile the ones that `list` names.
  const std::uint8_t* list;
  Index terms;
  /// Null for zeros. It is read in whole vectors.
  const float* start;
  Index start_stride;
  float* c;
  Index c_stride;
  Index rows;
  Index cols;
  bool relu;
};

/// A wide tile has two rows and skips the terms in which both are zero. With one row it could skip
/// more, but each load of b would feed a single multiply-add, and loads would set the pace.
inline constexpr int wide_rows = 2;
inline constexpr int widest_tile = simd::registers == 32 ? 8 : 6;

/// A product of at most this many vectors takes tall tiles, and skips nothing.
inline constexpr int widest_tall_tile = widest_tile / 2;

constexpr int tall_rows(Index vectors) { return vectors * 8 <= simd::registers * 3 / 4 ? 8 : 4; }

/// Every sum runs in the order of its terms, and a skipped term would have added zero. So neither
/// the tile's shape nor skipping changes a bit of the result.
template <int Rows, int Vectors, bool Listed>
void multiply_tile(const Tile& tile) {
  using simd::Floats, simd::lanes, simd::unrolled;
  Floats sum[Rows][Vectors];
  const float* a[Rows];
  unrolled<Rows>([&](int r) TROUPE_INLINE_LAMBDA {
    // Rows past the end repeat the last one, and are not stored.
    const Index row = std::min<Index>(r, tile.rows - 1);
    a[r] = tile.a.data + row * tile.a.row_step;
    const float* start = tile.start ? tile.start + row * tile.start_stride : nullptr;
    unrolled<Vectors>([&](int v) TROUPE_INLINE_LAMBDA {
      sum[r][v] = tile.start ? simd::load(start + v * lanes) : Floats{};
    });
  });

  for (Index term = 0; term < tile.terms; ++term) {
    const Index k = Listed ? tile.list[term] : term;
    const float* b = simd::opaque(tile.b + k * tile.b_stride);
    const Index column = k * tile.a.col_step;
    if constexpr (Rows < Vectors) {
      Floats factor[Rows];
      unrolled<Rows>([&](int r) TROUPE_INLINE_LAMBDA { factor[r] = simd::all(a[r][column]); });
      unrolled<Vectors>([&](int v) TROUPE_INLINE_LAMBDA {
        const Floats term_b = simd::opaque(simd::load(b + v * lanes));
        unrolled<Rows>([&](int r) TROUPE_INLINE_LAMBDA {
          sum[r][v] = simd::multiply_add(factor[r], term_b, sum[r][v]);
        });
      });
    } else {
      Floats term_b[Vectors];
      unrolled<Vectors>([&](int v) TROUPE_INLINE_LAMBDA { term_b[v] = simd::load(b + v * lanes); });
      unrolled<Rows>([&](int r) TROUPE_INLINE_LAMBDA {
        const Floats factor = simd::all(a[r][column]);
        unrolled<Vectors>([&](int v) TROUPE_INLINE_LAMBDA {
          sum[r][v] = simd::multiply_add(factor, term_b[v], sum[r][v]);
        });
      });
    }
  }

  if (tile.relu) {
    unrolled<Rows * Vectors>([&](int i) TROUPE_INLINE_LAMBDA {
      sum[i / Vectors][i % Vectors] = Rectify{}(sum[i / Vectors][i % Vectors]);
    });
  }
  const Tile out = tile;  // A copy, which the stores cannot alias.
  unrolled<Rows>([&](int r) TROUPE_INLINE_LAMBDA {
    if (r >= out.rows) return;
    float* c = out.c + r * out.c_stride;
    constexpr int last = Vectors - 1;
    unrolled<last>([&](int v) TROUPE_INLINE_LAMBDA { simd::store(c + v * lanes, sum[r][v]); });
    simd::store(c + last * lanes, sum[r][last], out.cols - last * lanes);
  });
}

using TileKernel = void (*)(const Tile&);

inline TileKernel tile_kernel(bool wide, Index vectors) {
  static constexpr auto kernels = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array<TileKernel, 2 * sizeof...(I) + 1>{
        multiply_tile<tall_rows(I + 1), I + 1, false>...,
        multiply_tile<wide_rows, widest_tall_tile, true>,
        multiply_tile<wide_rows, widest_tall_tile + I + 1, true>...};
  }
  (std::make_integer_sequence<int, widest_tall_tile>{});
  return kernels[wide ? vectors : vectors - 1];
}

}  // namespace troupe::cpu
