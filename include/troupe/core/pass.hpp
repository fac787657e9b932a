#pragma once

#include "troupe/core/objective.hpp"

namespace troupe {

/// One training step, as layers and combiners see it.
///
/// A device may record the step once an epoch and replay it. So what a policy does may depend on
/// `rows` and `epoch`, but on no count or state of its own.
template <class Device>
struct Pass {
  Device& device;
  /// Samples in this batch.
  Index rows;
  /// Epochs completed before this one.
  int epoch;
  const Objective& objective;
  Targets targets;
  /// Each member's loss on each row, as `loss` leaves it. Their sum is the step's loss.
  View losses;
  /// Where `learn` sends gradients: to this optimizer or, if it is null, to their store.
  const typename Device::Update* fused_update;

  /// This batch's rows of a view from `Builder::batch`.
  template <class T>
  BasicView<T> operator()(BasicView<T> view) const {
    return view.top(rows);
  }

  /// Scores each member of `outputs` against the targets, and writes the gradient of its mean loss.
  /// A combiner calls this once.
  void loss(ConstView outputs, View gradient) {
    if (targets.weights.cols > outputs.members) {
      fail("Trainer",
           "the members have row weights of their own; expected a combiner that scores each");
    }
    if (outputs.members == 1) losses = losses.member(0);
    device.loss(objective, outputs, targets, losses, gradient);
  }

  /// Takes the gradient of `weights` in y = x * weights. They may change at once, so a layer first
  /// works out the gradient of its input.
  void learn(ConstView x, ConstView dy, const Weights& weights) const {
    if constexpr (Device::fuses_update) {
      if (fused_update && weights.plain)
        return device.update_weights(x, dy, weights, *fused_update);
    }
    device.weight_gradient(x, dy, weights.gradient);
  }
};

}  // namespace troupe
