#pragma once

// A weight gradient that is never stored: each tile goes to the optimizer while it is in cache.

#include "troupe/cpu/linear.hpp"
#include "troupe/cpu/update.hpp"

namespace troupe::cpu {

/// The sink that updates weights. If `Turned`, it is given the transpose of their gradient.
template <bool Turned>
struct Learn {
  static constexpr Index stride = strip_cols;

  const Product& product;
  const StepRule& rule;
  ProductScratch& scratch;
  float* weights;
  Index weight_stride;
  Index pitch;

  /// A sum over one block is used at once, so a few rows, always in cache, are enough.
  float* place(Index row, Index) const {
    return scratch.staged[row & ((product.terms > block_terms ? band_rows : 16) - 1)];
  }

  void finish(Index row, Index rows, Index col, Index cols) const {
    if constexpr (!Turned) {
      if (row + 4 + rows <= product.rows) rule.prefetch(patch(row + 4, rows, col, cols));
      rule(patch(row, rows, col, cols, place(row, col), stride));
    } else {
      // These rows are columns of the weights: gather a vector's worth. Meanwhile each tile fetches
      // its share of the weights that come after them.
      const Index first = row / simd::lanes * simd::lanes;
      const Index done = row + rows - first;
      if (first + 16 < product.rows) {
        const Index from = cols * (row - first) / simd::lanes;
        rule.prefetch(patch(col + from, cols * done / simd::lanes - from, first + 16, 1));
      }
      if (done < simd::lanes && row + rows < product.rows) return;
      transpose(place(first, col), stride, done, cols, scratch.turned[0], simd::lanes);
      rule(patch(col, cols, first, done, scratch.turned[0], simd::lanes));
    }
  }

  Patch patch(Index row, Index rows, Index col, Index cols, const float* gradient = nullptr,
              Index gradient_stride = 0) const {
    return {weights + row * weight_stride + col,
            weight_stride,
            gradient,
            gradient_stride,
            rows,
            cols,
            pitch};
  }
};

/// Roughly the multiply-adds of a weight gradient, or of its transpose.
inline double gradient_cost(const Product& product) {
  // A tall tile loads more for each multiply-add than a wide one.
  const double share =
      product.wide() ? listed_share(product.a.transposed(), product.terms, product.rows) : 1.3;
  return share *
         static_cast<double>(product.rows * product.terms * divide_up(product.cols, simd::lanes));
}

/// The gradient is x transposed times dy. That skips the zeros of x; its transpose skips those of
/// dy, which come from ReLUs, losers and unchosen nodes. Both give the same bits, so each thread
/// takes the cheaper.
inline void update_weights(Team& team, ConstView x, ConstView dy, const Parameter& weights,
                           const StepRule& rule) {
  const WeightGradient gradient(x, dy, weights.value);
  const View out = gradient.out;
  share_out(team, out, gradient, [&](const Product& part, Index offset, ProductScratch& scratch) {
    const Product turned = part.transposed();
    const auto turning = static_cast<double>(12 * part.rows * divide_up(part.cols, simd::lanes));
    float* first = out.data + offset;
    if (gradient_cost(turned) + turning < gradient_cost(part)) {
      multiply(turned, scratch,
               Learn<true>{turned, rule, scratch, first, out.stride, weights.pitch});
    } else {
      multiply(part, scratch, Learn<false>{part, rule, scratch, first, out.stride, weights.pitch});
    }
  });
}

}  // namespace troupe::cpu
