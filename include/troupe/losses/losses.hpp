#pragma once

// The built-in losses. troupe/losses/loss.hpp says what a loss is.

#include <string>

#include "troupe/core/formula/term.hpp"
#include "troupe/core/formulas.hpp"
#include "troupe/core/shortest_text.hpp"
#include "troupe/core/step.hpp"

namespace troupe {

/// What is done to regression targets before a loss sees them, and undone in the model.
enum class Scaling {
  /// To a mean of 0 and a deviation of 1, so that one rate suits prices and probabilities alike.
  standardised,
  /// Divided by their mean. None may be negative.
  by_mean,
  /// Divided by that. All must be above 0.
  by_geometric_mean,
  none,
};

/// The default for classes: -probability * log_probability.
struct CrossEntropy : NegativeProduct {
  static constexpr Task task = Task::classification;

  static std::string text() { return "cross-entropy"; }
};

/// The default for regression: it predicts the mean.
struct Squared : SquaredDifference {
  static constexpr int degree = 2;

  static std::string text() { return "squared"; }
};

/// Predicts the median.
struct Absolute {
  static constexpr int degree = 1;

  static std::string text() { return "absolute"; }
  auto operator()(auto output, auto target) const { return abs(output - target); }
};

/// Half the square of an error up to `delta` deviations of the target, and straight beyond.
struct Huber {
  double delta = 1;

  static constexpr int degree = 2;

  void validate() const { expect_positive("Huber", "delta", delta); }
  std::string text() const { return "huber:" + exactly(delta); }

  auto operator()(auto output, auto target) const {
    const auto error = abs(output - target);
    return select(error < delta, 0.5 * error * error, delta * (error - 0.5 * delta));
  }
};

/// Predicts the value that this fraction of the targets lies below.
struct Quantile {
  double level = 0.5;

  static constexpr int degree = 1;

  void validate() const {
    expect(level > 0 && level < 1, "Quantile", "level", level, "a fraction between 0 and 1");
  }
  std::string text() const { return "quantile:" + exactly(level); }

  auto operator()(auto output, auto target) const {
    return max(level * (target - output), (level - 1) * (target - output));
  }
};

/// For counts: half the deviance of a Poisson distribution whose mean is exp(output).
struct Poisson {
  static constexpr Scaling scaling = Scaling::by_mean;
  static constexpr int degree = 1;

  static std::string text() { return "poisson"; }
  static auto link(auto output) { return exp(output); }

  auto operator()(auto output, auto target) const {
    return exp(output) - target + target * (log(max(target, 1e-30)) - output);
  }
};

/// For amounts above 0 with a long tail, such as prices: squared error of the logarithm, so that
/// only the ratio to the target counts. It predicts the geometric mean.
struct Logarithmic {
  static constexpr Scaling scaling = Scaling::by_geometric_mean;

  static std::string text() { return "logarithmic"; }
  static auto link(auto output) { return exp(output); }

  auto operator()(auto output, auto target) const {
    return SquaredDifference{}(output, log(max(target, 1e-30)));
  }
};

}  // namespace troupe
