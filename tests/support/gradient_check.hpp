#pragma once

// The one finite-difference test that every layer, combiner and sampler must pass.

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "support/images.hpp"

namespace troupe::test {

/// Whether `slope` is the derivative of the next batch's loss in `value`.
///
/// A ReLU's kink or a change of winner may lie within a step, and spoils a difference across it. So
/// where a central difference disagrees, one from either side alone, or a shorter one, may settle.
inline bool is_slope(Trainer<>& trainer, double loss, float& value, double slope) {
  const float centre = value;
  const auto rise = [&](float step) {
    value = centre + step;
    const double moved = trainer.gradient();
    value = centre;
    return moved - loss;
  };
  for (const float h : {0x1p-7F, 0x1p-9F, 0x1p-11F}) {
    const auto agrees = [&](double difference) {
      const double rounding = 3e-7 * loss / h;
      return std::abs(difference / (2 * h) - slope) <= rounding + 2e-3 * std::abs(slope);
    };
    const double up = rise(h);
    const double down = rise(-h);
    if (agrees(up - down) || agrees(4 * up - rise(2 * h)) || agrees(rise(-2 * h) - 4 * down)) {
      return true;
    }
  }
  return false;
}

/// Describes the first wrong value in the next batch's gradient, or returns nothing.
inline std::string gradient_fault(Trainer<>& trainer) {
  const double loss = trainer.gradient();
  const std::vector<float> slopes = values(trainer, &Parameter::gradient);
  if (slopes == std::vector<float>(slopes.size())) return "the whole gradient is 0";
  auto slope = slopes.begin();
  for (int number = 0; const Parameter& parameter : trainer.parameters()) {
    const View view = parameter.value;
    for (Index i = 0; i < view.size(); ++i, ++slope) {
      float& value = view(i / view.cols / view.rows, i / view.cols % view.rows, i % view.cols);
      if (is_slope(trainer, loss, value, *slope)) continue;
      return message("value ", i, " of parameter ", number, " has a wrong gradient of ", *slope);
    }
    ++number;
  }
  return "";
}

/// With a bias of exactly 0, a ReLU whose inputs are all 0 sits on its kink, where there is no
/// slope.
inline void leave_kinks(Trainer<>& trainer) {
  for (const Parameter& parameter : trainer.parameters()) {
    const View bias = parameter.value.joined();
    if (bias.rows == 1) std::replace(bias.data, bias.data + bias.cols, 0.0F, 0.1F);
  }
}

/// The same for a network, in classification and regression, plainly and with row weights and label
/// smoothing. It looks at a full first batch, and after a step at a short last one.
inline std::string gradient_fault(const Network<Cpu>& network, ImageShape image = {1, 5, 1}) {
  constexpr Index rows = 11;
  const Eigen::VectorXf weights = Eigen::VectorXf::LinSpaced(rows, 0, 3);
  for (const Dataset& data : {as_images(clouds(rows, image.size(), 4, 1), image),
                              as_images(curves(rows, image.size()), image)}) {
    for (const bool plain : {true, false}) {
      Trainer<> trainer(network, plain ? data : data.weighted(weights), Sgd{.rate = 0.01F},
                        {.batch = 7, .label_smoothing = plain ? 0 : 0.2F});
      leave_kinks(trainer);
      for (trainer.start_epoch(); trainer.steps_left() > 0; trainer.step()) {
        const std::string fault = gradient_fault(trainer);
        if (fault.empty()) continue;
        return message(fault, " in ", plain ? "plain " : "weighted ",
                       data.task() == Task::regression ? "regression" : "classification",
                       " at step ", trainer.steps());
      }
    }
  }
  return "";
}

}  // namespace troupe::test
