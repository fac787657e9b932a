#pragma once

// Brings the second factor of a product into rows of aligned vectors.

#include <cstdint>

#include "troupe/cpu/product/tile.hpp"

namespace troupe::cpu {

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

/// A block of b that `rows` rows will use. It is copied if it is transposed, or if it is misaligned
/// and used often enough to repay the copy.
inline Factor pack(Factor b, Index terms, Index cols, Index rows, float* to) {
  const Index to_stride = round_up(cols, simd::lanes);
  const bool aligned = reinterpret_cast<std::uintptr_t>(b.data) % sizeof(simd::Floats) == 0 &&
                       b.row_step % simd::lanes == 0;
  if (b.col_step != 1) {
    transpose(b.data, b.col_step, cols, terms, to, to_stride);
  } else if (aligned || rows <= 8) {
    return b;
  } else {
    for (Index k = 0; k < terms; ++k) {
      for (Index col = 0; col < cols; col += simd::lanes) {
        simd::store(to + k * to_stride + col, simd::load(b.from(k, col).data));
      }
    }
  }
  return {to, to_stride, 1};
}

}  // namespace troupe::cpu
