#pragma once

// Test rows that training saw, and so say nothing of new ones.

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "troupe/analysis/evaluation.hpp"
#include "troupe/data/copies.hpp"

namespace troupe {

struct TestCopies {
  Index rows = 0;
  /// The accuracy or RMSE on the other test rows.
  double others_score = Metrics::none;
};

/// Of the test rows' samples. Doubles count only if all rows of both sides have them.
struct TestMarks {
  std::vector<RowMark> rounded;
  std::vector<RowMark> exact;

  void add(SampleView x) {
    add_marks({x.floats, x.bytes}, rounded);
    if (x.doubles) add_marks(x, exact);
  }
};

inline TestCopies find_test_copies(const Dataset& training, const Model& model,
                                   const Results& results, const TestMarks& test) {
  SampleView x = training.inputs().view();
  if (test.exact.size() < test.rounded.size()) x.doubles = {};
  const std::vector<RowMark>& marks = x.doubles ? test.exact : test.rounded;
  std::vector<RowMark> own;
  add_marks(x, own);
  own = with_targets(std::move(own), training);
  std::vector<RowMark> all;
  for (const int row : training.rows()) all.push_back(own[row]);

  const bool classes = model.task() == Task::classification;
  const TargetArray& truth = results.truth.targets;
  const Matrix values = classes ? Matrix() : truth.quantities(model.parts().output_origins);
  const Eigen::VectorXi labels = classes ? truth.labels() : Eigen::VectorXi();
  const std::vector<Index> places = metrics::places(labels, model.labels());
  for (Index row = 0; RowMark mark : marks) {
    if (classes) mark = marked_with(mark, static_cast<double>(places[row]));
    for (Index c = 0; c < values.cols(); ++c) mark = marked_with(mark, values(row, c));
    all.push_back(mark), ++row;
  }
  const std::vector<int> firsts = first_alike(all);
  TestCopies copies;
  double sum = 0;
  for (Index row = 0; row < std::ssize(marks); ++row) {
    if (firsts[training.size() + row] < training.size()) {
      ++copies.rows;
    } else if (classes) {
      sum += first_largest(&results.predicted(row, 0), model.outputs()) == places[row] ? 1 : 0;
    } else {
      sum += (results.predicted.row(row) - values.row(row)).cast<double>().array().square().mean();
    }
  }
  const double mean = metrics::ratio(sum, std::ssize(marks) - copies.rows);
  copies.others_score = classes ? mean : std::sqrt(mean);
  return copies;
}

inline std::string notice_of(TestCopies copies, Index tested, Task task) {
  const std::string score = task == Task::regression
                                ? message("RMSE is ", copies.others_score)
                                : "accuracy is " + formatting::percent(copies.others_score);
  return message(copies.rows, " of the ", tested, " test rows are copies of training rows",
                 copies.rows < tested ? "; on the others the " + score : "");
}

}  // namespace troupe
