#pragma once

// Brings the second factor of a product into rows of aligned vectors.

#include <cstdint>

#include "troupe/cpu/product/rounding.hpp"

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

/// Copies b in a form, as rows of whole vectors without gaps. If it is transposed and to be
/// rounded, it goes by way of `spare`, which holds `cols` padded rows.
inline Factor copy_as_vectors(Factor b, Index terms, Index cols, Form form, float* to,
                              float* spare) {
  const Index stride = round_up(cols, simd::lanes);
  if (b.col_step != 1) {
    if (form != Form::floats) b = narrow(b.transposed(), cols, terms, form, spare).transposed();
    transpose(b.data, b.col_step, cols, values_for(terms, form), to, stride);
  } else if (form != Form::floats) {
    narrow_across({b.data, b.row_step, terms, cols}, form, to, stride);
  } else {
    for (Index k = 0; k < terms; ++k) {
      for (Index col = 0; col < cols; col += simd::lanes) {
        simd::store(to + k * stride + col, simd::load(b.from(k, col).data));
      }
    }
  }
  return {to, stride, 1};
}

/// Whether tiles for so many rows are better off reading floats where they are than a copy.
inline bool is_read_in_place(Factor b, Index rows, Index cols) {
  const bool aligned = reinterpret_cast<std::uintptr_t>(b.data) % sizeof(simd::Floats) == 0 &&
                       b.row_step % simd::lanes == 0;
  // A narrow strip of rows that are an even number of lines apart crowds into a few cache sets.
  const bool crowded = b.row_step % 32 == 0 && 4 * cols < 3 * b.row_step && rows >= 32;
  return b.col_step == 1 && ((aligned && !crowded) || rows <= 8);
}

}  // namespace troupe::cpu
