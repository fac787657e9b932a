#pragma once

// One thread's part of a product, cut into blocks that fit the first-level cache.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "troupe/cpu/product/packing.hpp"
#include "troupe/cpu/product/zeros.hpp"

namespace troupe::cpu {

/// start + a * b, then a ReLU if `relu`.
struct Product {
  Factor a;
  Factor b;
  Index rows;
  Index terms;
  Index cols;
  /// Null for zeros.
  const float* start = nullptr;
  Index start_stride = 0;
  bool relu = false;

  Product transposed() const { return {b.transposed(), a.transposed(), cols, terms, rows}; }
};

/// A product is cut into bands of rows and strips of columns, and their sums into blocks of terms.
inline constexpr Index band_rows = 256;
inline constexpr Index strip_cols = widest_tile * simd::lanes;
/// A block of b is read again for each tile, so it must stay in the first-level cache.
inline constexpr Index block_floats = 8192;

/// One thread's products, in its scratch memory.
class Multiplier {
 public:
  /// For first factors of at most this size.
  static Index scratch_bytes(Index rows, Index terms) {
    return Index{sizeof(Scratch)} + Zeros::bytes(rows, terms);
  }

  explicit Multiplier(std::byte* scratch)
      : scratch_(*reinterpret_cast<Scratch*>(scratch)), zeros_(scratch + sizeof(Scratch)) {}

  /// `sink.place(row, col)` says where `sink.rows` rows of a strip go, `sink.stride` apart, and
  /// `sink.finish(row, rows, col, cols)` is told when they are there.
  template <class Sink>
  void operator()(const Product& product, const Sink& sink) {
    const Index vectors = divide_up(product.cols, simd::lanes);
    const Index strips = divide_up(vectors, widest_tile);
    const Tile tile = takes_tall_tiles(product.cols)
                          ? Tile::tall
                          : zeros_.find(product.a, product.rows, product.terms);
    // Strips of nearly equal width, since a narrow last one would be slow.
    for (Index strip = 1, col = 0; strip <= strips; ++strip) {
      const Index end = std::min(product.cols, vectors * strip / strips * simd::lanes);
      for (Index row = 0; row < product.rows; row += band_rows) {
        multiply({row, std::min(band_rows, product.rows - row), col, end - col}, product, tile,
                 sink);
      }
      col = end;
    }
  }

 private:
  struct Scratch {
    /// A block of b, where it cannot be read in place.
    alignas(64) float packed[block_floats];
    /// Sums between one block and the next, far from what other threads write.
    alignas(64) float partial[band_rows][strip_cols];
  };

  struct Area {
    Index row, rows, col, cols;
  };

  /// How many terms to sum before going on to the next tile.
  static Index block_length(Area area, const Product& product, Tile tile) {
    // A single tile reads b once, and in place.
    if (area.rows <= 2 && product.b.col_step == 1) return product.terms;
    const Index most = block_floats / round_up(area.cols, simd::lanes);
    if (tile != Tile::tall) return most / mask_terms * mask_terms;
    return divide_up(product.terms, divide_up(product.terms, most));
  }

  template <class Sink>
  void multiply(Area area, const Product& product, Tile tile, const Sink& sink) {
    const BlockKernel kernel = block_kernel(tile, divide_up(area.cols, simd::lanes));
    const Index length = block_length(area, product, tile);
    for (Index k = 0; k < product.terms; k += length) {
      const Index terms = std::min(length, product.terms - k);
      const bool last = k + terms == product.terms;
      const Factor b =
          pack(product.b.from(k, area.col), terms, area.cols, area.rows, scratch_.packed);
      const Index step = last ? sink.rows : band_rows;
      for (Index done = 0; done < area.rows; done += step) {
        const Index row = area.row + done;
        Block block{.a = product.a.from(row, k),
                    .masks = tile == Tile::tall ? nullptr : zeros_.masks(row, k),
                    .mask_stride = zeros_.stride(),
                    .b = b,
                    .start = scratch_.partial[done],
                    .start_stride = strip_cols,
                    .c = last ? sink.place(row, area.col) : scratch_.partial[done],
                    .c_stride = last ? sink.stride : strip_cols,
                    .rows = std::min(step, area.rows - done),
                    .terms = terms,
                    .cols = last ? area.cols : round_up(area.cols, simd::lanes),
                    .relu = last && product.relu};
        if (k == 0) {
          block.start =
              product.start ? product.start + row * product.start_stride + area.col : nullptr;
          block.start_stride = product.start_stride;
        }
        kernel(block);
        if (last) sink.finish(row, block.rows, area.col, area.cols);
      }
    }
  }

  Scratch& scratch_;
  Zeros zeros_;
};

/// The sink that writes a product where it belongs.
struct Store {
  static constexpr Index rows = band_rows;

  float* c;
  Index stride;

  float* place(Index row, Index col) const { return c + row * stride + col; }
  static void finish(Index, Index, Index, Index) {}
};

}  // namespace troupe::cpu
