#pragma once

// Random operands in a device's layout, and plain references to hold kernels to.

#include <algorithm>
#include <cmath>

#include "support/property.hpp"
#include "troupe/core/buffer.hpp"
#include "troupe/core/random.hpp"
#include "troupe/core/view.hpp"

namespace troupe::test {

/// Calls `body(member, row, col)` for each value of a view.
template <class Body>
void for_each_value(ConstView view, const Body& body) {
  for (Index m = 0; m < view.members; ++m) {
    for (Index r = 0; r < view.rows; ++r) {
      for (Index c = 0; c < view.cols; ++c) body(m, r, c);
    }
  }
}

/// Members side by side, as in a batch: normal values, of which a share `density` is not zero.
struct Values {
  Buffer memory;
  View view;

  Values(Index members, Index rows, Index cols, double density = 1, std::uint64_t seed = 0)
      : memory(rows * padded(members * cols) * Index{sizeof(float)}),
        view(side_by_side(memory.as<float>(), members, rows, cols, padded(members * cols))) {
    Draws<float> draws{Stream(seed).fork(rows).fork(cols), 0, normal_quantiles().data()};
    for_each_value(view, [&](Index m, Index r, Index c) {
      view(m, r, c) = draws.uniform(1) < density ? draws.normal() : 0;
      ++draws.position;
    });
  }
};

/// Whether each value is within rounding of `expected(member, row, col)`, a sum of `terms` terms.
template <class Expected>
bool matches(ConstView view, Index terms, const Expected& expected) {
  const double tolerance = 2e-6 * static_cast<double>(terms + 4);
  bool all = true;
  for_each_value(view, [&](Index m, Index r, Index c) {
    all = all && std::abs(view(m, r, c) - expected(m, r, c)) <= tolerance;
  });
  return all;
}

template <class Term>
double sum_of(Index terms, const Term& term) {
  double sum = 0;
  for (Index k = 0; k < terms; ++k) sum += term(k);
  return sum;
}

/// `b` is a view, or a function of the same places.
template <class Expected>
bool equal(ConstView a, const Expected& b) {
  bool all = true;
  for_each_value(a, [&](Index m, Index r, Index c) { all = all && a(m, r, c) == b(m, r, c); });
  return all;
}

/// Inside a property: a size that is often awkward for vectors and blocks.
inline Index pick_size(Index most) {
  const Index awkward = *rc::gen::element<Index>(1, 2, 7, 16, 17, 64, 65, 101, 128, 129, 257);
  return pick(0, 1) == 0 && awkward <= most ? awkward : pick(1, most);
}

inline double pick_density() { return *rc::gen::element(0.0, 0.03, 0.2, 0.5, 0.9, 1.0); }

}  // namespace troupe::test
