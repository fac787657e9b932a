#pragma once

// The three products of a linear layer, shared among threads.

#include <algorithm>

#include "troupe/core/panels.hpp"
#include "troupe/cpu/batch.hpp"
#include "troupe/cpu/product/multiply.hpp"
#include "troupe/cpu/team.hpp"

namespace troupe::cpu {

/// Few rows or terms leave a product waiting for memory, so each counts as a few more.
inline Index product_cost(ConstView out, Index terms) {
  return out.members * (out.rows + 4) * (terms + 4) * divide_up(out.cols, simd::lanes);
}

/// A rectangle of one member's output.
struct Part {
  Index share, member, row, rows, col, cols;
};

/// Calls `body(part, multiplier)` on parts that together cover `out`, whose values each sum
/// `terms`. Threads take members, then columns, and only then rows, so that the same thread uses
/// and updates a weight, and the weight stays in that core's cache. Parts follow the weights'
/// panels, if any. Returns how many threads read all rows of the first factor.
template <class Body>
Index share_out(Team& team, Precision precision, ConstView out, Index terms, Index panel_cols,
                const Body& body) {
  constexpr Index unit = 16;
  const Index row_units = divide_up(out.rows, unit);
  const Index cost = product_cost(out, terms);
  if (panel_cols == 0) {
    const Index wanted = divide_up(team.shares(cost), out.members);
    const Index most = out.cols / (row_units >= wanted ? strip_cols * 3 / 4 : unit);
    panel_cols = round_up(divide_up(out.cols, std::clamp<Index>(most, 1, wanted)), unit);
  }
  const Index panels = divide_up(out.cols, panel_cols);
  const Index scratch = Multiplier::scratch_bytes(std::max(out.rows, out.cols), precision);
  team.split({out.members * panels * row_units, cost, scratch}, [&](Share share) {
    Multiplier multiplier(share.scratch, precision);
    for (Index item = share.begin; item < share.end;) {
      const Index units = std::min(share.end - item, row_units - item % row_units);
      const Index row = item % row_units * unit;
      const Index col = item / row_units % panels * panel_cols;
      body(Part{share.number, item / row_units / panels, row,
                std::min(out.rows - row, units * unit), col, std::min(out.cols - col, panel_cols)},
           multiplier);
      item += units;
    }
  });
  return std::min(team.shares(cost), panels);
}

/// Whether members that share the input `x` can run as one wide product.
inline bool stacked(ConstView x, ConstPanels weights) {
  return x.members == 1 && weights.whole.side_by_side();
}

inline void affine(Team& team, Precision precision, Batch& batch, ConstView x, ConstPanels weights,
                   ConstView bias, bool relu, View y) {
  if (stacked(x, weights)) weights = weights.joined(), bias = bias.joined(), y = y.joined();
  const Copies input = batch.find(x);
  const Index readers = share_out(
      team, precision, y, x.cols, weights.panel_cols, [&](Part part, Multiplier& multiply) {
        const auto [share, m, row, rows, col, cols] = part;
        multiply({Factor::of(input.of(share), m).from(row, 0), Factor::of(weights.from(m, col)),
                  rows, x.cols, cols, &bias(m, 0, col), 0, relu},
                 Store{&y(m, row, col), y.stride});
      });
  batch.note_readers(x, readers);
}

inline void input_gradient(Team& team, Precision precision, ConstView dy, ConstPanels weights,
                           View dx) {
  // The sum runs across the panels, each adding to the last.
  const auto add_terms = [&](Part part, Index k, Index end, Multiplier& multiply) {
    const auto [share, m, row, rows, col, cols] = part;
    float* out = &dx(m, row, col);
    while (k < end) {
      const ConstView panel = weights.from(m, k);
      multiply({Factor::of(dy, m).from(row, k), Factor::of(panel).transposed().from(0, col), rows,
                panel.cols, cols, k == 0 ? nullptr : out, dx.stride},
               Store{out, dx.stride});
      k += panel.cols;
    }
  };
  const Index panels = weights.panel_cols == 0 ? 1 : divide_up(dy.cols, weights.panel_cols);
  const Index owners = std::min(team.shares(product_cost(dx, dy.cols)), panels);
  const Index strips = divide_up(dx.cols, strip_cols);
  if (owners == 1 || dx.members > 1 || strips < 2 * owners || 4 * dx.rows * owners > dy.cols) {
    share_out(team, precision, dx, dy.cols, 0,
              [&](Part part, Multiplier& multiply) { add_terms(part, 0, dy.cols, multiply); });
    return;
  }
  // A few rows are less to move between cores than the weights are. So each thread adds the terms
  // of its own panels, and passes the strip of sums on to the next.
  const Index scratch = Multiplier::scratch_bytes(dx.rows, precision);
  for (Index wave = 0; wave < strips + owners - 1; ++wave) {
    team.split({owners, Team::worth_all, scratch}, [&](Share share) {
      const Index col = (wave - share.number) * strip_cols;
      if (col < 0 || col >= dx.cols) return;
      const auto first_term = [&](Index owner) {
        return std::min(panels * owner / owners * weights.panel_cols, dy.cols);
      };
      Multiplier multiply(share.scratch, precision);
      add_terms({share.number, 0, 0, dx.rows, col, std::min(strip_cols, dx.cols - col)},
                first_term(share.begin), first_term(share.end), multiply);
    });
  }
}

/// Calls `body(product, piece, multiplier)` for pieces that cover the gradient of `weights`, which
/// is x transposed times dy.
template <class Body>
void share_gradient(Team& team, Precision precision, Copies input, ConstView dy, Panels weights,
                    const Body& body) {
  const ConstView x = input.original;
  if (stacked(x, weights)) weights = weights.joined(), dy = dy.joined();
  share_out(team, precision, weights.whole, x.rows, weights.panel_cols,
            [&](Part part, Multiplier& multiply) {
              const auto [share, m, row, rows, col, cols] = part;
              body(Product{Factor::of(input.of(share), m).transposed().from(row, 0),
                           Factor::of(dy, m).from(0, col), rows, x.rows, cols},
                   weights.from(m, col).middle_rows(row, rows), multiply);
            });
}

inline void weight_gradient(Team& team, Precision precision, Copies x, ConstView dy,
                            Panels gradient) {
  share_gradient(team, precision, x, dy, gradient,
                 [](const Product& product, View out, Multiplier& multiply) {
                   multiply(product, Store{out.data, out.stride});
                 });
}

}  // namespace troupe::cpu
