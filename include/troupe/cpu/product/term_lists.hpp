#pragma once

// Finds the terms of a product that zeros in its first factor do not cancel.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "troupe/cpu/product/tile.hpp"

namespace troupe::cpu {

/// Sums run over blocks of this many terms, so that a byte can name one.
inline constexpr Index block_terms = 128;

/// The columns of one block in which a pair of rows is not all zero.
struct TermList {
  Index count;
  /// Eight more than it can hold, since `append` writes eight at a time.
  std::uint8_t terms[block_terms + 8];
};

/// Writes `first` plus the place of each set bit among the lowest `Width`, and returns the new end.
template <int Width>
TROUPE_INLINE std::uint8_t* append(std::uint8_t* end, unsigned bits, Index first) {
  struct Table {
    std::uint64_t places[256];
    std::uint8_t counts[256];
  };
  static constexpr Table table = [] {
    Table made{};
    for (unsigned byte = 1; byte < 256; ++byte) {
      made.places[byte] = made.places[byte & (byte - 1)] << 8 | std::countr_zero(byte);
      made.counts[byte] = static_cast<std::uint8_t>(std::popcount(byte));
    }
    return made;
  }();
  simd::unrolled<divide_up(Width, 8)>([&](int i) TROUPE_INLINE_LAMBDA {
    const unsigned byte = bits >> (8 * i) & 255;
    const std::uint64_t terms = table.places[byte] + (first + 8 * i) * 0x0101010101010101U;
    std::memcpy(end, &terms, 8);
    end += table.counts[byte];
  });
  return end;
}

/// For a factor whose rows are contiguous.
inline void list_along_rows(Factor a, Index rows, Index terms, TermList* lists) {
  for (Index row = 0; row < rows; row += wide_rows, ++lists) {
    const float* upper = a.from(row, 0).data;
    const float* lower = a.from(std::min(row + 1, rows - 1), 0).data;
    std::uint8_t* end = lists->terms;
    simd::for_each_vector(terms, [&](Index k, Index count) TROUPE_INLINE_LAMBDA {
      const unsigned either =
          simd::nonzero(simd::load(upper + k, count)) | simd::nonzero(simd::load(lower + k, count));
      end = append<simd::lanes>(end, either, k);
    });
    lists->count = end - lists->terms;
  }
}

/// For a factor whose columns are contiguous. Each lane gathers the bits of one row.
inline void list_along_columns(Factor a, Index rows, Index terms, TermList* lists) {
  simd::for_each_vector(rows, [&](Index row, Index count) TROUPE_INLINE_LAMBDA {
    const Index words = divide_up(terms, 32);
    simd::Bits bits[block_terms / 32];
    for (Index word = 0; word < words; ++word) {
      simd::Bits found{};
      for (Index k = std::min(32 * word + 32, terms) - 1; k >= 32 * word; --k) {
        const auto hit = simd::load(a.data + k * a.col_step + row, count) != 0;
        found = found + found - simd::Bits(hit);
      }
      bits[word] = found;
    }
    for (Index lane = 0; lane < count; lane += wide_rows, ++lists) {
      std::uint8_t* end = lists->terms;
      for (Index word = 0; word < words; ++word) {
        end = append<32>(end, bits[word][lane] | bits[word][lane + 1], 32 * word);
      }
      lists->count = end - lists->terms;
    }
  });
}

/// Writes a list for each pair of rows.
inline void list_terms(Factor a, Index rows, Index terms, TermList* lists) {
  (a.col_step == 1 ? list_along_rows : list_along_columns)(a, rows, terms, lists);
}

/// Estimates the share of terms that would be listed if this matrix, transposed, were the factor.
inline double listed_share(Factor matrix, Index rows, Index cols) {
  const Index step = divide_up(rows, 6);
  Index listed = 0;
  for (Index row = 0; row < rows; row += step) {
    simd::for_each_vector(cols, [&](Index col, Index count) TROUPE_INLINE_LAMBDA {
      const unsigned bits = simd::nonzero(simd::load(matrix.from(row, col).data, count));
      listed += std::popcount((bits | bits >> 1) & 0x5555U);
    });
  }
  return static_cast<double>(listed) /
         static_cast<double>(divide_up(rows, step) * divide_up(cols, wide_rows));
}

}  // namespace troupe::cpu
