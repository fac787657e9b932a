#pragma once

// The product of a small layer in prediction, for one row or many. A sum in the order of its terms
// would leave a single row waiting for each multiply-add. So here terms are summed in short runs,
// which overlap, and then the runs in their order.

#include <algorithm>

#include "troupe/core/formulas.hpp"
#include "troupe/cpu/row_step.hpp"
#include "troupe/cpu/simd.hpp"

namespace troupe::cpu {

inline constexpr int run_terms = 4;

/// Writes `Vectors` vectors of the layer's columns from `col` to `y`. The last holds `count`.
template <int Rows, int Vectors>
TROUPE_INLINE void small_tile(const Linear& linear, Index col, const float* x, Index x_stride,
                              float* y, Index y_stride, Index count) {
  using simd::Floats, simd::lanes, simd::unrolled;
  const float* weights = linear.weights + col;
  const auto each = [](const auto& body) TROUPE_INLINE_LAMBDA {
    unrolled<Rows * Vectors>([&](int i)
                                 TROUPE_INLINE_LAMBDA { body(i, i / Vectors, i % Vectors); });
  };
  const auto add_term = [&](Floats(&to)[Rows * Vectors]) TROUPE_INLINE_LAMBDA {
    Floats held[Vectors];
    unrolled<Vectors>([&](int v) TROUPE_INLINE_LAMBDA {
      held[v] = Rows > 1 ? simd::opaque(simd::load(weights + v * lanes))
                         : simd::load(weights + v * lanes);
    });
    each([&](int i, int r, int v) TROUPE_INLINE_LAMBDA {
      to[i] = simd::multiply_add(simd::all(x[r * x_stride]), held[v], to[i]);
    });
    ++x, weights += linear.stride;
  };
  Floats sum[Rows * Vectors];
  each([&](int i, int, int v)
           TROUPE_INLINE_LAMBDA { sum[i] = simd::load(linear.bias + col + v * lanes); });
  const float* end = x + linear.terms;
  for (Index odd = linear.terms & (run_terms - 1); odd > 0; --odd) add_term(sum);
  while (x != end) {
    Floats run[Rows * Vectors]{};
    unrolled<run_terms>([&](int) TROUPE_INLINE_LAMBDA { add_term(run); });
    each([&](int i, int, int) TROUPE_INLINE_LAMBDA { sum[i] += simd::opaque(run[i]); });
  }
  if (linear.relu) each([&](int i, int, int) TROUPE_INLINE_LAMBDA { sum[i] = Rectify{}(sum[i]); });
  each([&](int i, int r, int v) TROUPE_INLINE_LAMBDA {
    simd::store(y + r * y_stride + v * lanes, sum[i], v + 1 < Vectors ? lanes : count);
  });
}

template <int Vectors>
[[gnu::noinline]] void small_row_tile(const Linear& linear, Index col, const float* x, float* y) {
  small_tile<1, Vectors>(linear, col, x, 0, y, 0, simd::lanes);
}

/// Writes the columns from `col` to `end` of one row, in whole vectors.
TROUPE_INLINE void multiply_small_row(const Linear& linear, Index col, Index end, const float* x,
                                      float* y) {
  constexpr Index pair = 2 * simd::lanes;
  for (; end - col > pair; col += pair, y += pair) small_row_tile<2>(linear, col, x, y);
  end - col > simd::lanes ? small_row_tile<2>(linear, col, x, y)
                          : small_row_tile<1>(linear, col, x, y);
}

template <int Rows, int Vectors>
void small_strip(const Linear& given, Index col, ConstView x, View y) {
  const Linear linear = given;  // A copy, which the stores cannot alias.
  const Index count = std::min(simd::lanes, y.cols - (Vectors - 1) * simd::lanes);
  // The last tile overlaps the one before it. Fewer rows than a tile's each fill one.
  const bool few = y.rows < Rows;
  for (Index row = 0; row < y.rows; row += few ? 1 : Rows) {
    const Index top = few ? row : std::min(row, y.rows - Rows);
    small_tile<Rows, Vectors>(linear, col, x.row(0, top), few ? 0 : x.stride, y.row(0, top),
                              few ? 0 : y.stride, count);
  }
}

/// For any rows, on the calling thread. The columns of `y` are the layer's from `first`.
inline void multiply_small(const Linear& linear, Index first, ConstView x, View y) {
  if (x.members == 1) y = y.joined();
  for (Index m = 0; m < y.members; ++m) {
    for (Index col = 0; col < y.cols; col += 2 * simd::lanes) {
      const auto strip = y.cols - col > simd::lanes ? small_strip<4, 2> : small_strip<8, 1>;
      strip(linear, first + m * y.cols + col, x.member(m),
            y.member(m).middle_cols(col, y.cols - col));
    }
  }
}

}  // namespace troupe::cpu
