#pragma once

// The product of a single row. Each sum runs in the order of its terms, as a batch's does, so both
// give the same bits. It reads weights and writes sums in whole vectors.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "troupe/cpu/small_product.hpp"

namespace troupe::cpu {

/// A bit for each of up to 64 values that is not zero.
TROUPE_INLINE std::uint64_t nonzero_terms(const float* x, Index count) {
  std::uint64_t found = 0;
  simd::for_each_vector(count, [&](Index i, Index n) TROUPE_INLINE_LAMBDA {
    found |= std::uint64_t{simd::nonzero(simd::load(x + i, n))} << i;
  });
  return found;
}

/// Works out `Vectors` vectors of columns from `col`.
template <int Vectors>
void multiply_strip(const PlainProduct& product, Index col) {
  using simd::Floats, simd::lanes, simd::unrolled;
  const auto [x, weights, bias, y, terms, stride, relu] = product;
  const float* start = bias + col;
  Floats sum[Vectors];
  unrolled<Vectors>([&](int v) TROUPE_INLINE_LAMBDA { sum[v] = simd::load(start + v * lanes); });
  const auto add = [&](float value, const float* row) TROUPE_INLINE_LAMBDA {
    unrolled<Vectors>([&](int v) TROUPE_INLINE_LAMBDA {
      sum[v] = simd::multiply_add(simd::all(value), simd::load(row + v * lanes), sum[v]);
    });
  };
  // Finding zeros takes as long as several terms do.
  if (terms < 24) {
    for (Index k = 0; k < terms; ++k) add(x[k], weights + col + k * stride);
  } else {
    for (Index first = 0; first < terms; first += 64) {
      const float* values = x + first;
      const float* rows = weights + col + first * stride;
      std::uint64_t left = nonzero_terms(values, std::min<Index>(64, terms - first));
      for (; left != 0; left &= left - 1) {
        const Index k = std::countr_zero(left);
        add(values[k], simd::opaque(rows + k * stride));
      }
    }
  }
  if (relu) unrolled<Vectors>([&](int v) TROUPE_INLINE_LAMBDA { sum[v] = Rectify{}(sum[v]); });
  float* to = y + col;
  unrolled<Vectors>([&](int v) TROUPE_INLINE_LAMBDA { simd::store(to + v * lanes, sum[v]); });
}

TROUPE_INLINE void multiply_row(const PlainProduct& product, Index cols) {
  // Eight sums keep the processor busy while each waits for its last multiply-add.
  constexpr Index widest = 8;
  static constexpr auto strips = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array{multiply_strip<I + 1>...};
  }
  (std::make_integer_sequence<int, widest>{});
  for (Index col = 0, left = divide_up(cols, simd::lanes); left > 0;) {
    const Index vectors = left <= widest ? left : std::min(widest, (left + 1) / 2);
    strips[vectors - 1](product, col);
    col += vectors * simd::lanes, left -= vectors;
  }
}

}  // namespace troupe::cpu
