#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "troupe/data/dataset.hpp"
#include "troupe/model.hpp"

namespace troupe {

struct Score {
  /// Mean cross-entropy, or mean squared error in the target's units.
  double loss = 0;
  /// The fraction of rows classified rightly; 0 for regression.
  double accuracy = 0;
};

/// Scores a `Model` or a `SpreadModel` on a subset of the data that it was trained on. If an output
/// overflows, the loss is infinite.
template <class AnyModel = Model>
Score score(const AnyModel& model, const Dataset& data, Workspace& workspace) {
  constexpr Index block = 512;
  Matrix x(std::min(block, data.size()), data.features());
  Matrix predictions(x.rows(), data.outputs());
  Score total;
  for (Index first = 0; first < data.size(); first += block) {
    const Index count = std::min(block, data.size() - first);
    const auto rows = std::span(data.rows()).subspan(first, count);
    cpu::gather(data.inputs().view(), rows, 1, view_of(x).top(count));
    try {
      model.predict(x.topRows(count), predictions.topRows(count), workspace);
    } catch (const Overflow&) {
      return {.loss = std::numeric_limits<double>::infinity()};
    }
    for (Index i = 0; i < count; ++i) {
      const float* predicted = &predictions(i, 0);
      const float* target = &data.targets()(rows[i], 0);
      const double weight = data.weight(rows[i]);
      if (data.task() == Task::regression) {
        for (Index c = 0; c < data.outputs(); ++c) {
          total.loss += weight * std::pow(double{predicted[c]} - target[c], 2);
        }
      } else {
        const float* truth = predicted + static_cast<Index>(*target);
        total.loss -= weight * std::log(std::max(*truth, std::numeric_limits<float>::min()));
        if (predicted + first_largest(predicted, data.outputs()) == truth) total.accuracy += weight;
      }
    }
  }
  const double size = data.total_weight();
  return {total.loss / size, total.accuracy / size};
}

}  // namespace troupe
