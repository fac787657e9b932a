#pragma once

// The product of a small layer in prediction, for one row or many. A sum in the order of its terms
// would leave a single row waiting for each multiply-add. So here terms are summed in short runs,
// which overlap, and then the runs in their order.

#include <algorithm>

#include "troupe/core/formulas.hpp"
#include "troupe/core/view.hpp"
#include "troupe/cpu/simd.hpp"

namespace troupe::cpu {

/// y = x * weights + bias, then a ReLU if `relu`. Weights and bias are read in whole vectors.
struct PlainProduct {
  const float* x;
  const float* weights;
  const float* bias;
  float* y;
  Index terms;
  /// From one term's weights to the next one's.
  Index stride;
  bool relu;
};

inline constexpr int run_terms = 4;

/// Works out `Vectors` vectors of columns from `col`, of which the last holds `count`.
template <int Rows, int Vectors>
TROUPE_INLINE void small_tile(const PlainProduct& product, Index x_stride, Index y_stride,
                              Index col, Index count) {
  using simd::Floats, simd::lanes, simd::unrolled;
  const float* x = product.x;
  const float* weights = product.weights + col;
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
    ++x, weights += product.stride;
  };
  Floats sum[Rows * Vectors];
  each([&](int i, int, int v)
           TROUPE_INLINE_LAMBDA { sum[i] = simd::load(product.bias + col + v * lanes); });
  const float* end = x + product.terms;
  for (Index odd = product.terms & (run_terms - 1); odd > 0; --odd) add_term(sum);
  while (x != end) {
    Floats run[Rows * Vectors]{};
    unrolled<run_terms>([&](int) TROUPE_INLINE_LAMBDA { add_term(run); });
    each([&](int i, int, int) TROUPE_INLINE_LAMBDA { sum[i] += simd::opaque(run[i]); });
  }
  if (product.relu) each([&](int i, int, int) TROUPE_INLINE_LAMBDA { sum[i] = Rectify{}(sum[i]); });
  each([&, y = product.y + col](int i, int r, int v) TROUPE_INLINE_LAMBDA {
    simd::store(y + r * y_stride + v * lanes, sum[i], v + 1 < Vectors ? lanes : count);
  });
}

template <int Vectors>
[[gnu::noinline]] void small_row_tile(const PlainProduct& product, Index col) {
  small_tile<1, Vectors>(product, 0, 0, col, simd::lanes);
}

/// For one row, which it writes in whole vectors.
TROUPE_INLINE void multiply_small_row(const PlainProduct& product, Index cols) {
  Index col = 0;
  for (; col + simd::lanes < cols; col += 2 * simd::lanes) small_row_tile<2>(product, col);
  if (col < cols) small_row_tile<1>(product, col);
}

template <int Rows, int Vectors>
void small_strip(PlainProduct product, ConstView x, View y, Index col) {
  const Index count = std::min(simd::lanes, y.cols - col - (Vectors - 1) * simd::lanes);
  // The last tile overlaps the one before it. Fewer rows than a tile each fill one.
  const bool few = y.rows < Rows;
  const Index x_stride = few ? 0 : x.stride, y_stride = few ? 0 : y.stride;
  for (Index row = 0; row < y.rows; row += few ? 1 : Rows) {
    const Index top = few ? row : std::min(row, y.rows - Rows);
    product.x = x.row(0, top), product.y = y.row(0, top);
    small_tile<Rows, Vectors>(product, x_stride, y_stride, col, count);
  }
}

/// For any rows of all members, on the calling thread.
inline void multiply_small(ConstView x, ConstView weights, ConstView bias, bool relu, View y) {
  if (x.members == 1) y = y.joined();
  for (Index m = 0; m < y.members; ++m) {
    const PlainProduct product{
        nullptr, weights.row(m, 0), bias.row(m, 0), nullptr, x.cols, weights.stride, relu};
    for (Index col = 0; col < y.cols; col += 2 * simd::lanes) {
      const auto strip = col + simd::lanes < y.cols ? small_strip<4, 2> : small_strip<8, 1>;
      strip(product, x.member(m), y.member(m), col);
    }
  }
}

}  // namespace troupe::cpu
