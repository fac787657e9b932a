#pragma once

#include "troupe/core/matrix.hpp"
#include "troupe/core/random.hpp"

namespace troupe::bench {

/// So low that the weights stay near their start. At a usual rate, noise would kill most ReLUs,
/// and we would skip their zeros.
inline constexpr float rate_on_noise = 1e-6F;

/// Normal values, of which a share is then set to 0.
inline Matrix normal(Index rows, Index cols, float zeros = 0) {
  Matrix x(rows, cols);
  Draws<float> draws{Stream(0), 0, normal_quantiles().data()};
  for (; draws.position < x.size(); ++draws.position) {
    x.data()[draws.position] = draws.uniform(1) < zeros ? 0 : draws.normal();
  }
  return x;
}

/// Each class in turn.
inline Eigen::VectorXi labels_in_turn(Index rows, Index classes) {
  Eigen::VectorXi labels(rows);
  for (Index row = 0; row < rows; ++row) labels[row] = static_cast<int>(row % classes);
  return labels;
}

}  // namespace troupe::bench
