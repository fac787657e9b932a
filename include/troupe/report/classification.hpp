#pragma once

// A classifier's scores and mistakes.

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "troupe/report/class_samples.hpp"
#include "troupe/report/table.hpp"

namespace troupe::report {

/// A heat map of more classes than this cannot be read.
inline constexpr Index most_classes_drawn = 20;

inline void add_class_scores(Page& page, const ClassificationMetrics& metrics, Index rows) {
  const auto& [model, baseline, unseen] = metrics;
  page.headlines.insert(page.headlines.begin(),
                        {"Accuracy", percent(model.accuracy), "on " + counted(rows, "row")});
  std::string caption = "The baseline always predicts these rows’ class frequencies.";
  Index strangers = 0;
  for (const auto& [label, count] : unseen) strangers += count;
  if (strangers > 0) {
    caption += message(" The model never saw the label of ", counted(strangers, "row"),
                       ". That is an error in accuracy and precision, and left out of the rest.");
  }
  const auto row = [&](const char* name, double ClassificationScores::*score) {
    return std::vector<TableCell>{
        {name}, {fixed(metrics.model.*score, 4)}, {fixed(metrics.baseline.*score, 4)}};
  };
  page.sections.push_back(
      {"Scores", caption,
       table({"", "Model", "Baseline"},
             {{{"Accuracy"}, {percent(model.accuracy)}, {percent(baseline.accuracy)}},
              row("Log loss", &ClassificationScores::log_loss),
              row("Calibration error", &ClassificationScores::calibration_error),
              row("AUC", &ClassificationScores::auc)}),
       true});
}

/// How many rows each pair of a true and a predicted class has. Most pairs of many classes have
/// none.
using PairCounts = std::map<std::pair<Index, Index>, Index>;

/// All classes or, of too many, those that come first by `key`. They are in the model's order.
template <class Key>
std::vector<Index> classes_drawn(const Model& model, const Key& key) {
  std::vector<Index> classes = first_by(model.outputs(), most_classes_drawn, key);
  std::ranges::sort(classes);
  return classes;
}

inline std::string which_classes(const Model& model, const char* chosen) {
  if (model.outputs() <= most_classes_drawn) return "";
  return message(" These are the ", most_classes_drawn, " of ", grouped(model.outputs()),
                 " classes ", chosen, '.');
}

inline Figure confusion(const Model& model, const PairCounts& counts) {
  std::vector<std::pair<std::pair<Index, Index>, Index>> mistakes;
  std::vector<Index> rows(model.outputs());
  for (const auto& [pair, count] : counts) {
    rows[pair.first] += count;
    if (pair.first != pair.second) mistakes.emplace_back(pair, count);
  }
  std::ranges::stable_sort(mistakes, std::greater{}, [](const auto& of) { return of.second; });
  std::vector<double> first_seen(model.outputs(), static_cast<double>(mistakes.size()));
  for (Index rank = std::ssize(mistakes) - 1; rank >= 0; --rank) {
    const auto [truth, said] = mistakes[rank].first;
    first_seen[truth] = first_seen[said] = static_cast<double>(rank);
  }
  const std::vector<Index> classes = classes_drawn(model, [&](Index c) { return first_seen[c]; });
  const std::vector<std::string> names = class_names(model, classes);
  const auto cell = [&](Index r, Index c) {
    const auto found = counts.find({classes[r], classes[c]});
    if (found == counts.end()) return HeatCell{0, "0", ""};
    const double share = metrics::ratio(found->second, rows[classes[r]]);
    // The root lets rare mistakes show beside the diagonal.
    return HeatCell{r == c ? share : std::sqrt(share), message(found->second),
                    message(names[r], " predicted as ", names[c], ": ",
                            counted(found->second, "row"), ", ", percent(share, 1)),
                    r != c};
  };
  Figure figure{"Confusion matrix",
                "The number of rows, shaded by its share of the true class." +
                    which_classes(model, "in the commonest mistakes"),
                {heat_map("True class down, predicted class across", {names, names, cell})}};

  std::vector<ChartRow> bars;
  for (const auto& [pair, count] : mistakes) {
    if (bars.size() == 11) break;
    const std::string truth = model.label_name(pair.first);
    const std::string said = model.label_name(pair.second);
    bars.push_back({.name = shortened(truth, 74) + " → " + shortened(said, 74),
                    .value = static_cast<double>(count),
                    .shown = grouped(count),
                    .pen = {1},
                    .tip = message(truth, " predicted as ", said)});
  }
  if (model.outputs() > 2 && !bars.empty()) {
    figure.panels.push_back(
        bar_chart("Commonest mistakes, true → predicted", bar_scale(bars), bars));
  }
  return figure;
}

/// `by_voice` holds the model's metrics, then each member's.
inline Figure precision_and_recall(const Model& model,
                                   const std::vector<std::vector<ClassMetrics>>& by_voice) {
  const std::vector<Index> classes = classes_drawn(
      model, [&](Index c) { return by_voice[0][c].rows > 0 ? by_voice[0][c].recall : 2; });
  const std::vector<std::string> names = class_names(model, classes);
  Extent extent{0.9, 1};
  for (const auto& voice : by_voice) {
    for (const Index c : classes) extent.add(voice[c].precision), extent.add(voice[c].recall);
  }
  const Scale shades{std::floor(10 * extent.low) / 10, 1};
  const auto panel = [&](const char* title, double ClassMetrics::*metric) {
    const auto cell = [&](Index r, Index voice) {
      const double value = by_voice[voice][classes[r]].*metric;
      return HeatCell{shades.place(value), value == 1 ? "100" : fixed(100 * value, 1),
                      message(names[r], ", ", voice_name(voice), ": ", percent(value))};
    };
    return heat_map(title, {names, voice_heads(std::ssize(by_voice)), cell, true});
  };
  return {"Precision and recall by class",
          message("In per cent, for the model", by_voice.size() > 1 ? " and each member" : "",
                  ", shaded from ", percent(shades.low, 0),
                  " to 100%. A dash marks a class that is never predicted, or that has no rows.",
                  which_classes(model, "with the lowest recall")),
          {panel("Precision", &ClassMetrics::precision), panel("Recall", &ClassMetrics::recall)}};
}

/// Adds a classifier's results on rows with these labels.
inline void add_classification(Page& page, const Model& model, const Outputs& outputs,
                               const Eigen::VectorXi& truth) {
  const Index rows = truth.size();
  expect_outputs(model, outputs, rows);
  const std::vector<int>& labels = model.labels();
  const std::vector<Index> said = metrics::places(model.labels_of(outputs.predicted), labels);
  const std::vector<Index> classes = metrics::places(truth, labels);

  add_class_scores(page, classification_metrics(outputs.predicted, truth, labels), rows);
  const auto accuracy = [&](const Matrix& scores) {
    return metrics::ratio((model.labels_of(scores).array() == truth.array()).count(), rows);
  };
  add_member_scores(page, outputs, "Accuracy", accuracy, [](double of) { return percent(of); });
  add_expert_shares(page, outputs.expert_shares);

  PairCounts counts;
  for (Index row = 0; row < rows; ++row) {
    if (classes[row] >= 0) ++counts[{classes[row], said[row]}];
  }
  page.sections.push_back(section(confusion(model, counts), model.outputs() == 2));

  std::vector<std::vector<ClassMetrics>> by_voice;
  for (const Matrix* voice : voices(outputs)) {
    by_voice.push_back(metrics_by_class(model.labels_of(*voice), truth, labels));
  }
  page.sections.push_back(section(precision_and_recall(model, by_voice)));
  if (!counts.empty())
    page.sections.push_back(section(class_samples(model, outputs, classes, said)));
}

}  // namespace troupe::report
