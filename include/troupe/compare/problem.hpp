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
  const bool classes = data.task() == Task::classification;
  MatrixOf<double> targets(data.size(), classes ? 1 : data.outputs());
  for (Index i = 0; const int row : data.rows()) {
    if (classes) {
      targets(i++, 0) = data.labels()[data.classes()[row]];
    } else {
      targets.row(i++) = data.targets().row(row).cast<double>();
    }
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
