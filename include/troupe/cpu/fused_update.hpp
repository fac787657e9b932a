#pragma once

// A weight gradient that is never stored: each tile goes to the optimizer while it is in cache.

#include "troupe/cpu/linear.hpp"
#include "troupe/cpu/update.hpp"

namespace troupe::cpu {

/// The sink that updates weights. If `Turned`, it is given the transpose of their gradient.
template <bool Turned>
struct Learn {
  static constexpr Index rows = 16;
  static constexpr Index stride = strip_cols;

  const StepRule& rule;
  View weights;
  Index pitch;
  float* staged;

  float* place(Index, Index) const { return staged; }

  void finish(Index row, Index count, Index col, Index cols) const {
    if constexpr (Turned) {
      alignas(64) float upright[strip_cols][rows];
      transpose(staged, stride, count, cols, upright[0], rows);
      rule({&weights(0, col, row), weights.stride, upright[0], rows, cols, count, pitch});
    } else {
      rule({&weights(0, row, col), weights.stride, staged, stride, count, cols, pitch});
    }
  }
};

/// Roughly the multiply-adds of a weight gradient, or of its transpose.
inline Index gradient_cost(const Product& product) {
  const Index vectors = divide_up(product.cols, simd::lanes);
  // A tall tile loads more for each multiply-add than a pair does.
  if (takes_tall_tiles(product.cols)) return vectors * product.rows * product.terms * 4 / 3;
  return vectors * sampled_cost(product.a, product.rows, product.terms);
}

/// The gradient is x transposed times dy. That skips the zeros of x; its transpose skips those of
/// dy, which come from ReLUs, losers and unchosen nodes. Both give the same bits, so each piece
/// takes the cheaper.
inline void update_weights(Team& team, Copies x, ConstView dy, const Weights& weights,
                           const StepRule& rule) {
  share_gradient(
      team, x, dy, weights.value, [&](const Product& product, View piece, Multiplier& multiply) {
        alignas(64) float staged[Learn<true>::rows * strip_cols];
        // Turning a vector back takes about as long as twelve multiply-adds.
        const Index turning = 12 * product.rows * divide_up(product.cols, simd::lanes);
        if (gradient_cost(product.transposed()) + turning < gradient_cost(product)) {
          multiply(product.transposed(), Learn<true>{rule, piece, weights.pitch, staged});
        } else {
          multiply(product, Learn<false>{rule, piece, weights.pitch, staged});
        }
      });
}

}  // namespace troupe::cpu
