#pragma once

// A weight gradient that is never stored: each tile goes to the optimizer while it is at hand.

#include "troupe/cpu/linear.hpp"
#include "troupe/cpu/update.hpp"

namespace troupe::cpu {

/// The sink that updates weights while their gradient is in registers.
struct Learn {
  const StepRule& rule;
  View weights;

  void take(Block block, Tile tile, Index row, Index col) const {
    block.c = &weights(0, row, col), block.c_stride = weights.stride;
    rule(block, tile);
  }
};

/// The same for the transpose of their gradient, which it turns upright a cache line at a time.
struct LearnTurned {
  const StepRule& rule;
  View weights;

  void take(const Block& block, Tile tile, Index row, Index col) const {
    constexpr Index line = 16;
    alignas(64) float turned[line][strip_cols];
    alignas(64) float upright[strip_cols][line];
    for (Index done = 0; done < block.rows; done += line) {
      const Block part = block.middle_rows(done, std::min(line, block.rows - done));
      write_block(part, tile, turned[0], strip_cols);
      transpose(turned[0], strip_cols, part.rows, part.cols, upright[0], line);
      rule(weights.middle_rows(col, part.cols).middle_cols(row + done, part.rows),
           View::matrix(upright[0], part.cols, part.rows, line));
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
inline void update_weights(Team& team, Copies x, ConstView dy, Panels weights,
                           const StepRule& rule) {
  share_gradient(team, x, dy, weights,
                 [&](const Product& product, View piece, Multiplier& multiply) {
                   // Turning a vector back takes about as long as twelve multiply-adds.
                   const Index turning = 12 * product.rows * divide_up(product.cols, simd::lanes);
                   if (gradient_cost(product.transposed()) + turning < gradient_cost(product)) {
                     multiply(product.transposed(), LearnTurned{rule, piece});
                   } else {
                     multiply(product, Learn{rule, piece});
                   }
                 });
}

}  // namespace troupe::cpu
