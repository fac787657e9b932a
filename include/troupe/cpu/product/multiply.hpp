#pragma once

// One thread's part of a product, cut into tiles.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "troupe/cpu/product/term_lists.hpp"

namespace troupe::cpu {

/// a * b + bias, then a ReLU if `relu`.
struct Product {
  Factor a;
  Factor b;
  Index rows;
  Index terms;
  Index cols;
  const float* bias = nullptr;
  bool relu = false;

  bool wide() const { return cols > widest_tall_tile * simd::lanes; }

  Product transposed() const { return {b.transposed(), a.transposed(), cols, terms, rows}; }

  Product part(Index row, Index row_count, Index col, Index col_count) const {
    return {a.from(row, 0),
            b.from(0, col),
            row_count,
            terms,
            col_count,
            bias ? bias + col : nullptr,
            relu};
  }
};

/// A product is cut into bands of rows, and those into strips of one tile's width.
inline constexpr Index band_rows = 256;
inline constexpr Index strip_cols = widest_tile * simd::lanes;

/// One thread's working memory.
struct ProductScratch {
  /// A block of b, where it cannot be read in place.
  alignas(64) float packed[block_terms][strip_cols];
  /// Results on their way to an optimizer.
  alignas(64) float staged[band_rows][strip_cols];
  alignas(64) float turned[strip_cols][simd::lanes];

  /// A band's term lists follow this struct.
  TermList* lists(Index block, Index rows) {
    return reinterpret_cast<TermList*>(this + 1) + block * divide_up(rows, wide_rows);
  }

  static Index bytes(Index rows, Index terms) {
    const Index lists =
        divide_up(std::min(rows, band_rows), wide_rows) * divide_up(terms, block_terms);
    return Index{sizeof(ProductScratch)} + lists * Index{sizeof(TermList)};
  }
};

/// Writes the transpose of `rows` x `cols` values, padding each new row to a whole vector.
inline void transpose(const float* from, Index from_stride, Index rows, Index cols, float* to,
                      Index to_stride) {
  for (Index row = 0; row < rows; row += simd::lanes) {
    simd::for_each_vector(cols, [&](Index col, Index count) TROUPE_INLINE_LAMBDA {
      simd::Floats square[simd::lanes];
      simd::unrolled<simd::lanes>([&](int i) TROUPE_INLINE_LAMBDA {
        square[i] = row + i < rows ? simd::load(from + (row + i) * from_stride + col, count)
                                   : simd::Floats{};
      });
      simd::transpose(square);
      simd::unrolled<simd::lanes>([&](int i) TROUPE_INLINE_LAMBDA {
        if (i < count) simd::store(to + (col + i) * to_stride + row, square[i]);
      });
    });
  }
}

/// A block of b as rows of vectors. Copying it pays if it is transposed, or misaligned and reused.
inline Factor pack(Factor b, Index terms, Index cols, bool reused, ProductScratch& scratch) {
  const bool aligned = reinterpret_cast<std::uintptr_t>(b.data) % sizeof(simd::Floats) == 0 &&
                       b.row_step % simd::lanes == 0;
  if (b.col_step != 1) {
    transpose(b.data, b.col_step, cols, terms, scratch.packed[0], strip_cols);
  } else if (aligned || !reused) {
    return b;
  } else {
    for (Index k = 0; k < terms; ++k) {
      for (Index col = 0; col < cols; col += simd::lanes) {
        simd::store(&scratch.packed[k][col], simd::load(b.from(k, col).data));
      }
    }
  }
  return {scratch.packed[0], strip_cols, 1};
}

/// Multiplies a band of rows by a strip of columns. `sink.place(row, col)` says where a tile's sums
/// go, in rows of `sink.stride`, and `sink.finish(row, rows, col, cols)` is told when they are
/// done.
template <class Sink>
void multiply_strip(const Product& strip, bool wide, Index first_row, Index first_col,
                    ProductScratch& scratch, const Sink& sink) {
  const Index vectors = divide_up(strip.cols, simd::lanes);
  const TileKernel kernel = tile_kernel(wide, vectors);
  const Index height = wide ? wide_rows : tall_rows(vectors);
  for (Index k = 0; k < strip.terms; k += block_terms) {
    const Index terms = std::min(block_terms, strip.terms - k);
    const bool last = k + terms == strip.terms;
    const Factor b = pack(strip.b.from(k, 0), terms, strip.cols, strip.rows > 8, scratch);
    const TermList* list = scratch.lists(wide ? k / block_terms : 0, strip.rows);
    Tile tile{strip.a, b.data,  b.row_step,  nullptr, terms,      strip.bias,
              0,       nullptr, sink.stride, 0,       strip.cols, last && strip.relu};
    for (Index row = 0; row < strip.rows; row += height) {
      tile.a.data = strip.a.from(row, k).data;
      tile.rows = std::min(height, strip.rows - row);
      tile.c = sink.place(first_row + row, first_col);
      if (k > 0) tile.start = tile.c, tile.start_stride = tile.c_stride;
      if (wide) tile.list = list->terms, tile.terms = list->count, ++list;
      kernel(tile);
      if (last) sink.finish(first_row + row, tile.rows, first_col, tile.cols);
    }
  }
}

template <class Sink>
void multiply(const Product& product, ProductScratch& scratch, const Sink& sink) {
  const Index vectors = divide_up(product.cols, simd::lanes);
  const Index strips = divide_up(vectors, widest_tile);
  for (Index row = 0; row < product.rows; row += band_rows) {
    const Index rows = std::min(band_rows, product.rows - row);
    for (Index k = 0; product.wide() && k < product.terms; k += block_terms) {
      list_terms(product.a.from(row, k), rows, std::min(block_terms, product.terms - k),
                 scratch.lists(k / block_terms, rows));
    }
    // Strips of nearly equal width, since a narrow last one would be slow.
    for (Index strip = 0, col = 0; strip < strips; ++strip) {
      const Index end = std::min(product.cols, vectors * (strip + 1) / strips * simd::lanes);
      multiply_strip(product.part(row, rows, col, end - col), product.wide(), row, col, scratch,
                     sink);
      col = end;
    }
  }
}

/// The sink that writes a product where it belongs.
struct Store {
  float* c;
  Index stride;

  float* place(Index row, Index col) const { return c + row * stride + col; }
  static void finish(Index, Index, Index, Index) {}
};

}  // namespace troupe::cpu
