#pragma once

// The three products of a linear layer, shared among threads.

#include <algorithm>

#include "troupe/cpu/product/multiply.hpp"
#include "troupe/cpu/team.hpp"

namespace troupe::cpu {

/// Calls `body(part, offset in out, scratch)` on parts of `product_of(member)` that together
/// cover `out`. Threads take members, then columns, and only then rows, so that the same thread
/// uses and updates a weight, and the weight stays in that core's cache.
template <class ProductOf, class Body>
void share_out(Team& team, ConstView out, const ProductOf& product_of, const Body& body) {
  constexpr Index unit = 16;
  const Index terms = product_of(0).terms;
  const Index row_units = divide_up(out.rows, unit);
  const Index col_units = divide_up(out.cols, unit);
  // Few rows or terms leave a product waiting for memory, so each counts as a few more.
  const Index cost = out.members * (out.rows + 4) * (terms + 4) * divide_up(out.cols, simd::lanes);
  const Index wanted = divide_up(team.shares(cost), out.members);
  const Index narrowest = row_units >= wanted ? strip_cols * 7 / 8 : unit;
  const Index panels = std::clamp<Index>(out.cols / narrowest, 1, wanted);

  const Index scratch_bytes = ProductScratch::bytes(std::max(out.rows, out.cols), terms);
  team.split({out.members * panels * row_units, cost, scratch_bytes}, [&](Share share) {
    for (Index item = share.begin; item < share.end;) {
      const Index member = item / row_units / panels;
      const Index panel = item / row_units % panels;
      const Index units = std::min(share.end - item, row_units - item % row_units);
      const Index row = item % row_units * unit;
      const Index col = col_units * panel / panels * unit;
      const Index rows = std::min(out.rows - row, units * unit);
      const Index cols = std::min(out.cols, col_units * (panel + 1) / panels * unit) - col;
      body(product_of(member).part(row, rows, col, cols), out.row(member, row) + col - out.data,
           *reinterpret_cast<ProductScratch*>(share.scratch));
      item += units;
    }
  });
}

template <class ProductOf>
void store_product(Team& team, View out, const ProductOf& product_of) {
  share_out(team, out, product_of, [&](const Product& part, Index offset, ProductScratch& scratch) {
    multiply(part, scratch, Store{out.data + offset, out.stride});
  });
}

/// Whether members that share the input `x` can run as one wide product.
inline bool stacked(ConstView x, ConstView weights, ConstView y) {
  return x.members < y.members && weights.side_by_side() && y.side_by_side();
}

inline void affine(Team& team, ConstView x, ConstView weights, ConstView bias, bool relu, View y) {
  if (stacked(x, weights, y) && bias.side_by_side()) {
    weights = weights.joined(), bias = bias.joined(), y = y.joined();
  }
  store_product(team, y, [&](Index m) {
    return Product{Factor::of(x, m), Factor::of(weights, m), y.rows, x.cols,
                   y.cols,           bias.row(m, 0),         relu};
  });
}

inline void input_gradient(Team& team, ConstView dy, ConstView weights, View dx) {
  store_product(team, dx, [&](Index m) {
    return Product{Factor::of(dy, m), Factor::of(weights, m).transposed(), dx.rows, dy.cols,
                   dx.cols};
  });
}

/// x transposed times dy, for each member of `out`.
struct WeightGradient {
  ConstView x;
  ConstView dy;
  View out;

  WeightGradient(ConstView input, ConstView gradient, View to) : x(input), dy(gradient), out(to) {
    if (stacked(x, out, dy)) dy = dy.joined(), out = out.joined();
  }

  Product operator()(Index m) const {
    return {Factor::of(x, m).transposed(), Factor::of(dy, m), x.cols, x.rows, dy.cols};
  }
};

}  // namespace troupe::cpu
