#include "troupe/analysis/metrics.hpp"

#include "analysis/reference.hpp"
#include "support/catch.hpp"

namespace troupe::test {
namespace {

const std::vector<int> labels{-1, 2, 10};

Matrix matrix(const std::vector<double>& values, Index cols) {
  const Eigen::Map<const Eigen::MatrixXd> by_column(values.data(), cols, std::ssize(values) / cols);
  return by_column.transpose().cast<float>();
}

Eigen::VectorXi integers(const std::vector<double>& values) {
  return matrix(values, 1).col(0).cast<int>();
}

void check_close(const std::vector<double>& found, const std::vector<double>& expected) {
  REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    CAPTURE(i, found[i], expected[i]);
    CHECK(std::abs(found[i] - expected[i]) < 1e-7 * (1 + std::abs(expected[i])));
  }
}

TEST_CASE("Classification scores and their baselines match scikit-learn") {
  const auto [model, baseline, unseen] =
      classification_metrics(matrix(sklearn::probabilities, 3), integers(sklearn::truth), labels);
  check_close({model.accuracy, model.log_loss, model.calibration_error, model.auc},
              sklearn::scores);
  check_close({baseline.accuracy, baseline.log_loss, baseline.calibration_error, baseline.auc},
              sklearn::baseline_scores);
  CHECK(unseen.empty());
}

TEST_CASE("Precision, recall and the confusion matrix match scikit-learn") {
  const Eigen::VectorXi predicted = integers(sklearn::predicted);
  const Eigen::VectorXi truth = integers(sklearn::truth);
  const auto by = metrics_by_class(predicted, truth, labels);
  check_close({by[0].precision, by[1].precision, by[2].precision}, sklearn::precision);
  check_close({by[0].recall, by[1].recall, by[2].recall}, sklearn::recall);
  CHECK(confusion_matrix(predicted, truth, labels) == matrix(sklearn::confusion, 3).cast<Index>());
}

TEST_CASE("Regression scores and their baselines match scikit-learn") {
  const auto [model, baseline] =
      regression_metrics(matrix(sklearn::estimates, 2), matrix(sklearn::targets, 2));
  check_close({model.rmse, model.mae, model.r2}, sklearn::errors);
  check_close({baseline.rmse, baseline.mae, baseline.r2}, sklearn::baseline_errors);
}

TEST_CASE("An unseen label is counted as an error, never as another class") {
  const auto scored =
      classification_metrics(matrix({1, 0, 0, 0, 1, 0}, 3), integers({-1, 1}), labels);
  CHECK(scored.unseen == std::map<int, Index>{{1, 1}});
  CHECK(scored.model.accuracy == 0.5);
  CHECK(scored.model.log_loss == 0);
  CHECK(confusion_matrix(integers({-1, 2}), integers({-1, 1}), labels).sum() == 1);
}

TEST_CASE("What the rows do not define is NaN, and a sure mistake has a finite loss") {
  const auto scores = classification_metrics(matrix({1, 0, 0}, 3), integers({2}), labels).model;
  CHECK(std::isnan(scores.auc));
  CHECK(std::isfinite(scores.log_loss));
  CHECK(std::isnan(metrics_by_class(integers({-1}), integers({2}), labels)[1].precision));
  CHECK(std::isnan(regression_metrics(matrix({1, 2}, 1), matrix({3, 3}, 1)).model.r2));
}

TEST_CASE("Predictions that do not fit the targets are refused") {
  CHECK_THROWS_WITH(regression_metrics(matrix({1}, 1), matrix({1, 2}, 1)), says("1 predictions"));
  CHECK_THROWS_WITH(regression_metrics(matrix({1}, 1), matrix({1, 2}, 2)), says("1 values"));
  CHECK_THROWS_WITH(regression_metrics(matrix({NAN}, 1), matrix({1}, 1)), says("finite"));
}

TEST_CASE("Shares include an expert that is never picked") {
  CHECK(expert_shares(integers({0, 2, 2, 2}), 3) == std::vector{0.25, 0.0, 0.75});
}

}  // namespace
}  // namespace troupe::test
