// troupe evaluate

#include "files.hpp"
#include "pages.hpp"
#include "report.hpp"
#include "rows.hpp"
#include "troupe/analysis/metrics.hpp"

namespace troupe::cli {
namespace {

/// Beyond these many classes a confusion matrix is too wide to read, or too large to hold.
constexpr Index most_classes_shown = 30;
constexpr Index most_classes_listed = 1000;

template <class Value>
std::string cell(const Value& value, int width = 10) {
  return message(' ', std::setw(width - 1), value);
}

void add_score(Report& report, const char* key, const char* name, double model, double baseline) {
  report[key] = model;
  report["baseline"][key] = baseline;
  report.line(name, cell(formatting::rounded(model)), cell(formatting::rounded(baseline)));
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
    report.line(message("member ", ++number, " RMSE"), cell(message(std::setprecision(6), rmse)));
  }
}

/// A table's labels are text, and an array's are numbers.
Report::Value to_json(const Model& model, const std::vector<ClassMetrics>& classes) {
  const std::vector<std::string>& names = model.parts().label_names;
  Report::Value list;
  for (const ClassMetrics& of : classes) {
    list.push_back(
        {{"label", names.empty() ? Report::Value(of.label) : Report::Value(names[list.size()])},
         {"rows", of.rows},
         {"precision", of.precision},
         {"recall", of.recall}});
  }
  return list;
}

/// `columns` holds the whole model's metrics, then each member's.
void report_by_class(Report& report, const Model& model,
                     const std::vector<std::vector<ClassMetrics>>& columns) {
  report["classes"] = to_json(model, columns[0]);
  std::string names = cell("model");
  for (std::size_t member = 1; member < columns.size(); ++member) {
    report["members"].push_back({{"classes", to_json(model, columns[member])}});
    names += cell(message("member ", member));
  }
  const auto table = [&](const char* title, double ClassMetrics::*metric) {
    report.heading(title);
    report.line("class", names);
    for (std::size_t c = 0; c < columns[0].size(); ++c) {
      report.line(model.label_name(static_cast<Index>(c)),
                  joined(columns, "",
                         [&](const auto& column) { return cell(percent(column[c].*metric, 1)); }));
    }
  };
  table("Precision", &ClassMetrics::precision);
  table("Recall", &ClassMetrics::recall);
}

void report_confusion(Report& report, const ConfusionMatrix& counts,
                      const std::vector<std::string>& labels) {
  std::vector<std::vector<Index>> rows;
  for (const auto& row : counts.rowwise()) rows.emplace_back(row.begin(), row.end());
  report["confusion"] = rows;
  if (counts.rows() > most_classes_shown) return;
  std::size_t width = message(counts.maxCoeff()).size();
  for (const std::string& label : labels) width = std::max(width, label.size());
  const auto show = [&](const auto& value) { return cell(value, static_cast<int>(width) + 1); };
  report.heading("Confusion");
  report.line("true \\ predicted", joined(labels, "", show));
  for (Index c = 0; c < counts.rows(); ++c) {
    report.line(labels[c], joined(rows[c], "", show));
  }
}

void report_classification(Report& report, const Model& model, const Results& results) {
  const Matrix& probabilities = results.predicted;
  const Eigen::VectorXi truth = results.truth.targets.labels();
  const std::vector<int>& labels = model.labels();
  const auto [scores, baseline, unseen] = classification_metrics(probabilities, truth, labels);
  report.unseen_labels(unseen, results.truth.unseen_names);
  add_score(report, "accuracy", "accuracy", scores.accuracy, baseline.accuracy);
  add_score(report, "log_loss", "log loss", scores.log_loss, baseline.log_loss);
  add_score(report, "calibration_error", "calibration error", scores.calibration_error,
            baseline.calibration_error);
  add_score(report, "auc", "AUC", scores.auc, baseline.auc);

  const Eigen::VectorXi predicted = model.labels_of(probabilities);
  std::vector<std::vector<ClassMetrics>> columns{metrics_by_class(predicted, truth, labels)};
  for (const Matrix& logits : results.members) {
    columns.push_back(metrics_by_class(model.labels_of(logits), truth, labels));
  }
  report_by_class(report, model, columns);
  if (model.outputs() <= most_classes_listed) {
    report_confusion(report, confusion_matrix(predicted, truth, labels), label_names(model));
  }
}

}  // namespace

void evaluate(const Options& options) {
  const Device device(options.device);
  const Model model = load_model(options.model);
  if (options.report) expect_pages(options, evaluation_inputs(options));
  const Results results = run_on(open_rows(model, options, Labels::needed), model, device,
                                 options.report ? Members::with_pictures : Members::included);
  const TargetArray& targets = results.truth.targets;

  Report report(options.json);
  report["rows"] = results.predicted.rows();
  report.line("rows", results.predicted.rows(), " of ", options.data.path);
  report.expert_shares(results.expert_shares);
  report.line("", cell("model"), cell("baseline"));
  if (model.task() == Task::regression) {
    report_regression(report, results.predicted, results.members, targets.quantities());
  } else {
    report_classification(report, model, results);
  }
  report.print();
  write_evaluation_page(options, model, results);
}

}  // namespace troupe::cli
