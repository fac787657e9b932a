#pragma once

// Formulas as a user would write them.

#include "troupe/core/step.hpp"

namespace troupe::test {

/// Uses all that a formula may, and is smooth nearly everywhere.
struct EveryFunction {
  auto operator()(auto x, auto y) const {
    const auto smooth = tanh(x) * sigmoid(y) - erf(x) / (2 + cos(y)) + sin(x) * exp(-x * x);
    const auto kinked = min(x, 0.3) + max(-x, y) + sqrt(abs(x) + 1) + log(1 + y * y);
    const auto steps = floor(y) + (y <= 0.25) + (y >= 1) + equal(floor(y), 0);
    return smooth + select(y > 0, kinked, softplus(x)) + 0.1 * steps;
  }
};

/// Cross-entropy that cares less for rows that are nearly right.
struct Focal {
  static constexpr Task task = Task::classification;

  auto operator()(auto log_probability, auto truth) const {
    const auto miss = 1 - exp(log_probability);
    return -truth * miss * miss * log_probability;
  }
};

}  // namespace troupe::test
