#pragma once

// The finite-difference test that every layer, combiner, sampler and loss must pass.

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "troupe/optimizers/sgd.hpp"
#include "troupe/train/trainer.hpp"

namespace troupe {
namespace checking {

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
      const double rounding = 3e-7 * std::abs(loss) / h;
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

inline float& value_at(View view, Index i) {
  return view(i / view.cols / view.rows, i / view.cols % view.rows, i % view.cols);
}

/// With a bias of exactly 0, a ReLU whose inputs are all 0 sits on its kink, where there is no
/// slope.
inline void leave_kinks(Trainer<>& trainer) {
  for (const Parameter& parameter : trainer.parameters()) {
    const View bias = parameter.value.joined();
    if (bias.rows == 1) std::replace(bias.data, bias.data + bias.cols, 0.0F, 0.1F);
  }
}

/// Eleven random samples of that shape: in four classes, with the probabilities of four, and with
/// two positive targets in very different units.
inline std::vector<Dataset> problems(ImageShape image) {
  constexpr int rows = 11;
  Draws<float> draws{Stream(1), 0, normal_quantiles().data()};
  const auto random = [&](Index cols) {
    Matrix values(rows, cols);
    for (Index i = 0; i < values.size(); ++i, ++draws.position) values.data()[i] = draws.normal();
    return values;
  };
  const Matrix x = random(image.size());
  Matrix shares = random(4);
  Matrix amounts = random(2);
  Eigen::VectorXi labels(rows);
  for (int r = 0; r < rows; ++r) {
    labels[r] = r % 4;
    cpu::softmax_row(&shares(r, 0), 4, &shares(r, 0));
    amounts(r, 0) = std::abs(amounts(r, 0));
    amounts(r, 1) = 500 + 100 * amounts(r, 1);
  }
  return {classification(images(x, image), labels), soft_classification(images(x, image), shares),
          regression(images(x, image), amounts)};
}

}  // namespace checking

/// Describes the first wrong value in the next batch's gradient, or returns nothing.
inline std::string gradient_fault(Trainer<>& trainer) {
  const double loss = trainer.gradient();
  std::vector<float> slopes;
  for (const Parameter& parameter : trainer.parameters()) {
    for (Index i = 0; i < parameter.value.size(); ++i) {
      slopes.push_back(checking::value_at(parameter.gradient, i));
    }
  }
  if (slopes == std::vector<float>(slopes.size())) return "the whole gradient is 0";
  auto slope = slopes.begin();
  for (int number = 0; const Parameter& parameter : trainer.parameters()) {
    for (Index i = 0; i < parameter.value.size(); ++i, ++slope) {
      if (checking::is_slope(trainer, loss, checking::value_at(parameter.value, i), *slope))
        continue;
      return message("value ", i, " of parameter ", number, " has a wrong gradient of ", *slope);
    }
    ++number;
  }
  return "";
}

/// The same for a network on samples of that shape, plainly and with row weights and label
/// smoothing. It looks at a full first batch, and after a step at a short last one. Without a
/// `loss`, it tries classification and regression under their own.
inline std::string gradient_fault(const Network<Cpu>& network, ImageShape image = {1, 5, 1},
                                  const std::optional<Loss>& loss = {}) {
  for (const Dataset& data : checking::problems(image)) {
    if (loss && (*loss)->objective.task != data.task()) continue;
    const Eigen::VectorXf weights = Eigen::VectorXf::LinSpaced(data.size(), 0, 3);
    for (const bool plain : {true, false}) {
      Trainer<> trainer(network, plain ? data : data.weighted(weights), Sgd{.rate = 0.01F},
                        {.batch = 7, .label_smoothing = plain ? 0 : 0.2F, .loss = loss});
      checking::leave_kinks(trainer);
      for (trainer.start_epoch(); trainer.steps_left() > 0; trainer.step()) {
        const std::string fault = gradient_fault(trainer);
        if (fault.empty()) continue;
        return message(fault, " in ", plain ? "plain " : "weighted ", name_of(data.task()),
                       " at step ", trainer.steps());
      }
    }
  }
  return "";
}

}  // namespace troupe
