#pragma once

#include <utility>
#include <vector>

#include "troupe/data/dataset.hpp"

namespace troupe {

/// Multiplies each row's weight by its class's. `weights` follows the order of `labels()`.
inline Dataset weigh_classes(const Dataset& data, const std::vector<double>& weights) {
  if (data.task() != Task::classification) fail("weigh_classes", "a regression has no classes");
  if (weights.size() != data.labels().size()) {
    fail("weigh_classes", "there are ", weights.size(), " weights; expected ", data.outputs());
  }
  for (const double weight : weights) expect_not_negative("weigh_classes", "a weight", weight);
  Eigen::VectorXf rows(std::ssize(data.classes()));
  for (int row = 0; row < rows.size(); ++row) {
    const double weight = weights[data.classes()[row]];
    rows[row] = static_cast<float>(weight * data.weight(row));
  }
  return data.weighted(std::move(rows));
}

/// Weighs the classes so that each counts as much as any other.
inline Dataset balance_classes(const Dataset& data) {
  if (data.task() != Task::classification) fail("balance_classes", "a regression has no classes");
  std::vector<double> weights(data.labels().size());
  for (const int row : data.rows()) {
    weights[data.classes()[row]] += data.weight(row);
  }
  const double share = data.total_weight() / static_cast<double>(weights.size());
  for (double& weight : weights) weight = weight > 0 ? share / weight : 1;
  return weigh_classes(data, weights);
}

}  // namespace troupe
