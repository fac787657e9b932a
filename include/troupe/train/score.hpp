#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <span>

#include "troupe/model.hpp"
#include "troupe/train/state.hpp"
#include "troupe/train/targets.hpp"

namespace troupe {

/// Writes the head's outputs for some samples: probabilities, or values before their units.
using HeadOutputs = std::function<void(SampleView, const Eigen::Ref<Matrix>&)>;

namespace scoring {

inline Score of_classes(const float* predicted, const Dataset& data, int row, const Loss& loss) {
  const int label = data.classes()[row];
  Score score{.accuracy = first_largest(predicted, data.outputs()) == label ? 1.0 : 0.0};
  for (Index c = 0; c < data.outputs(); ++c) {
    const float truth = data.targets().size() > 0 ? data.targets()(row, c)
                        : c == label              ? 1.0F
                                                  : 0.0F;
    if (truth == 0 && loss->objective.kind == Objective::cross_entropy) continue;
    score.loss +=
        loss->at(std::log(std::max(predicted[c], std::numeric_limits<float>::min())), truth);
  }
  return score;
}

/// Its `rmse` is not yet a root.
inline Score of_values(const float* outputs, const float* truth, const TrainingTargets& targets) {
  const Loss& loss = targets.loss();
  const auto count = static_cast<double>(targets.units().size());
  Score score;
  for (const TrainingTargets::Units& units : targets.units()) {
    score.loss += std::pow(units.scale, loss->degree) * loss->at(*outputs, units.scaled(*truth));
    score.rmse +=
        std::pow(loss->link(*outputs++) * units.scale + units.offset - *truth++, 2) / count;
  }
  return score;
}

}  // namespace scoring

/// Scores a network, by the loss that it trains on, on a subset of the data that gave the
/// `targets`. If an output overflows, the loss is infinite.
inline Score score(const HeadOutputs& predict, const Dataset& data,
                   const TrainingTargets& targets) {
  constexpr Index block = 512;
  Matrix x(std::min(block, data.size()), data.features());
  Matrix outputs(x.rows(), data.outputs());
  Score total;
  for (Index first = 0; first < data.size(); first += block) {
    const Index count = std::min(block, data.size() - first);
    const auto rows = std::span(data.rows()).subspan(first, count);
    cpu::gather(data.inputs().view(), rows, 1, view_of(x).top(count));
    try {
      predict({.floats = view_of(x).top(count)}, outputs.topRows(count));
    } catch (const Overflow&) {
      return {.loss = std::numeric_limits<double>::infinity()};
    }
    for (Index i = 0; i < count; ++i) {
      const Score one =
          data.task() == Task::regression
              ? scoring::of_values(&outputs(i, 0), &data.targets()(rows[i], 0), targets)
              : scoring::of_classes(&outputs(i, 0), data, rows[i], targets.loss());
      const double weight = data.weight(rows[i]);
      total = {total.loss + weight * one.loss, total.accuracy + weight * one.accuracy,
               total.rmse + weight * one.rmse};
    }
  }
  const double size = data.total_weight();
  return {total.loss / size, total.accuracy / size, std::sqrt(total.rmse / size)};
}

}  // namespace troupe
