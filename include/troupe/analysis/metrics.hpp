#pragma once

// How good predictions are, beside what knowing nothing about the inputs would score. A metric that
// the rows do not define, such as the precision of a class that is never predicted, is NaN.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include "troupe/core/ranking.hpp"
#include "troupe/core/sort.hpp"
#include "troupe/data/samples.hpp"

namespace troupe {

struct ClassificationScores {
  double accuracy = 0;
  /// Mean cross-entropy in nats. Probabilities count as at least float's epsilon.
  double log_loss = 0;
  /// The mean gap between confidence and accuracy, over 15 equal bins of confidence.
  double calibration_error = 0;
  /// The area under the ROC curve of each class against the rest, averaged over those that occur.
  double auc = 0;
};

struct ClassificationMetrics {
  ClassificationScores model;
  /// Of always predicting these rows' class frequencies.
  ClassificationScores baseline;
  /// The number of rows with each label that is none of the model's. They count as errors in the
  /// accuracy, and are left out of the other scores.
  std::map<int, Index> unseen;
};

struct ClassMetrics {
  int label = 0;
  /// That truly have this label.
  Index rows = 0;
  double precision = 0;
  double recall = 0;
};

/// Over several outputs, RMSE and MAE pool all values and R² is the mean of each output's.
struct RegressionScores {
  double rmse = 0;
  double mae = 0;
  double r2 = 0;
};

struct RegressionMetrics {
  RegressionScores model;
  /// Of always predicting these rows' mean.
  RegressionScores baseline;
};

using ConfusionMatrix = MatrixOf<Index>;

namespace metrics {

template <class Part, class Whole>
double ratio(Part part, Whole whole) {
  if (whole == 0) return std::numeric_limits<double>::quiet_NaN();
  return static_cast<double>(part) / static_cast<double>(whole);
}

inline void expect_rows(Index predictions, Index targets) {
  expect_size("metrics", "the number of rows", targets);
  if (predictions != targets) {
    fail("metrics", "there are ", predictions, " predictions; expected ", targets);
  }
}

inline void expect_predictions(const Matrix& predictions, Index rows, Index cols) {
  expect_rows(predictions.rows(), rows);
  expect_size("metrics", "the number of outputs", cols);
  if (predictions.cols() != cols) {
    fail("metrics", "a prediction has ", predictions.cols(), " values; expected ", cols);
  }
  for (Index row = 0; row < rows; ++row) {
    expect_finite_row("metrics", "the predictions", view_of(predictions), row);
  }
}

/// The place of each value in `labels`, or -1.
inline std::vector<Index> places(const Eigen::VectorXi& values, const std::vector<int>& labels) {
  if (!std::ranges::is_sorted(labels)) fail("metrics", "the labels are not in ascending order");
  std::vector<Index> result;
  for (const int value : values) {
    const auto found = std::ranges::lower_bound(labels, value);
    result.push_back(found != labels.end() && *found == value ? found - labels.begin() : -1);
  }
  return result;
}

/// The chance that a row of a class scores higher for it than a row of another. Ties count half.
inline double auc(const Matrix& scores, const std::vector<Index>& classes, Index positive) {
  std::vector<float> own;
  std::vector<float> others;
  for (Index row = 0; row < scores.rows(); ++row) {
    if (classes[row] < 0) continue;
    (classes[row] == positive ? own : others).push_back(scores(row, positive));
  }
  sort_numbers(own);
  sort_numbers(others);
  Index half_wins = 0;
  auto level = own.begin();
  auto above = own.begin();
  for (const float score : others) {
    while (level != own.end() && *level < score) ++level;
    while (above != own.end() && *above <= score) ++above;
    half_wins += (own.end() - level) + (own.end() - above);
  }
  return ratio(half_wins, 2 * own.size() * others.size());
}

template <class Predict>
RegressionScores regression_scores(const Matrix& truth, const Predict& predicted) {
  RegressionScores sums;
  for (Index c = 0; c < truth.cols(); ++c) {
    const double mean = truth.col(c).cast<double>().mean();
    double squares = 0;
    double spread = 0;
    for (Index r = 0; r < truth.rows(); ++r) {
      const double error = predicted(r, c, mean) - truth(r, c);
      squares += error * error;
      spread += std::pow(mean - truth(r, c), 2);
      sums.mae += std::abs(error);
    }
    sums.rmse += squares;
    sums.r2 += 1 - ratio(squares, spread);
  }
  return {std::sqrt(ratio(sums.rmse, truth.size())), ratio(sums.mae, truth.size()),
          ratio(sums.r2, truth.cols())};
}

}  // namespace metrics

/// `labels` names the columns of `probabilities`, as `Model::labels` does.
inline ClassificationMetrics classification_metrics(const Matrix& probabilities,
                                                    const Eigen::VectorXi& truth,
                                                    const std::vector<int>& labels) {
  using metrics::ratio;
  metrics::expect_predictions(probabilities, truth.size(), std::ssize(labels));
  const std::vector<Index> classes = metrics::places(truth, labels);
  ClassificationMetrics result;
  std::vector<Index> counts(labels.size());
  std::array<double, 15> gaps{};
  Index known = 0;
  Index right = 0;
  double loss = 0;
  for (Index row = 0; row < truth.size(); ++row) {
    if (classes[row] < 0) {
      ++result.unseen[truth[row]];
      continue;
    }
    const float* first = &probabilities(row, 0);
    const float* top = first + first_largest(first, std::ssize(labels));
    const int hit = top - first == classes[row] ? 1 : 0;
    const double bins = gaps.size();
    gaps[static_cast<Index>(std::clamp(*top * bins, 0.0, bins - 1))] += double{*top} - hit;
    loss -= std::log(double{std::max(first[classes[row]], std::numeric_limits<float>::epsilon())});
    ++counts[classes[row]], ++known, right += hit;
  }

  double gap = 0;
  for (const double in_bin : gaps) gap += std::abs(in_bin);
  double areas = 0;
  double entropy = 0;
  Index present = 0;
  for (Index c = 0; c < std::ssize(labels); ++c) {
    if (counts[c] == 0) continue;
    areas += metrics::auc(probabilities, classes, c);
    entropy -= ratio(counts[c], known) * std::log(ratio(counts[c], known));
    ++present;
  }
  result.model = {ratio(right, truth.size()), ratio(loss, known), ratio(gap, known),
                  ratio(areas, present)};
  result.baseline = {ratio(std::ranges::max(counts), truth.size()), entropy, 0, 0.5};
  return result;
}

/// Precision and recall for each of `labels`, which ascend.
inline std::vector<ClassMetrics> metrics_by_class(const Eigen::VectorXi& predicted,
                                                  const Eigen::VectorXi& truth,
                                                  const std::vector<int>& labels) {
  metrics::expect_rows(predicted.size(), truth.size());
  const std::vector<Index> said = metrics::places(predicted, labels);
  const std::vector<Index> classes = metrics::places(truth, labels);
  struct Counts {
    Index rows, said, right;
  };
  std::vector<Counts> counts(labels.size());
  for (Index row = 0; row < truth.size(); ++row) {
    if (classes[row] >= 0) ++counts[classes[row]].rows;
    if (said[row] >= 0) ++counts[said[row]].said;
    if (said[row] >= 0 && said[row] == classes[row]) ++counts[said[row]].right;
  }
  std::vector<ClassMetrics> result;
  result.reserve(labels.size());
  for (const Counts& of : counts) {
    result.push_back({labels[result.size()], of.rows, metrics::ratio(of.right, of.said),
                      metrics::ratio(of.right, of.rows)});
  }
  return result;
}

/// A row for each true label and a column for each predicted one. Other labels are left out.
inline ConfusionMatrix confusion_matrix(const Eigen::VectorXi& predicted,
                                        const Eigen::VectorXi& truth,
                                        const std::vector<int>& labels) {
  metrics::expect_rows(predicted.size(), truth.size());
  const std::vector<Index> said = metrics::places(predicted, labels);
  const std::vector<Index> classes = metrics::places(truth, labels);
  ConfusionMatrix counts = ConfusionMatrix::Zero(std::ssize(labels), std::ssize(labels));
  for (Index row = 0; row < truth.size(); ++row) {
    if (classes[row] >= 0 && said[row] >= 0) ++counts(classes[row], said[row]);
  }
  return counts;
}

inline RegressionMetrics regression_metrics(const Matrix& predicted, const Matrix& truth) {
  metrics::expect_predictions(predicted, truth.rows(), truth.cols());
  return {metrics::regression_scores(
              truth, [&](Index r, Index c, double) { return double{predicted(r, c)}; }),
          metrics::regression_scores(truth, [](Index, Index, double mean) { return mean; })};
}

/// The fraction of the rows that each member gets, from `Model::experts`.
inline std::vector<double> expert_shares(const Eigen::VectorXi& experts, Index members) {
  std::vector<double> shares;
  shares.reserve(members);
  for (int member = 0; member < members; ++member) {
    shares.push_back(metrics::ratio((experts.array() == member).count(), experts.size()));
  }
  return shares;
}

}  // namespace troupe
