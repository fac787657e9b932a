#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

#include "troupe/core/error.hpp"

namespace troupe {

/// Where a run stands before a step.
struct Progress {
  /// The optimizer's own rate.
  float rate;
  /// Steps and epochs completed, and planned.
  std::int64_t step;
  std::int64_t steps;
  int epoch;
  int epochs;
  /// Each finished epoch's validation loss or, without validation, its training loss.
  const std::vector<double>& losses;
};

/// The learning rate for a step. Any such function will do.
using Schedule = std::function<float(const Progress&)>;

struct Constant {
  float operator()(const Progress& now) const { return now.rate; }
};

/// Multiplies the rate by `factor`, down to `floor`, after `patience` epochs in a row without a
/// lower loss.
struct Plateau {
  int patience = 3;
  float factor = 0.1F;
  float floor = 1e-4F;

  float operator()(const Progress& now) const {
    expect_size("Plateau", "patience", patience);
    expect_fraction("Plateau", "factor", factor);
    expect_not_negative("Plateau", "floor", floor);
    float rate = now.rate;
    double lowest = std::numeric_limits<double>::max();
    int waited = 0;
    for (const double loss : now.losses) {
      waited = loss < lowest ? 0 : waited + 1;
      lowest = std::min(lowest, loss);
      if (waited == patience) rate = std::max(rate * factor, std::min(rate, floor)), waited = 0;
    }
    return rate;
  }
};

/// Cuts the epochs into equal phases, and multiplies the rate by one of `factors` in each.
struct Phases {
  std::vector<float> factors{1, 0.1F};

  float operator()(const Progress& now) const {
    expect_size("Phases", "the number of factors", std::ssize(factors));
    return now.rate * factors[factors.size() * now.epoch / now.epochs];
  }
};

/// Rises to the rate over the first `warm_up` of the steps, then falls in a line towards zero.
struct LinearDecay {
  double warm_up = 0.05;

  float operator()(const Progress& now) const {
    expect_below_one("LinearDecay", "warm_up", warm_up);
    const double done = (static_cast<double>(now.step) + 0.5) / static_cast<double>(now.steps);
    return now.rate *
           static_cast<float>(done < warm_up ? done / warm_up : (1 - done) / (1 - warm_up));
  }
};

}  // namespace troupe
