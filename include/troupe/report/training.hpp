#pragma once

// How one model's training went.

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "troupe/report/page.hpp"
#include "troupe/report/xy_chart.hpp"
#include "troupe/train/state.hpp"

namespace troupe::report {

/// Where a recipe trains twice, the count of epochs starts again.
inline std::vector<std::vector<EpochReport>> runs_of(const std::vector<EpochReport>& epochs) {
  std::vector<std::vector<EpochReport>> runs;
  for (const EpochReport& epoch : epochs) {
    if (runs.empty() || epoch.epoch <= runs.back().back().epoch) runs.emplace_back();
    runs.back().push_back(epoch);
  }
  return runs;
}

inline Score validation_of(const EpochReport& epoch) {
  return epoch.validation.value_or(Score{no_value, no_value, no_value});
}

/// `epochs` is what `on_epoch` was called with.
inline Figure learning_curves(const std::vector<EpochReport>& epochs, Task task) {
  const auto runs = runs_of(epochs);
  int best = 0;
  Extent span;
  for (const EpochReport& epoch : epochs) {
    if (epoch.validation && epoch.best) best = epoch.epoch;
    span.add(epoch.epoch);
  }
  Figure figure{"Learning curves", ""};
  if (runs.size() > 1) {
    figure.caption =
        "The first run finds how long to train. The second, on all rows, is the model. ";
  }
  figure.caption +=
      "The training loss is the one that the method minimises, so it need not be on "
      "the scale of the validation loss.";
  if (best == 0) figure.caption = "No rows were held out for validation, so the last epoch counts.";
  for (int run = 0; run < std::ssize(runs); ++run) {
    const char* name = runs.size() == 1 ? "each epoch" : run == 0 ? "first run" : "second run";
    figure.legend.push_back({name, Pen::number(run), true, false});
  }

  const auto add_panel = [&](const char* title, const auto& scale_of, const auto& value_of) {
    std::vector<Series> all;
    for (const LegendEntry& key : figure.legend) {
      all.push_back({key.name, key.pen, Drawn::curve});
      for (const EpochReport& epoch : runs[all.size() - 1]) {
        all.back().points.push_back({static_cast<double>(epoch.epoch), value_of(epoch)});
      }
    }
    const Extent values = Bounds{}.add(all).y;
    if (values.empty()) return;
    const Scale y = scale_of(values);
    const double x = best;
    if (best > 0) all.insert(all.begin(), {"", guide_pen, Drawn::curve, {{x, y.low}, {x, y.high}}});
    figure.panels.push_back(xy_chart(ChartAxis{title, y}.label(),
                                     {"Epoch", linear_scale(span, Unit::whole)}, {"", y}, all));
  };
  const auto losses = [](Extent values) { return fitting_scale(values); };
  const auto fractions = [](Extent values) { return linear_scale(values, Unit::fraction); };
  const auto from_zero = [](Extent values) { return linear_scale({0, values.high}); };
  add_panel("Training loss", losses, [](const auto& epoch) { return epoch.training_loss; });
  if (task == Task::regression) {
    add_panel("Validation RMSE", losses,
              [](const auto& epoch) { return validation_of(epoch).rmse; });
  } else {
    add_panel("Validation loss", losses,
              [](const auto& epoch) { return validation_of(epoch).loss; });
    add_panel("Validation accuracy", fractions,
              [](const auto& epoch) { return validation_of(epoch).accuracy; });
  }
  add_panel("Learning rate", from_zero, [](const auto& epoch) { return double{epoch.rate}; });
  if (best > 0) figure.legend.push_back({message("best epoch, ", best), guide_pen, true, false});
  return figure;
}

inline void add_training(Page& page, const std::vector<EpochReport>& epochs, Task task) {
  if (epochs.empty()) return;
  const auto runs = runs_of(epochs);
  page.headlines.push_back(
      {"Epochs", joined(runs, " + ", [](const auto& run) { return grouped(run.back().epoch); }),
       runs.size() == 1 ? "in one run" : "then again on all rows"});
  page.sections.push_back(section(learning_curves(epochs, task)));
}

}  // namespace troupe::report
