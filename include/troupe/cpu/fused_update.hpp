#pragma once

// A weight gradient that is never stored: each tile goes to the optimizer while it is at hand.

#include <algorithm>
#include <utility>

#include "troupe/cpu/linear.hpp"
#include "troupe/cpu/update.hpp"

namespace troupe::cpu {

/// The sink that updates weights while their gradient is in registers.
struct Learn {
  const StepRule& rule;
  View weights;

  void take(Block& block, Tile tile, Index row, Index col) const {
    if (const TileKernels kernels = rule.tiles_for(simd::lanes)) {
      block.c = &weights(0, row, col), block.c_stride = weights.stride;
      return kernels(tile, divide_up(block.cols, simd::lanes))(block, rule.constants());
    }
    // A rule that was not compiled with these kernels gets the gradient through the first-level
    // cache. Its vectors may be wider than these, and must not reach into the next strip.
    constexpr Index run = 8;
    alignas(64) float gradient[run][widest_strip];
    const Index cols = std::exchange(block.cols, round_up(block.cols, simd::lanes));
    for (Index done = 0; done < block.rows; done += run) {
      const Index rows = std::min(run, block.rows - done);
      Block some = block.middle_rows(done, rows);
      write_block(some, tile, gradient[0], widest_strip);
      rule.apply_within(weights.middle_rows(row + done, rows).middle_cols(col, cols),
                        View::matrix(gradient[0], rows, cols, widest_strip));
    }
  }
};

/// The same for the transpose of their gradient, which it turns upright a cache line at a time.
struct LearnTurned {
  const StepRule& rule;
  View weights;
  /// Whether the layer is too large to stay in a core's cache.
  bool distant;

  void take(const Block& block, Tile tile, Index row, Index col) const {
    constexpr Index line = 16;
    alignas(64) float turned[line][widest_strip];
    alignas(64) float upright[widest_strip][line];
    // The update walks down columns, which the processor cannot foresee. So what the next strip
    // will update is fetched meanwhile, a little after every few rows.
    const bool fetches = distant && tile != Tile::tall && col + 2 * block.cols <= weights.rows;
    const Index run = fetches ? 2 : line;
    const Index share = divide_up(block.cols * weights.stride, block.rows);
    for (Index done = 0; done < block.rows; done += line) {
      const Index rows = std::min(line, block.rows - done);
      for (Index i = 0; i < rows; i += run) {
        if (fetches)
          rule.prefetch(weights.row(0, col + block.cols) + (done + i) * share, run * share);
        Block some = block.middle_rows(done + i, std::min(run, rows - i));
        write_block(some, tile, turned[i], widest_strip);
      }
      transpose(turned[0], widest_strip, rows, block.cols, upright[0], line);
      rule(weights.middle_rows(col, block.cols).middle_cols(row + done, rows),
           View::matrix(upright[0], block.cols, rows, line));
    }
  }
};

/// Roughly the multiply-adds of a weight gradient, or of its transpose.
inline Index gradient_cost(const Product& product, Form form) {
  const Index vectors = divide_up(product.cols, simd::lanes);
  // A tall tile loads more for each multiply-add than a pair does.
  if (takes_tall_tiles(product.cols))
    return vectors * product.rows * values_for(product.terms, form) * 4 / 3;
  return vectors * sampled_cost(product.a, product.rows, product.terms, form);
}

/// The gradient is x transposed times dy. That skips the zeros of x; its transpose skips those of
/// dy, which come from ReLUs, losers and unchosen nodes. Both give the same bits, so each piece
/// takes the cheaper.
inline void update_weights(Team& team, Precision precision, Copies x, ConstView dy, Panels weights,
                           const StepRule& rule) {
  const bool distant = weights.whole.size() > 1 << 19;
  const Form form = form_for(precision);
  share_gradient(
      team, precision, x, dy, weights,
      [&](const Product& product, View piece, Multiplier& multiply) {
        // Turning a vector back takes about as long as twelve multiply-adds.
        const Index turning = 12 * product.rows * divide_up(product.cols, simd::lanes);
        if (gradient_cost(product.transposed(), form) + turning < gradient_cost(product, form)) {
          multiply(product.transposed(), LearnTurned{rule, piece, distant});
        } else {
          multiply(product, Learn{rule, piece});
        }
      });
}

}  // namespace troupe::cpu
