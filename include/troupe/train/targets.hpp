#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "troupe/data/dataset.hpp"
#include "troupe/train/rescaling.hpp"

namespace troupe {

/// Targets as training sees them, and the way back to their units.
struct TrainingTargets {
  /// A row's targets, then its weight.
  Matrix values;
  Operations units{};
};

/// Gives a column a mean of 0 and a deviation of 1 over the set's rows, and returns what they were.
inline std::pair<double, double> standardise(const Dataset& data, Matrix& values, Index column) {
  const double total = data.total_weight();
  double mean = 0;
  double variance = 0;
  for (const int row : data.rows()) mean += double{data.weight(row)} * values(row, column);
  mean /= total;
  for (const int row : data.rows()) {
    variance += data.weight(row) * std::pow(values(row, column) - mean, 2) / total;
  }
  // A constant target gets a deviation of 0, so the model returns exactly that constant.
  const double deviation = std::sqrt(variance);
  for (Index row = 0; row < values.rows(); ++row) {
    float& value = values(row, column);
    value = deviation > 0 ? static_cast<float>((value - mean) / deviation) : 0;
  }
  return {mean, deviation};
}

/// Weights get a mean of 1 and regression targets are standardised, so that one learning rate suits
/// prices and probabilities alike.
inline TrainingTargets training_targets(const Dataset& data) {
  const double mean_weight = data.total_weight() / static_cast<double>(data.size());
  expect_positive("Trainer", "the mean weight of the rows", mean_weight);
  const Index cols = data.targets().cols();
  Matrix values(data.targets().rows(), cols + 1);
  for (int row = 0; row < values.rows(); ++row) {
    std::copy_n(&data.targets()(row, 0), cols, &values(row, 0));
    values(row, cols) = static_cast<float>(data.weight(row) / mean_weight);
  }
  if (data.task() == Task::classification) return {std::move(values)};

  std::vector<float> scales;
  std::vector<float> offsets;
  for (Index column = 0; column < cols; ++column) {
    const auto [mean, deviation] = standardise(data, values, column);
    scales.push_back(static_cast<float>(deviation));
    offsets.push_back(static_cast<float>(mean));
  }
  return {std::move(values), {rescaling(scales, offsets)}};
}

}  // namespace troupe
