#pragma once

// How well a regression fits.

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "troupe/report/evaluation.hpp"
#include "troupe/report/table.hpp"

namespace troupe::report {

/// More would make the page slow, and no clearer.
inline constexpr Index most_dots = 1500;
inline constexpr Index most_outputs_drawn = 4;

inline std::string output_name(const Model& model, Index output) {
  if (model.parts().table) return model.parts().table->targets.at(static_cast<std::size_t>(output));
  return model.outputs() == 1 ? "value" : message("output ", output + 1);
}

inline void add_regression_scores(Page& page, const RegressionMetrics& metrics, Index rows) {
  page.headlines.insert(page.headlines.begin(),
                        {{"RMSE", rounded(metrics.model.rmse), "on " + counted(rows, "row")},
                         {"R²", rounded(metrics.model.r2), "1 is a perfect fit"}});
  const auto row = [&](const char* name, double RegressionScores::*score) {
    return std::vector<TableCell>{
        {name}, {rounded(metrics.model.*score)}, {rounded(metrics.baseline.*score)}};
  };
  page.sections.push_back({"Scores", "The baseline always predicts these rows’ mean.",
                           table({"", "Model", "Baseline"}, {row("RMSE", &RegressionScores::rmse),
                                                             row("MAE", &RegressionScores::mae),
                                                             row("R²", &RegressionScores::r2)}),
                           true});
}

inline Figure fit_charts(const Model& model, const Matrix& predicted, const Matrix& truth) {
  const Index rows = truth.rows();
  const Index dots = std::min(rows, most_dots);
  Figure figure{"Fit", "Each dot is a row. A perfect model would put them all on the dotted line."};
  if (dots < rows) {
    figure.caption +=
        message(" These are ", grouped(dots), " of ", grouped(rows), ", evenly spaced.");
  }
  if (truth.cols() > most_outputs_drawn) {
    figure.caption +=
        message(" The first ", most_outputs_drawn, " of ", truth.cols(), " outputs are shown.");
  }
  for (Index c = 0; c < std::min(truth.cols(), most_outputs_drawn); ++c) {
    Series values{"", Pen{}, Drawn::dots};
    Series errors = values;
    Extent both;
    Extent error{0, 0};
    for (Index i = 0; i < dots; ++i) {
      const double real = truth(i * rows / dots, c);
      const double said = predicted(i * rows / dots, c);
      values.points.push_back({real, said}), errors.points.push_back({said, said - real});
      both.add(real), both.add(said), error.add(said - real), error.add(real - said);
    }
    const std::string name = output_name(model, c);
    const Scale scale = linear_scale(both);
    const auto guide = [&](double from, double to) {
      return Series{"", guide_pen, Drawn::curve, {{scale.low, from}, {scale.high, to}}};
    };
    figure.panels.push_back(xy_chart("Predicted against true", {"True " + name, scale},
                                     {"Predicted " + name, scale},
                                     {values, guide(scale.low, scale.high)}, 300));
    figure.panels.push_back(xy_chart("Residuals", {"Predicted " + name, scale},
                                     {"Predicted minus true", linear_scale(error)},
                                     {errors, guide(0, 0)}, 300));
  }
  return figure;
}

/// One output of a row: its true value, the model's and each member's.
inline Panel regression_sample(const char* kind, const Model& model, const Outputs& outputs,
                               const Matrix& truth, Index row) {
  const double real = truth(row, 0);
  std::vector<ChartRow> strips{{"true", real, rounded(real), Pen::number(1)}};
  Extent extent{real, real};
  // Many members share one strip.
  const bool crowded = outputs.members.size() > 8;
  for (Index number = 0; const Matrix* voice : voices(outputs)) {
    const double value = (*voice)(row, 0);
    extent.add(value);
    const Pen pen{number == 0 ? 0 : guide_pen.colour};
    if (crowded && number == 1) strips.push_back({"members", no_value, "", pen});
    if (crowded && number > 0) {
      strips.back().each.push_back(value);
    } else {
      strips.push_back({voice_name(number), value, rounded(value), pen});
    }
    ++number;
  }
  return about_sample(
      strip_chart(kind, {output_name(model, 0), strip_scale(extent, Unit::number)}, strips), model,
      outputs, row, {});
}

inline Figure regression_samples(const Model& model, const Outputs& outputs, const Matrix& truth) {
  const Index rows = truth.rows();
  const std::vector<Index> order = first_by(
      rows, rows, [&](Index row) { return std::abs(outputs.predicted(row, 0) - truth(row, 0)); });
  Figure figure{"Samples", "Each has a scale of its own."};
  const auto add = [&](const char* kind, Index rank) {
    figure.panels.push_back(regression_sample(kind, model, outputs, truth, order[rank]));
  };
  if (rows > 2) add("the smallest error", 0);
  if (rows > 1) add("the median error", (rows - 1) / 2);
  add("the largest error", rows - 1);
  return figure;
}

/// Adds a regression's results on rows with these targets.
inline void add_regression(Page& page, const Model& model, const Outputs& outputs,
                           const Matrix& truth) {
  expect_outputs(model, outputs, truth.rows());
  add_regression_scores(page, regression_metrics(outputs.predicted, truth), truth.rows());
  const auto rmse = [&](const Matrix& of) { return regression_metrics(of, truth).model.rmse; };
  add_member_scores(page, outputs, "RMSE", rmse, rounded);
  add_expert_shares(page, outputs.expert_shares);
  page.sections.push_back(section(fit_charts(model, outputs.predicted, truth)));
  page.sections.push_back(section(regression_samples(model, outputs, truth)));
}

}  // namespace troupe::report
