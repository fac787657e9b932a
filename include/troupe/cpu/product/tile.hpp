#pragma once

// The register kernels under every product.

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstdint>

#include "troupe/core/formulas.hpp"
#include "troupe/core/view.hpp"
#include "troupe/cpu/simd_bfloat16.hpp"

namespace troupe::cpu {

/// A factor of a product: a matrix or its transpose. One of the steps is 1.
struct Factor {
  const float* data;
  Index row_step;
  Index col_step;

  static Factor of(ConstView view, Index member = 0) {
    return {view.row(member, 0), view.stride, 1};
  }
  friend bool operator==(Factor, Factor) = default;
  Factor transposed() const { return {data, col_step, row_step}; }
  Factor from(Index row, Index col) const {
    return {data + row * row_step + col * col_step, row_step, col_step};
  }
};

/// A bit for each of 64 terms of a row's sum: set where the first factor is not zero.
using TermMask = std::uint64_t;
inline constexpr Index mask_terms = 64;

/// start + a * b, for as many columns as fit in registers, and the place `c` that it belongs to.
struct Block {
  Factor a{};
  /// Row r's masks are `masks[r]`, `masks[r + mask_stride]` and so on.
  const TermMask* masks = nullptr;
  Index mask_stride = 0;
  /// Rows of whole vectors. Lanes past `cols` may hold anything.
  Factor b{};
  /// Null for zeros. It is read in whole vectors.
  const float* start = nullptr;
  Index start_stride = 0;
  float* c = nullptr;
  Index c_stride = 0;
  Index rows = 0;
  Index terms = 0;
  Index cols = 0;
  bool relu = false;
  /// Whether each value of a and b is a pair of bfloat16, and so each of the `terms` is two.
  bool pairs = false;

  Block middle_rows(Index first, Index count) const {
    Block part = *this;
    part.a = a.from(first, 0);
    if (masks) part.masks += first;
    if (start) part.start += first * start_stride;
    part.rows = count;
    return part;
  }
};

/// The plain way to finish a vector of sums. An optimizer is the other.
struct WriteSum {
  TROUPE_INLINE void operator()(float* c, simd::Floats sum, Index count) const {
    simd::store(c, sum, count);
  }
};
inline constexpr WriteSum write_sum;

/// The part of c that is held in registers.
enum class Tile {
  /// One row, which skips its zeros. Each load of b feeds one multiply-add, so loads set the pace.
  single,
  /// Two rows, which skip the terms that are zero in both. It runs at the peak of the processor.
  pair,
  /// Several rows of a narrow product, where finding zeros would cost more than it saves.
  tall,
};

/// In vectors. The widest are for products that would otherwise be cut into two narrow strips,
/// whose few sums would each wait for its last multiply-add. SSE2 gains little from wide ones.
inline constexpr int usual_tile = simd::registers == 32 ? 8 : simd::lanes == 8 ? 12 : 6;
inline constexpr int widest_tile = simd::registers == 32 ? 10 : simd::lanes == 8 ? 14 : 6;
inline constexpr int widest_pair_tile = simd::registers == 32 ? 10 : 6;
inline constexpr int widest_tall_tile = simd::registers == 32 ? 4 : 3;

constexpr bool takes_tall_tiles(Index cols) { return cols <= widest_tall_tile * simd::lanes; }

/// As many as leave a quarter of the registers for the factors.
constexpr int tall_rows(int vectors) { return vectors * 8 <= simd::registers * 3 / 4 ? 8 : 4; }

/// Adds term k to a tile's sums or, if the factors are in `pairs`, two terms.
template <bool pairs, int Rows, int Vectors>
TROUPE_INLINE void add_term(simd::Floats (&sum)[Rows][Vectors], const float* const (&a)[Rows],
                            Index a_offset, const float* b) {
  using simd::Floats, simd::unrolled;
  const auto load_b = [&](int v) TROUPE_INLINE_LAMBDA { return simd::load(b + v * simd::lanes); };
  const auto add = [](Floats x, Floats y, Floats& to) TROUPE_INLINE_LAMBDA {
    to = pairs ? simd::multiply_add_pairs(x, y, to) : simd::multiply_add(x, y, to);
  };
  // Whichever factor has fewer values stays in registers, and the other passes through one.
  if constexpr (Rows < Vectors) {
    Floats held[Rows];
    unrolled<Rows>([&](int r) TROUPE_INLINE_LAMBDA { held[r] = simd::all(a[r][a_offset]); });
    unrolled<Vectors>([&](int v) TROUPE_INLINE_LAMBDA {
      const Floats passing = Rows > 1 ? simd::opaque(load_b(v)) : load_b(v);
      unrolled<Rows>([&](int r) TROUPE_INLINE_LAMBDA { add(held[r], passing, sum[r][v]); });
    });
  } else {
    Floats held[Vectors];
    unrolled<Vectors>([&](int v) TROUPE_INLINE_LAMBDA { held[v] = load_b(v); });
    unrolled<Rows>([&](int r) TROUPE_INLINE_LAMBDA {
      const Floats passing = simd::all(a[r][a_offset]);
      unrolled<Vectors>([&](int v) TROUPE_INLINE_LAMBDA { add(passing, held[v], sum[r][v]); });
    });
  }
}

/// Adds all of a block's terms, for the rows from `first`.
template <bool pairs, int Rows, int Vectors>
TROUPE_INLINE void add_terms(simd::Floats (&sum)[Rows][Vectors], const float* const (&a)[Rows],
                             const Block& block, Index first) {
  if constexpr (Rows > 2) {
    // Stepping, not counting, leaves a register for each row of a.
    const Index end = block.terms * block.a.col_step;
    const float* b = block.b.data;
    for (Index at = 0; at != end; at = simd::opaque(at + block.a.col_step), b += block.b.row_step) {
      add_term<pairs>(sum, a, at, b);
    }
  } else {
    const TermMask* masks = block.masks + first;
    for (Index k = 0; k < block.terms; k += mask_terms, masks += block.mask_stride) {
      for (TermMask left = masks[0] | masks[Rows - 1]; left != 0; left &= left - 1) {
        const Index term = k + std::countr_zero(left);
        add_term<pairs>(sum, a, term * block.a.col_step,
                        simd::opaque(block.b.data + term * block.b.row_step));
      }
    }
  }
}

/// Every sum runs in the order of its terms, and a skipped term would have added zero. So neither
/// the tile's shape nor skipping changes a bit of the result.
template <int Rows, int Vectors, class Finish>
void multiply_block(const Block& given, const void* finisher) {
  using simd::Floats, simd::lanes, simd::unrolled;
  const Block block = given;  // A copy, which the stores cannot alias.
  for (Index first = 0; first < block.rows; first += Rows) {
    // Rows past the end repeat the last one, and are not stored.
    const Index rows = block.rows - first;
    const auto next = [&](const float* row, int r, Index step)
                          TROUPE_INLINE_LAMBDA { return r + 1 < rows ? row + step : row; };
    const float* a[Rows]{simd::opaque(block.a.from(first, 0).data)};
    unrolled<Rows - 1>([&](int r)
                           TROUPE_INLINE_LAMBDA { a[r + 1] = next(a[r], r, block.a.row_step); });
    Floats sum[Rows][Vectors]{};
    if (block.start) {
      const float* start = simd::opaque(block.start + first * block.start_stride);
      unrolled<Rows>([&](int r) TROUPE_INLINE_LAMBDA {
        unrolled<Vectors>([&](int v)
                              TROUPE_INLINE_LAMBDA { sum[r][v] = simd::load(start + v * lanes); });
        start = next(start, r, block.start_stride);
      });
    }

    if (simd::may_have_pairs && block.pairs) {
      add_terms<simd::may_have_pairs>(sum, a, block, first);
    } else {
      add_terms<false>(sum, a, block, first);
    }

    // Read only now, so that an optimizer's constants hold no registers during the sum.
    const Finish finish = *simd::opaque(static_cast<const Finish*>(finisher));
    if (std::same_as<Finish, WriteSum> && block.relu) {
      unrolled<Rows * Vectors>([&](int i) TROUPE_INLINE_LAMBDA {
        sum[i / Vectors][i % Vectors] = Rectify{}(sum[i / Vectors][i % Vectors]);
      });
    }
    float* c = simd::opaque(block.c + first * block.c_stride);
    unrolled<Rows>([&](int r) TROUPE_INLINE_LAMBDA {
      if (r > 0 && r >= rows) return;
      if (r > 0) c = simd::opaque(c + block.c_stride);
      constexpr int last = Vectors - 1;
      unrolled<last>([&](int v) TROUPE_INLINE_LAMBDA { finish(c + v * lanes, sum[r][v], lanes); });
      finish(c + last * lanes, sum[r][last], block.cols - last * lanes);
    });
  }
}

/// Two rows of more vectors than there are registers for take several tiles, side by side.
template <int Vectors, class Finish>
void multiply_pairs_of_rows(const Block& block, const void* finisher) {
  constexpr int front = Vectors / divide_up(Vectors, widest_pair_tile);
  if constexpr (front == Vectors) {
    multiply_block<2, Vectors, Finish>(block, finisher);
  } else {
    constexpr Index cols = front * simd::lanes;
    Block part = block;
    part.cols = cols;
    multiply_block<2, front, Finish>(part, finisher);
    part.cols = block.cols - cols, part.b.data += cols, part.c += cols;
    if (part.start) part.start += cols;
    multiply_pairs_of_rows<Vectors - front, Finish>(part, finisher);
  }
}

using BlockKernel = void (*)(const Block&, const void* finish);

/// Tall tiles have up to `widest_tall_tile` vectors, and the others from that to `widest_tile`.
template <class Finish>
BlockKernel block_kernel(Tile tile, Index vectors) {
  constexpr int half = widest_tall_tile;
  static constexpr auto tall = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array{multiply_block<tall_rows(I + 1), I + 1, Finish>...};
  }
  (std::make_integer_sequence<int, half>{});
  static constexpr auto wide = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array{std::array{multiply_block<1, half + I, Finish>,
                                 multiply_pairs_of_rows<half + I, Finish>}...};
  }
  (std::make_integer_sequence<int, widest_tile - half + 1>{});
  return tile == Tile::tall ? tall[vectors - 1] : wide[vectors - half][tile == Tile::pair ? 1 : 0];
}

}  // namespace troupe::cpu
