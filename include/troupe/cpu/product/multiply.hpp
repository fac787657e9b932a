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
inline constexpr Index strip_cols = usual_tile * simd::lanes;
inline constexpr Index widest_strip = widest_tile * simd::lanes;
/// A block of b is read again for each tile, so it must stay in the first-level cache.
inline constexpr Index block_floats = 8192;

inline void write_block(Block block, Tile tile, float* c, Index stride) {
  block.c = c, block.c_stride = stride;
  block_kernel<WriteSum>(tile, divide_up(block.cols, simd::lanes))(block, &write_sum);
}

/// One thread's products, in its scratch memory.
class Multiplier {
 public:
  /// For first factors of at most this size.
  static Index scratch_bytes(Index rows, Index terms) {
    return Index{sizeof(Scratch)} + Zeros::bytes(rows, terms);
  }

  explicit Multiplier(std::byte* scratch)
      : scratch_(*reinterpret_cast<Scratch*>(scratch)), zeros_(scratch + sizeof(Scratch)) {}

  /// `sink.take(block, tile, row, col)` gets the last block of each part of the product, without
  /// its `c`, and runs it.
  template <class Sink>
  void operator()(const Product& product, const Sink& sink) {
    const Index vectors = divide_up(product.cols, simd::lanes);
    const Index strips = vectors <= widest_tile ? 1 : divide_up(vectors, usual_tile);
    const Tile tile =
        !takes_tall_tiles(product.cols) || (vectors == widest_tall_tile &&
                                            mostly_zeros(product.a, product.rows, product.terms))
            ? zeros_.find(product.a, product.rows, product.terms)
            : Tile::tall;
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
    alignas(64) float packed[2 * block_floats];
    /// Sums between one block and the next, far from what other threads write.
    alignas(64) float partial[band_rows * widest_strip];
  };

  struct Area {
    Index row, rows, col, cols;
  };

  /// How many of the terms that are `left` to sum before going on to the next tile.
  Index block_terms(Area area, const Product& product, Tile tile, Index left) const {
    // A single tile reads b once, and in place.
    if (area.rows <= 2 && product.b.col_step == 1) return left;
    // A trip through `partial` costs more than overflowing the cache does, if the block is short or
    // most of it is skipped.
    const bool sparse = tile != Tile::tall && zeros_.sparse();
    const Index fits = (sparse ? 2 : 1) * block_floats / round_up(area.cols, simd::lanes);
    if (left <= (sparse ? fits : fits * 5 / 4)) return left;
    return std::min(left, std::max(fits / mask_terms, Index{1}) * mask_terms);
  }

  template <class Sink>
  void multiply(Area area, const Product& product, Tile tile, const Sink& sink) {
    Block block{};
    block.rows = area.rows;
    block.mask_stride = zeros_.stride();
    block.start =
        product.start ? product.start + area.row * product.start_stride + area.col : nullptr;
    block.start_stride = product.start_stride;
    for (Index k = 0;; k += block.terms) {
      block.terms = block_terms(area, product, tile, product.terms - k);
      block.a = product.a.from(area.row, k);
      block.masks = tile == Tile::tall ? nullptr : zeros_.masks(area.row, k);
      block.b =
          pack(product.b.from(k, area.col), block.terms, area.cols, area.rows, scratch_.packed);
      if (k + block.terms == product.terms) break;
      block.cols = round_up(area.cols, simd::lanes);
      write_block(block, tile, scratch_.partial, block.cols);
      block.start = scratch_.partial;
      block.start_stride = block.cols;
    }
    block.cols = area.cols;
    block.relu = product.relu;
    sink.take(block, tile, area.row, area.col);
  }

  Scratch& scratch_;
  Zeros zeros_;
};

/// The sink that writes a product where it belongs.
struct Store {
  float* c;
  Index stride;

  void take(const Block& block, Tile tile, Index row, Index col) const {
    write_block(block, tile, c + row * stride + col, stride);
  }
};

}  // namespace troupe::cpu
