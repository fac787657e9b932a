// troupe evaluate

#include "device.hpp"
#include "files.hpp"
#include "pages.hpp"
#include "report.hpp"
#include "troupe/io/rows.hpp"

namespace troupe::cli {
namespace {

/// Beyond these many classes a confusion matrix is too wide to read.
constexpr Index most_classes_shown = 30;

template <class Value>
std::string cell(const Value& value, int width = 10) {
  return message(' ', std::setw(width - 1), value);
}

void report_metrics(Report& report, const Evaluation& scores, Task task) {
  report.line("", cell("model"), cell("baseline"));
  for (const AboutMetric& one : all_metrics) {
    if (one.task != task) continue;
    const std::string key(one.name);
    report[key] = scores.model[one.metric];
    report["baseline"][key] = scores.baseline[one.metric];
    report.line(one.title, cell(formatting::rounded(scores.model[one.metric])),
                cell(formatting::rounded(scores.baseline[one.metric])));
  }
  for (int number = 0; const double rmse : scores.member_rmse) {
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

void report_by_class(Report& report, const Model& model, const Evaluation& scores) {
  std::vector<std::vector<ClassMetrics>> columns{scores.classes};
  columns.insert(columns.end(), scores.member_classes.begin(), scores.member_classes.end());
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

}  // namespace

void evaluate(const Options& options) {
  const AnyPredictor device = open_predictor(options.device);
  const Model model = load_model(options.model);
  if (options.report) expect_pages(options, evaluation_inputs(options));
  const Results results =
      results_of(model, open_rows(model, options.data, Labels::needed, options.read.format), device,
                 options.report ? Keep::pictures : Keep::members);
  const Evaluation scores = evaluation_of(model, results);
  std::ranges::for_each(scores.notices, notice<std::string>);

  Report report(options.json);
  report["rows"] = scores.rows;
  report.line("rows", scores.rows, " of ", options.data.path);
  report.expert_shares(scores.expert_shares);
  report.unseen_labels(scores.unseen);
  report_metrics(report, scores, model.task());
  if (model.task() == Task::classification) report_by_class(report, model, scores);
  if (scores.confusion.size() > 0) report_confusion(report, scores.confusion, label_names(model));
  report.print();
  write_evaluation_page(options, model, results);
}

}  // namespace troupe::cli
