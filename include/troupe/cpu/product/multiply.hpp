#pragma once

// One thread's part of a product, cut into pieces for the second-level cache, and those into blocks
// for the first.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "troupe/cpu/product/packing.hpp"
#include "troupe/cpu/product/piece.hpp"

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

/// Blocks go by reference: copying one that was just written stalls the processor.
inline void write_block(Block& block, Tile tile, float* c, Index stride) {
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
        form_(form_for(precision)) {}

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
    const Index most_terms = piece_terms(product.rows, product.terms);
    // Where a sum spans several pieces, as many strips share each as there is room for.
    const bool carries = most_terms < product.terms;
    const Index together = carries ? carried_strips : strips;
    for (Index first = 0; first < strips; first += together) {
      Index count = 0;
      for (Index row = 0; row < product.rows; row += piece_rows) {
        for (Index k = 0; k < product.terms; k += most_terms) {
          const Index slot = std::min(count++, kept - 1);
          pieces_[slot].take({product.a.from(row, k), std::min(piece_rows, product.rows - row),
                              std::min(most_terms, product.terms - k), vectors},
                             form_, room_.masks[slot], room_.narrowed[slot]);
          for (Index strip = first; strip < std::min(first + together, strips); ++strip) {
            multiply(pieces_[slot], product, {row, k, edge(strip), edge(strip + 1) - edge(strip)},
                     partial_ + (carries ? strip - first : 0) * partial_floats(product.rows), sink);
          }
        }
      }
    }
  }

 private:
  /// The first few pieces are kept for the next product.
  static constexpr Index kept = 4;
  /// A block of b is read again for each tile, so it must stay in the first-level cache.
  static constexpr Index block_floats = 8192;
  static constexpr Index carried_strips = divide_up(144, strip_cols);

  struct Room {
    /// A block of b, where it cannot be read in place.
    alignas(64) float packed[2 * block_floats];
    alignas(64) Piece::Masks masks[kept];
    /// The rest is there only under bfloat16. This is for a block of b before it is turned.
    alignas(64) float turning[3 * block_floats];
    alignas(64) Piece::Narrowed narrowed[kept];
  };

  static Index head_bytes(Precision precision) {
    return precision == Precision::float32 ? offsetof(Room, turning) : sizeof(Room);
  }

  static Index partial_floats(Index rows) { return std::min(rows, piece_rows) * widest_strip; }

  /// Where a piece starts in its product, and a strip of that.
  struct Area {
    Index row, term, col, cols;
  };

  /// How many of the values that are `left` in a row to sum before going on to the next tile.
  Index block_terms(const Piece& piece, Factor b, Index cols, Index left) const {
    // A single tile reads b once, and in place.
    if (piece.rows() <= 2 && b.col_step == 1 && form_ == Form::floats) return left;
    // A trip through `partial` costs more than overflowing the cache does, if the block is short or
    // most of it is skipped.
    const bool sparse = piece.zeros.sparse();
    const Index fits = (sparse ? 2 : 1) * block_floats / round_up(cols, simd::lanes);
    if (left <= (sparse ? fits : fits * 5 / 4)) return left;
    return std::min(left, std::max(fits / mask_terms, Index{1}) * mask_terms);
  }

  /// A piece times a strip.
  template <class Sink>
  void multiply(const Piece& piece, const Product& product, Area area, float* partial,
                const Sink& sink) {
    const Index each = form_ == Form::pairs ? 2 : 1;
    Block block{.mask_stride = piece.zeros.stride(),
                .rows = piece.rows(),
                .cols = round_up(area.cols, simd::lanes),
                .pairs = form_ == Form::pairs};
    for (Index k = 0; k < piece.values; k += block.terms) {
      const Index term = area.term + each * k;
      const Factor b = product.b.from(term, area.col);
      block.terms = block_terms(piece, b, area.cols, piece.values - k);
      const Index terms = std::min(each * block.terms, product.terms - term);
      block.a = piece.a.from(0, k);
      block.masks = piece.tile == Tile::tall ? nullptr : piece.zeros.masks(0, k);
      block.b = form_ == Form::floats && is_read_in_place(b, block.rows, area.cols)
                    ? b
                    : copy_as_vectors(b, terms, area.cols, form_, room_.packed, room_.turning);
      if (term > 0) {
        block.start = partial, block.start_stride = block.cols;
      } else if (product.start) {
        block.start = product.start + area.row * product.start_stride + area.col;
        block.start_stride = product.start_stride;
      }
      if (term + terms < product.terms) {
        write_block(block, piece.tile, partial, block.cols);
      } else {
        block.cols = area.cols, block.relu = product.relu;
        sink.take(block, piece.tile, area.row, area.col);
      }
    }
  }

  Room& room_;
  /// Sums between one block and the next, far from what other threads write.
  float* partial_;
  Form form_;
  Piece pieces_[kept];
};

/// The sink that writes a product where it belongs.
struct Store {
  float* c;
  Index stride;

  void take(Block& block, Tile tile, Index row, Index col) const {
    write_block(block, tile, c + row * stride + col, stride);
  }
};

}  // namespace troupe::cpu
