#pragma once

// The data that the examples learn from.

#include <cmath>
#include <cstdint>
#include <numbers>

#include "troupe/troupe.hpp"

/// Points on four spiral arms, each labelled with its arm.
struct Spirals {
  troupe::Matrix x;
  Eigen::VectorXi y;

  Spirals(int points, std::uint64_t seed) : x(points, 2), y(points) {
    troupe::Draws<float> random{troupe::Stream(seed), 0};
    for (int i = 0; i < points; ++i, ++random.position) {
      y[i] = i % 4;
      const float radius = 0.2F + 2 * random.uniform(0);
      const float quarter_turns = static_cast<float>(y[i]) + 1.5F * radius + random.uniform(1) / 2;
      const float angle = quarter_turns * std::numbers::pi_v<float> / 2;
      x.row(i) << radius * std::cos(angle), radius * std::sin(angle);
    }
  }

  /// The percentage of points that a model labels rightly.
  double accuracy(const troupe::Model& model) const {
    return 100 * (model.classify(x).array() == y.array()).cast<double>().mean();
  }
};
