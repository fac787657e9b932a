#include "pages.hpp"

#include "files.hpp"
#include "output.hpp"
#include "troupe/analysis/report.hpp"
#include "troupe/compare/grid.hpp"
#include "troupe/io/atomic_file.hpp"
#include "troupe/job/train.hpp"

namespace troupe::cli {
namespace {

namespace fs = std::filesystem;
using report::counted;
using report::grouped;

/// A page may be passed on, so it names no folder above this one.
std::string last_name(const std::string& path) {
  const fs::path whole = fs::absolute(path).lexically_normal();
  return (whole.has_filename() ? whole : whole.parent_path()).filename().string();
}

fs::path chart_path(const Options& options, std::string_view name) {
  return fs::path(*options.charts) / message(name, ".svg");
}

/// Without those that the grid varies.
std::vector<report::Fact> schedule_of(const Grid& grid, const Settings& all) {
  std::vector<report::Fact> facts;
  for (const Axis axis : {Axis::recipe, Axis::epochs, Axis::batch}) {
    if (count_on(grid, axis) > 1) continue;
    const bool open = axis == Axis::epochs && all.refit > 0;
    facts.push_back({std::string(name_of(axis)), (open ? "up to " : "") + text_of(all, axis)});
  }
  return facts;
}

std::string test_rows(const Options& options, const Settings& all) {
  if (options.grid.holdout.size() > 1) return "held-out rows";
  if (all.holdout) return message("a held-out ", 100 * *all.holdout, "% of the rows");
  return options.test ? last_name(*options.test) : "the folder’s test files";
}

std::string aim_of(const Model& model) {
  const auto& table = model.parts().table;
  if (model.task() == Task::regression) {
    return table ? joined(table->targets, ", ") : counted(model.outputs(), "value");
  }
  return counted(model.outputs(), "class") + (table ? " of " + joined(table->targets, ", ") : "");
}

void add_results(report::Page& page, const Model& model, const Results& results) {
  const TargetArray& truth = results.truth.targets;
  if (model.task() == Task::regression) {
    const Origins& origins = model.parts().output_origins;
    if (!origins.empty())
      page.settings.push_back({"values measured from", joined(origins, ", ", cells::number_text)});
    report::add_regression(page, model, results, truth.quantities(origins));
  } else {
    report::add_classification(page, model, results, truth.labels());
  }
}

}  // namespace

void expect_pages(const Options& options, const std::vector<fs::path>& inputs) {
  const auto expect_free = [&](const char* option, const std::string& path) {
    expect_output(option, path, inputs);
    if (options.checkpoint) expect_apart(option, path, "checkpoint", *options.checkpoint);
  };
  if (options.charts) {
    std::error_code error;
    fs::create_directories(*options.charts, error);
    if (error) fail("--charts", *options.charts, " cannot be a folder: ", error.message());
    for (const std::string_view name : report::chart_names) {
      const std::string path = chart_path(options, name).string();
      expect_free("--charts", path);
      if (options.report) expect_apart("--report", *options.report, "chart", path);
    }
  }
  if (options.report) expect_free("--report", *options.report);
}

void write_training_page(const Options& options, const Trained& run, Index rows,
                         const std::string& path) {
  if (!options.report) return;
  const Model& model = run.model;
  const Results& results = run.results;
  // The model may have had to take a numbered name.
  expect_apart("--report", *options.report, "model", path);
  const bool tested = results.predicted.rows() > 0;
  report::Page page{
      "Training on " + last_name(options.data.path),
      message(last_name(path), " learned ", aim_of(model), " from ", counted(rows, "row"), ". ",
              tested ? "It was tested on " + test_rows(options, run.settings) +
                           (run.score.held_out.empty() ? "" : ": ") + run.score.held_out + '.'
                     : "It was not tested: --test or --holdout adds its scores to this page."),
      schedule_of(options.grid, run.settings)};
  const Settings variant = variant_of(run.settings);
  for (const Axis axis : naming_axes) {
    const bool layers = axis == Axis::width && !run.settings.cnn;
    const std::string value = layers ? joined(run.settings.hidden, ", ") : text_of(variant, axis);
    if (!value.empty()) page.settings.push_back({std::string(name_of(axis)), value});
  }
  page.settings.push_back({"seed", text_of(run.settings, Axis::seed)});
  page.headlines = {{"Parameters saved", grouped(model.parameters()),
                     grouped(run.history.back().trained_parameters) + " trained"}};
  report::add_training(page, run.history, model.task());
  if (tested) {
    add_results(page, model, results);
  } else {
    report::add_expert_shares(page, results.expert_shares);
  }
  write_atomically(*options.report, html(page));
}

void write_evaluation_page(const Options& options, const Model& model, const Results& results) {
  if (!options.report) return;
  report::Page page{"Evaluation on " + last_name(options.data.path),
                    message(last_name(options.model), " predicts ", aim_of(model), " from ",
                            counted(model.features(), "input"), '.')};
  page.headlines = {{"Parameters saved", grouped(model.parameters()),
                     "in " + counted(model.members(), "member")}};
  add_results(page, model, results);
  write_atomically(*options.report, html(page));
}

void write_comparison_pages(const Options& options, const Settings& first,
                            const Comparison& comparison) {
  const std::string data = last_name(options.data.path);
  if (options.report) {
    report::Page page{"Comparison on " + data,
                      "Each run was tested on " + test_rows(options, first) + '.',
                      schedule_of(options.grid, first)};
    report::add_comparison(page, comparison);
    write_atomically(*options.report, html(page));
  }
  if (!options.charts) return;
  for (auto& [name, figure] : report::comparison_charts(comparison)) {
    figure.title += " on " + data;
    write_atomically(chart_path(options, name), report::svg_file(figure));
  }
}

}  // namespace troupe::cli
