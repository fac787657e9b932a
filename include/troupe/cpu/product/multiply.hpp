#pragma once

// One thread's part of a product, cut into pieces for the second-level cache, and those into blocks
// for the first.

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

/// A tile goes down a strip of columns.
inline constexpr Index strip_cols = usual_tile * simd::lanes;
inline constexpr Index widest_strip = widest_tile * simd::lanes;

inline void write_block(Block block, Tile tile, float* c, Index stride) {
  block.c = c, block.c_stride = stride;
  block_kernel<WriteSum>(tile, divide_up(block.cols, simd::lanes))(block, &write_sum);
}

/// One thread's products, in its scratch memory.
class Multiplier {
 public:
  /// For products of at most so many rows.
  static Index scratch_bytes(Index rows, Precision precision) {
    return head_bytes(precision) + carried_strips * partial_floats(rows) * Index{sizeof(float)};
  }

  Multiplier(std::byte* scratch, Precision precision)
      : room_(*reinterpret_cast<Room*>(scratch)),
        partial_(reinterpret_cast<float*>(scratch + head_bytes(precision))),
        form_(form_for(precision)),
        zeros_(room_.masks) {}

  /// `sink.take(block, tile, row, col)` gets the last block of each part of the product, without
  /// its `c`, and runs it.
  template <class Sink>
  void operator()(const Product& product, const Sink& sink) {
    const Index vectors = divide_up(product.cols, simd::lanes);
    const Index strips = vectors <= widest_tile ? 1 : divide_up(vectors, usual_tile);
    // Strips of nearly equal width, since a narrow last one would be slow.
    const auto edge = [&](Index strip) {
      return strips == 1 ? strip * product.cols
                         : std::min(product.cols, vectors * strip / strips * simd::lanes);
    };
    const Index most_terms = piece_terms(std::min(product.rows, band_rows), product.terms);
    // Where a sum spans several pieces, as many strips share each as there is room for.
    const Index together = most_terms < product.terms ? carried_strips : strips;
    for (Index first = 0; first < strips; first += together) {
      for (Index row = 0; row < product.rows; row += band_rows) {
        for (Index k = 0; k < product.terms; k += most_terms) {
          take({product.a.from(row, k), std::min(band_rows, product.rows - row),
                std::min(most_terms, product.terms - k), vectors});
          for (Index strip = first; strip < std::min(first + together, strips); ++strip) {
            const Index place = most_terms < product.terms ? strip - first : 0;
            multiply(product, {row, k, edge(strip), edge(strip + 1) - edge(strip)},
                     partial_ + place * partial_floats(product.rows), sink);
          }
        }
      }
    }
  }

 private:
  static constexpr Index band_rows = 256;
  /// Of a. Finding its zeros brings it into the cache, in an order that the processor foresees.
  static constexpr Index piece_floats = 81'920;
  /// A block of b is read again for each tile, so it must stay in the first-level cache.
  static constexpr Index block_floats = 8192;
  static constexpr Index carried_strips = divide_up(144, strip_cols);

  struct Room {
    /// A block of b, where it cannot be read in place.
    alignas(64) float packed[2 * block_floats];
    alignas(64) TermMask masks[3 * piece_floats / mask_terms];
    /// The rest is there only under bfloat16: a block of b before it is turned, and a piece of a.
    alignas(64) float turning[3 * block_floats];
    alignas(64) float narrowed[2 * piece_floats];
  };

  static Index head_bytes(Precision precision) {
    return precision == Precision::float32 ? offsetof(Room, turning) : sizeof(Room);
  }

  static Index partial_floats(Index rows) { return std::min(rows, band_rows) * widest_strip; }

  /// Part of a first factor, for a product of so many vectors.
  struct Piece {
    Factor a;
    Index rows, terms, vectors;

    bool operator==(const Piece&) const = default;
  };

  /// Where a piece starts in its product, and a strip of that.
  struct Area {
    Index row, term, col, cols;
  };

  /// Pieces of about equal length, in whole masks of pairs.
  static Index piece_terms(Index rows, Index terms) {
    if (round_up(rows, 16) * terms <= piece_floats * 9 / 8) return terms;
    const Index pieces = divide_up(round_up(rows, 16) * terms, piece_floats);
    return round_up(divide_up(terms, pieces), 2 * mask_terms);
  }

  /// Gets a piece ready for tiles, unless it is the last one: a product's panels share it.
  void take(Piece piece) {
    piece.vectors = std::min<Index>(piece.vectors, widest_tall_tile + 1);
    if (piece == piece_) return;
    piece_ = piece;
    a_ = form_ == Form::floats ? piece.a
                               : narrow(piece.a, piece.rows, piece.terms, form_, room_.narrowed);
    const Index terms = values_for(piece.terms, form_);
    const bool skips = piece.vectors > widest_tall_tile ||
                       (piece.vectors == widest_tall_tile && mostly_zeros(a_, piece.rows, terms));
    tile_ = skips ? zeros_.find(a_, piece.rows, terms, form_) : Tile::tall;
  }

  /// How many of the values that are `left` in a row to sum before going on to the next tile.
  Index block_terms(Factor b, Index cols, Index left) const {
    // A single tile reads b once, and in place.
    if (piece_.rows <= 2 && b.col_step == 1 && form_ == Form::floats) return left;
    // A trip through `partial` costs more than overflowing the cache does, if the block is short or
    // most of it is skipped.
    const bool sparse = tile_ != Tile::tall && zeros_.sparse();
    const Index fits = (sparse ? 2 : 1) * block_floats / round_up(cols, simd::lanes);
    if (left <= (sparse ? fits : fits * 5 / 4)) return left;
    return std::min(left, std::max(fits / mask_terms, Index{1}) * mask_terms);
  }

  Factor block_of(Factor b, Index terms, Index cols) const {
    if (form_ == Form::floats && is_read_in_place(b, piece_.rows, cols)) return b;
    return copy_as_vectors(b, terms, cols, form_, room_.packed, room_.turning);
  }

  /// The piece at hand, times a strip.
  template <class Sink>
  void multiply(const Product& product, Area area, float* partial, const Sink& sink) {
    const Index each = form_ == Form::pairs ? 2 : 1;
    const Index values = values_for(piece_.terms, form_);
    Block block{};
    block.rows = piece_.rows;
    block.cols = round_up(area.cols, simd::lanes);
    block.mask_stride = zeros_.stride();
    block.pairs = form_ == Form::pairs;
    for (Index k = 0; k < values; k += block.terms) {
      const Index term = area.term + each * k;
      const Factor b = product.b.from(term, area.col);
      block.terms = block_terms(b, area.cols, values - k);
      const Index terms = std::min(each * block.terms, product.terms - term);
      block.a = a_.from(0, k);
      block.masks = tile_ == Tile::tall ? nullptr : zeros_.masks(0, k);
      block.b = block_of(b, terms, area.cols);
      if (term > 0) {
        block.start = partial, block.start_stride = block.cols;
      } else if (product.start) {
        block.start = product.start + area.row * product.start_stride + area.col;
        block.start_stride = product.start_stride;
      }
      if (term + terms < product.terms) {
        write_block(block, tile_, partial, block.cols);
      } else {
        block.cols = area.cols, block.relu = product.relu;
        sink.take(block, tile_, area.row, area.col);
      }
    }
  }

  Room& room_;
  /// Sums between one block and the next, far from what other threads write.
  float* partial_;
  Form form_;
  Zeros zeros_;
  Piece piece_{};
  /// The piece in the form that tiles take, and the tile that suits it.
  Factor a_{};
  Tile tile_ = Tile::tall;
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
