#pragma once

// Finds the zeros of a product's first factor, and what skipping them is worth.

#include <algorithm>
#include <bit>
#include <cstring>

#include "troupe/cpu/product/rounding.hpp"

namespace troupe::cpu {

/// For a factor whose rows are contiguous.
inline void mask_along_rows(Factor a, Index rows, Index terms, TermMask* masks, Index stride) {
  for (Index row = 0; row < rows; ++row) {
    const float* values = a.from(row, 0).data;
    TermMask* mask = masks + row;
    Index k = 0;
    for (; k + mask_terms <= terms; k += mask_terms, mask += stride) {
      TermMask found = 0;
      simd::unrolled<mask_terms / simd::lanes>([&](int v) TROUPE_INLINE_LAMBDA {
        if (v * simd::lanes % 16 == 0) fetch_later(values + k + v * simd::lanes, a.row_step);
        found |= TermMask{simd::nonzero(simd::load(values + k + v * simd::lanes))}
                 << v * simd::lanes;
      });
      *mask = found;
    }
    if (k < terms) *mask = 0;
    simd::for_each_vector(terms - k, [&](Index i, Index count) TROUPE_INLINE_LAMBDA {
      *mask |= TermMask{simd::nonzero(simd::load(values + k + i, count))} << i;
    });
  }
}

/// For a factor whose columns are contiguous. Each lane gathers the bits of one row.
inline void mask_along_columns(Factor a, Index rows, Index terms, TermMask* masks, Index stride) {
  for (Index first = 0; first < terms; first += mask_terms, masks += stride) {
    simd::for_each_vector(rows, [&](Index row, Index count) TROUPE_INLINE_LAMBDA {
      const auto half = [&](Index begin) TROUPE_INLINE_LAMBDA {
        simd::Bits found{};
        simd::Bits bit = found + 1;
        for (Index k = begin; k < std::min(begin + 32, terms); ++k, bit += bit) {
          const auto value = simd::Ints(simd::load(a.data + k * a.col_step + row, count));
          found = (value & simd::magnitudes) != 0 ? found | bit : found;
        }
        return found;
      };
      using Masks = TermMask __attribute__((vector_size(8 * simd::lanes)));
      const Masks both = __builtin_convertvector(half(first), Masks) |
                         __builtin_convertvector(half(first + 32), Masks) << 32;
      std::memcpy(masks + row, &both, sizeof both);
    });
  }
}

/// How many terms single rows would sum, and how many pairs of rows would.
struct TermCount {
  Form form;
  Index singles = 0;
  Index pairs = 0;
  /// Zeros included.
  Index all = 0;

  /// In multiply-adds for each vector of b. A single row's take longer: above all in pairs of
  /// bfloat16, where each waits for the last, and hardly where two rows need several tiles.
  Index cost(Tile tile) const {
    const Index twelfths = form == Form::pairs ? 20 : widest_pair_tile < usual_tile ? 13 : 16;
    return tile == Tile::single ? singles * twelfths / 12 : 2 * pairs;
  }
  Tile cheaper() const { return cost(Tile::single) < cost(Tile::pair) ? Tile::single : Tile::pair; }
};

/// The masks of a first factor.
class Zeros {
 public:
  /// `masks` has room for `stride()` of them for each 64 terms.
  explicit Zeros(TermMask* masks) : masks_(masks) {}

  /// Works out the masks, and returns the tile that suits them.
  Tile find(Factor a, Index rows, Index terms, Form form) {
    rows_ = rows;
    (a.col_step == 1 ? mask_along_rows : mask_along_columns)(a, rows, terms, masks_, stride());
    TermCount sample{form};
    for (Index k = 0; k < terms; k += mask_terms) {
      TermMask* column = masks(0, k);
      column[rows] = 0;  // The partner of an odd last row.
      for (Index row = 0; row < rows; row += 8) {
        sample.singles += std::popcount(column[row]) + std::popcount(column[row + 1]);
        sample.pairs += std::popcount(column[row] | column[row + 1]);
        sample.all += 2 * std::min(mask_terms, terms - k);
      }
    }
    sparse_ = 5 * sample.cost(sample.cheaper()) < 2 * sample.all;
    return sample.cheaper();
  }

  /// Whether the tile does well under half of the work.
  bool sparse() const { return sparse_; }

  /// Only after `find`.
  TermMask* masks(Index row, Index term) const {
    return masks_ + term / mask_terms * stride() + row;
  }
  Index stride() const { return round_up(rows_ + 1, simd::lanes); }

 private:
  TermMask* masks_;
  Index rows_ = 0;
  bool sparse_ = false;
};

/// Guesses from the middle of a few rows, if they are long and contiguous.
inline bool mostly_zeros(Factor a, Index rows, Index terms) {
  if (a.col_step != 1 || terms < 2 * mask_terms) return false;
  std::array<TermMask, 4> masks{};
  const Factor spread{a.from(0, (terms - mask_terms) / 2).data, rows / 4 * a.row_step, 1};
  mask_along_rows(spread, masks.size(), mask_terms, masks.data(), 0);
  Index found = 0;
  for (const TermMask mask : masks) found += std::popcount(mask);
  return 5 * found < 2 * std::ssize(masks) * mask_terms;
}

/// Estimates from a few terms the cost of a factor whose columns are contiguous.
inline Index sampled_cost(Factor a, Index rows, Index terms, Form form) {
  const Index step = divide_up(terms, 6);
  TermCount count{form};
  for (Index k = 0; k < terms; k += step) {
    simd::for_each_vector(rows, [&](Index row, Index size) TROUPE_INLINE_LAMBDA {
      const auto found = [&](Index term) TROUPE_INLINE_LAMBDA {
        return simd::nonzero(simd::load(a.from(row, term).data, size));
      };
      const unsigned bits = found(k) | (form == Form::pairs && k + 1 < terms ? found(k + 1) : 0);
      count.singles += std::popcount(bits);
      count.pairs += std::popcount((bits | bits >> 1) & 0x5555U);
    });
  }
  return count.cost(count.cheaper()) * values_for(terms, form) / divide_up(terms, step);
}

}  // namespace troupe::cpu
