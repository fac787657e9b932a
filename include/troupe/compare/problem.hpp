#pragma once

#include <functional>

#include "troupe/data/dataset.hpp"
#include "troupe/model.hpp"

namespace troupe {

/// Rows to train on, and rows to score the model on.
struct Problem {
  Dataset training;
  /// As the model takes them.
  Matrix test_inputs;
  /// A column of label values, or the regression targets.
  MatrixOf<double> test_targets;
  /// Completes a trained model, as with a table's columns.
  std::function<Model(const Model&)> finish = std::identity{};
};

/// The label value or the regression targets of each of a set's rows.
inline MatrixOf<double> targets_of(const Dataset& data) {
  MatrixOf<double> targets(data.size(), data.targets().cols());
  for (Index i = 0; i < data.size(); ++i) {
    targets.row(i) = data.targets().row(data.rows()[i]).cast<double>();
    if (data.task() == Task::classification) targets(i, 0) = data.labels()[Index(targets(i, 0))];
  }
  return targets;
}

inline Problem problem_of(Dataset training, const Dataset& test) {
  expect_size("compare", "the number of test rows", test.size());
  if (test.task() != training.task() || test.features() != training.features()) {
    fail("compare", "the test rows have another task or width than the training rows");
  }
  Matrix x(test.size(), test.features());
  cpu::gather(test.inputs().view(), test.rows(), test.inputs().scale() / training.inputs().scale(),
              view_of(x));
  return {std::move(training), std::move(x), targets_of(test)};
}

}  // namespace troupe
