#pragma once

// All that is said of a model on rows whose targets are known.

#include <array>
#include <string>
#include <vector>

#include "troupe/analysis/results.hpp"
#include "troupe/analysis/statistics.hpp"

namespace troupe {

enum class Metric { accuracy, log_loss, calibration_error, auc, rmse, mae, r2 };

struct AboutMetric {
  Metric metric;
  std::string_view name;
  /// For people.
  const char* title;
  Task task;
  bool higher_is_better;
};

inline constexpr std::array<AboutMetric, 7> all_metrics{
    {{Metric::accuracy, "accuracy", "accuracy", Task::classification, true},
     {Metric::log_loss, "log_loss", "log loss", Task::classification, false},
     {Metric::calibration_error, "calibration_error", "calibration error", Task::classification,
      false},
     {Metric::auc, "auc", "AUC", Task::classification, true},
     {Metric::rmse, "rmse", "RMSE", Task::regression, false},
     {Metric::mae, "mae", "MAE", Task::regression, false},
     {Metric::r2, "r2", "R squared", Task::regression, true}}};

inline const AboutMetric& about(Metric metric) {
  return all_metrics.at(static_cast<std::size_t>(metric));
}
inline Metric usual_metric(Task task) {
  return task == Task::regression ? Metric::rmse : Metric::accuracy;
}

/// A value for each metric. It is NaN for those of the other task.
struct Metrics {
  static constexpr double none = no_statistic;

  std::array<double, all_metrics.size()> values{none, none, none, none, none, none, none};

  double& operator[](Metric metric) { return values.at(static_cast<std::size_t>(metric)); }
  double operator[](Metric metric) const { return values.at(static_cast<std::size_t>(metric)); }

  static Metrics of(ClassificationScores s) {
    return {{s.accuracy, s.log_loss, s.calibration_error, s.auc, none, none, none}};
  }
  static Metrics of(RegressionScores s) { return {{none, none, none, none, s.rmse, s.mae, s.r2}}; }
};

struct Evaluation {
  /// Beyond so many classes a confusion matrix is too large to hold.
  static constexpr Index most_confused = 1000;

  /// A label of the rows that the model cannot predict. Those rows count as errors.
  struct Unseen {
    int label;
    /// A table's has one.
    std::string name;
    Index rows;
  };

  Index rows = 0;
  Metrics model{};
  /// Of always predicting these rows' class frequencies, or their mean.
  Metrics baseline{};
  std::vector<ClassMetrics> classes{};
  ConfusionMatrix confusion{};
  /// For each member, if their outputs were kept.
  std::vector<std::vector<ClassMetrics>> member_classes{};
  std::vector<double> member_rmse{};
  std::vector<double> expert_shares{};
  std::vector<Unseen> unseen{};
  std::vector<std::string> notices{};
};

/// The labels of the rows that are none of the model's.
inline std::vector<Evaluation::Unseen> unseen_in(const Truth& truth,
                                                 const std::vector<int>& labels) {
  std::map<int, Index> counts;
  for (const int label : truth.targets.labels()) {
    if (!std::ranges::binary_search(labels, label)) ++counts[label];
  }
  std::vector<Evaluation::Unseen> all;
  all.reserve(counts.size());
  for (const auto& [label, rows] : counts) {
    all.push_back(
        {label, truth.unseen_names.contains(label) ? truth.unseen_names.at(label) : "", rows});
  }
  return all;
}

/// What a user should know of rows that score a model with these labels.
inline std::vector<std::string> notices_of(const Truth& truth, const std::vector<int>& labels) {
  constexpr std::size_t most_named = 10;
  std::vector<std::string> notices = truth.notices;
  if (labels.empty()) return notices;
  Index total = 0;
  std::vector<std::string> names;
  for (const auto& [label, name, rows] : unseen_in(truth, labels)) {
    total += rows;
    if (names.size() < most_named) {
      names.push_back(name.empty() ? message(label) : cells::quote(name));
    } else if (names.size() == most_named) {
      names.emplace_back("...");
    }
  }
  if (total == 0) return notices;
  notices.push_back(message("warning: the model never saw the label of ", total, " test rows (",
                            formatting::joined(names, ", "), "); they count as errors"));
  return notices;
}

inline Evaluation evaluation_of(const Model& model, const Results& results) {
  Evaluation all{.rows = results.predicted.rows(),
                 .expert_shares = results.expert_shares,
                 .notices = notices_of(results.truth, model.labels())};
  if (model.task() == Task::regression) {
    const Matrix truth = results.truth.targets.quantities(model.parts().output_origins);
    const RegressionMetrics scores = regression_metrics(results.predicted, truth);
    all.model = Metrics::of(scores.model);
    all.baseline = Metrics::of(scores.baseline);
    for (const Matrix& outputs : results.members)
      all.member_rmse.push_back(regression_metrics(outputs, truth).model.rmse);
    return all;
  }
  const Eigen::VectorXi truth = results.truth.targets.labels();
  const std::vector<int>& labels = model.labels();
  const ClassificationMetrics scores = classification_metrics(results.predicted, truth, labels);
  all.model = Metrics::of(scores.model);
  all.baseline = Metrics::of(scores.baseline);
  const Eigen::VectorXi predicted = model.labels_of(results.predicted);
  all.classes = metrics_by_class(predicted, truth, labels);
  if (model.outputs() <= Evaluation::most_confused)
    all.confusion = confusion_matrix(predicted, truth, labels);
  for (const Matrix& logits : results.members) {
    all.member_classes.push_back(metrics_by_class(model.labels_of(logits), truth, labels));
  }
  all.unseen = unseen_in(results.truth, labels);
  return all;
}

template <class Device = Cpu>
Evaluation evaluate(const Model& model, const Rows& rows, Device device = Device()) {
  return evaluation_of(model, results_of(model, rows, std::move(device), Keep::members));
}

template <class Device = Cpu>
Evaluation evaluate(const Model& model, const Table& table, Device device = Device()) {
  return evaluate(model, rows_of(table, model.parts()), std::move(device));
}

template <class Device = Cpu>
Evaluation evaluate(const Model& model, const Dataset& data, Device device = Device()) {
  data.inputs().expect_shape("the data set", {1, model.features(), model.parts().image});
  return evaluate(model, rows_of(data), std::move(device));
}

}  // namespace troupe
