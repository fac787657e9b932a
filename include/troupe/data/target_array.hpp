#pragma once

#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "troupe/data/dataset.hpp"
#include "troupe/data/task_rules.hpp"

namespace troupe {

/// Labels, probabilities or regression targets, a row for each sample.
struct TargetArray {
  std::string name;
  MatrixOf<double> values;
  /// What the file's type suggests: integers are classes, and floats are quantities.
  Task task = Task::classification;
  /// If the labels are words, the text of 0, 1 and so on.
  std::vector<std::string> names{};

  ValueCounts counts() const {
    return count_values({values.data(), values.data() + values.size()}, values.size());
  }

  /// Throws unless there is one whole number in each row, or else the probability of each class.
  Eigen::VectorXi labels() const {
    if (values.cols() > 1) {
      const std::vector<int> classes = likeliest_classes(name, quantities());
      return Eigen::VectorXi::Map(classes.data(), values.rows());
    }
    for (Index row = 0; row < values.rows(); ++row) {
      const double label = values(row, 0);
      if (label != std::floor(label) || label < std::numeric_limits<int>::min() ||
          label > std::numeric_limits<int>::max()) {
        fail(name, "the label of row ", row, " is ", label,
             " (counting from 0); expected a whole number that fits in 32 bits");
      }
    }
    return values.col(0).cast<int>();
  }

  /// Throws unless all are finite.
  Matrix quantities(const Origins& origins = {}) const {
    if (!names.empty()) fail(name, "holds words; expected numbers for regression");
    Matrix result = measured_from(origins, view_of(values));
    for (Index row = 0; row < result.rows(); ++row) {
      expect_finite_row(name, "the targets", view_of(result), row);
    }
    return result;
  }
};

/// The label or the regression targets of each of a set's rows.
inline MatrixOf<double> targets_of(const Dataset& data) {
  const bool classes = data.task() == Task::classification;
  MatrixOf<double> targets(data.size(), classes ? 1 : data.outputs());
  const Origins& origins = data.target_origins();
  double* next = targets.data();
  for (const int row : data.rows()) {
    for (Index c = 0; c < targets.cols(); ++c) {
      *next++ = classes ? data.labels()[data.classes()[row]]
                        : data.targets()(row, c) + (origins.empty() ? 0 : origins[c]);
    }
  }
  return targets;
}

}  // namespace troupe
