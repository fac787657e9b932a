#pragma once

// The product of a single row. Each sum runs in the order of its terms, as a batch's does, so both
// give the same bits. It reads weights and writes sums in whole vectors.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "troupe/core/formulas.hpp"
#include "troupe/cpu/row_step.hpp"
#include "troupe/cpu/simd.hpp"

namespace troupe::cpu {

/// A bit for each of up to 64 values that is not zero.
TROUPE_INLINE std::uint64_t nonzero_terms(const float* x, Index count) {
  std::uint64_t found = 0;
  simd::for_each_vector(count, [&](Index i, Index n) TROUPE_INLINE_LAMBDA {
    found |= std::uint64_t{simd::nonzero(simd::load(x + i, n))} << i;
  });
  return found;
}

/// Writes `Vectors` vectors of the layer's columns from `col` to `y`.
template <int Vectors>
void multiply_strip(const Linear& linear, Index col, const float* x, float* y) {
  using simd::Floats, simd::lanes, simd::unrolled;
  const float* weights = linear.weights + col;
  const float* bias = linear.bias + col;
  const Index terms = linear.terms, stride = linear.stride;
  Floats sum[Vectors];
  unrolled<Vectors>([&](int v) TROUPE_INLINE_LAMBDA { sum[v] = simd::load(bias + v * lanes); });
  const auto add = [&](float value, const float* row) TROUPE_INLINE_LAMBDA {
    unrolled<Vectors>([&](int v) TROUPE_INLINE_LAMBDA {
      sum[v] = simd::multiply_add(simd::all(value), simd::load(row + v * lanes), sum[v]);
    });
  };
  // Finding zeros takes as long as several terms do.
  if (terms < 24) {
    for (Index k = 0; k < terms; ++k) add(x[k], weights + k * stride);
  } else {
    for (Index first = 0; first < terms; first += 64) {
      const float* values = x + first;
      const float* rows = weights + first * stride;
      std::uint64_t left = nonzero_terms(values, std::min<Index>(64, terms - first));
      for (; left != 0; left &= left - 1) {
        const Index k = std::countr_zero(left);
        add(values[k], simd::opaque(rows + k * stride));
      }
    }
  }
  if (linear.relu)
    unrolled<Vectors>([&](int v) TROUPE_INLINE_LAMBDA { sum[v] = Rectify{}(sum[v]); });
  unrolled<Vectors>([&](int v) TROUPE_INLINE_LAMBDA { simd::store(y + v * lanes, sum[v]); });
}

/// Writes the columns from `col` to `end`.
TROUPE_INLINE void multiply_row(const Linear& linear, Index col, Index end, const float* x,
                                float* y) {
  // Eight sums keep the processor busy while each waits for its last multiply-add.
  constexpr Index widest = 8;
  static constexpr auto strips = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array{multiply_strip<I + 1>...};
  }
  (std::make_integer_sequence<int, widest>{});
  for (Index left = divide_up(end - col, simd::lanes); left > 0;) {
    const Index vectors = left <= widest ? left : std::min(widest, (left + 1) / 2);
    strips[vectors - 1](linear, col, x, y);
    col += vectors * simd::lanes, y += vectors * simd::lanes, left -= vectors;
  }
}

}  // namespace troupe::cpu
