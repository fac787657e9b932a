#pragma once

// A loss and its targets, as devices take them.

#include <functional>

#include "troupe/core/formula/program.hpp"
#include "troupe/core/step.hpp"

namespace troupe {

class Cpu;

/// What rows should give, in a device's memory: either `classes` or `values`.
template <class Int, class Float>
struct BasicTargets {
  /// Each row's class, from 0.
  BasicView<Int> classes{};
  /// Regression values, or the probability of each class.
  BasicView<Float> values{};
  /// A column for each member, or one for all.
  BasicView<Float> weights{};
  /// The share of a row's probability that is spread evenly over all classes.
  float smoothing = 0;

  BasicTargets top(Index rows) const {
    return {classes.top(rows), values.top(rows), weights.top(rows), smoothing};
  }

  operator BasicTargets<const int, const float>() const {  // NOLINT(google-explicit-constructor)
    return {classes, values, weights, smoothing};
  }

  float weight(Index member, Index row) const {
    return weights(0, row, weights.cols == 1 ? 0 : member);
  }
};

using Targets = BasicTargets<const int, const float>;
using BatchTargets = BasicTargets<int, float>;

/// A row's loss is the sum over its outputs of a formula of the output and its target. For classes
/// the formula takes the logarithm of the output's softmax, and the class's true probability.
struct Objective {
  /// A GPU has these two compiled, and interprets any other.
  enum Kind { cross_entropy, squared, other };

  Task task = Task::regression;
  Kind kind = other;
  Program formula{};
  /// Its derivative in the first term.
  Program slope{};
  std::function<void(Cpu&, ConstView outputs, const Targets&, View losses, View gradient)> on_cpu{};
};

}  // namespace troupe
