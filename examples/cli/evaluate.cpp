// troupe evaluate

#include "device.hpp"
#include "files.hpp"
#include "report.hpp"
#include "troupe/analysis/metrics.hpp"

namespace troupe::cli {
namespace {

/// Beyond these many classes a confusion matrix is too wide to read, or too large to hold.
constexpr Index most_classes_shown = 30;
constexpr Index most_classes_listed = 1000;

template <class Value>
std::string cell(const Value& value, int width = 10) {
  return message(std::setw(width), value);
}

void add_score(Report& report, const char* key, const char* name, double model, double baseline) {
  const auto show = [](double value) {
    return cell(std::isnan(value) ? "-" : message(std::setprecision(4), value));
  };
  report[key] = model;
  report["baseline"][key] = baseline;
  report.line(name, show(model), show(baseline));
}

void report_regression(Report& report, const Matrix& predicted, const std::vector<Matrix>& members,
                       const Matrix& truth) {
  const auto [scores, baseline] = regression_metrics(predicted, truth);
  add_score(report, "rmse", "RMSE", scores.rmse, baseline.rmse);
  add_score(report, "mae", "MAE", scores.mae, baseline.mae);
  add_score(report, "r2", "R squared", scores.r2, baseline.r2);
  for (int number = 0; const Matrix& outputs : members) {
    const double rmse = regression_metrics(outputs, truth).model.rmse;
    report["members"].push_back({{"rmse", rmse}});
    report.line(message("member ", ++number, " RMSE"), cell(message(std::setprecision(4), rmse)));
  }
}

Report::Value to_json(const std::vector<ClassMetrics>& classes) {
  Report::Value list;
  for (const ClassMetrics& of : classes) {
    list.push_back({{"label", of.label},
                    {"rows", of.rows},
                    {"precision", of.precision},
                    {"recall", of.recall}});
  }
  return list;
}

/// `columns` holds the whole model's metrics, then each member's.
void report_by_class(Report& report, const std::vector<std::vector<ClassMetrics>>& columns) {
  report["classes"] = to_json(columns[0]);
  std::string names = cell("model");
  for (std::size_t member = 1; member < columns.size(); ++member) {
    report["members"].push_back({{"classes", to_json(columns[member])}});
    names += cell(message("member ", member));
  }
  const auto table = [&](const char* title, double ClassMetrics::*metric) {
    report.heading(title);
    report.line("class", names);
    for (std::size_t c = 0; c < columns[0].size(); ++c) {
      report.line(message(columns[0][c].label), joined(columns, "", [&](const auto& column) {
                    return cell(percent(column[c].*metric, 1));
                  }));
    }
  };
  table("Precision", &ClassMetrics::precision);
  table("Recall", &ClassMetrics::recall);
}

void report_confusion(Report& report, const ConfusionMatrix& counts,
                      const std::vector<int>& labels) {
  std::vector<std::vector<Index>> rows;
  for (const auto& row : counts.rowwise()) rows.emplace_back(row.begin(), row.end());
  report["confusion"] = rows;
  if (counts.rows() > most_classes_shown) return;
  const auto width = std::max({message(counts.maxCoeff()).size(), message(labels.front()).size(),
                               message(labels.back()).size()});
  const auto show = [&](Index number) { return cell(number, static_cast<int>(width)); };
  report.heading("Confusion");
  report.line("true \\ predicted", joined(labels, " ", show));
  for (Index c = 0; c < counts.rows(); ++c) {
    report.line(message(labels[c]), joined(rows[c], " ", show));
  }
}

void report_classification(Report& report, const Model& model, const Matrix& probabilities,
                           const std::vector<Matrix>& members, const Eigen::VectorXi& truth) {
  const std::vector<int>& labels = model.labels();
  const auto [scores, baseline, unseen] = classification_metrics(probabilities, truth, labels);
  report.unseen_labels(unseen);
  add_score(report, "accuracy", "accuracy", scores.accuracy, baseline.accuracy);
  add_score(report, "log_loss", "log loss", scores.log_loss, baseline.log_loss);
  add_score(report, "calibration_error", "calibration error", scores.calibration_error,
            baseline.calibration_error);
  add_score(report, "auc", "AUC", scores.auc, baseline.auc);

  const Eigen::VectorXi predicted = model.labels_of(probabilities);
  std::vector<std::vector<ClassMetrics>> columns{metrics_by_class(predicted, truth, labels)};
  for (const Matrix& logits : members) {
    columns.push_back(metrics_by_class(model.labels_of(logits), truth, labels));
  }
  report_by_class(report, columns);
  if (model.outputs() <= most_classes_listed) {
    report_confusion(report, confusion_matrix(predicted, truth, labels), labels);
  }
}

}  // namespace

void evaluate(const Options& options) {
  const Device device(options.device);
  const Model model = load_model(options.model);
  const auto [samples, targets] = read_labelled(test_files(options.data, "--labels"));
  expect_features(samples, model.features());
  const SampleView x = samples.inputs.view();

  Report report(options.json);
  report["rows"] = samples.rows();
  report.line("rows", samples.rows(), " of ", samples.name);
  if (model.has_gate()) {
    report.expert_shares(expert_shares(device.experts(model, x), model.members()));
  }
  report.line("", cell("model"), cell("baseline"));
  const Matrix predicted = device.predict(model, x);
  const std::vector<Matrix> members = device.member_outputs(model, x);
  if (model.task() == Task::regression) {
    report_regression(report, predicted, members, targets.quantities());
  } else {
    report_classification(report, model, predicted, members, targets.labels());
  }
  report.print();
}

}  // namespace troupe::cli
