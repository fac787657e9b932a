#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "troupe/data/split.hpp"
#include "troupe/train/schedule.hpp"
#include "troupe/train/score.hpp"
#include "troupe/train/trainer.hpp"

namespace troupe {

struct EpochReport {
  /// From 1.
  int epoch;
  /// Taken so far.
  std::int64_t steps;
  /// Of the epoch's last step.
  float rate;
  double training_loss;
  std::optional<Score> validation;
  /// Whether `fit` would return this epoch's model if it stopped now.
  bool best;
  Index trained_parameters;
};

enum class Next { go_on, stop };

/// What makes one epoch's validation better than another's. Loss is steadier on few rows.
enum class Best { accuracy, loss };

struct FitOptions {
  int epochs = 20;
  Index batch = 100;
  std::uint64_t seed = 0;
  /// The fraction of each class held out to choose the best epoch. With 0 the last epoch counts.
  double validation = 0.1;
  /// Repeats training rows of the smaller classes until all are the same size.
  bool oversample = false;
  Schedule schedule = Plateau{};
  /// Stops after this many epochs in a row without a new best one.
  std::optional<int> patience{};
  Initialization initialization = Initialization::fan_in;
  /// Limits the Euclidean norm of the whole gradient.
  std::optional<float> clip{};
  /// The share of a label's probability that is spread evenly over all classes.
  float label_smoothing = 0;
  Best best = Best::accuracy;
  /// Called before each step.
  std::function<void(const Progress&)> on_step{};
  /// Called after each epoch.
  std::function<Next(const EpochReport&)> on_epoch{};
};

/// Trains a network and returns the model of its best epoch: by default the one with the highest
/// validation accuracy, and among equals or in regression the lowest validation loss.
template <class Device = Cpu>
Model fit(const std::type_identity_t<Network<Device>>& network, const Dataset& data,
          std::type_identity_t<AnyOptimizerOn<Device>> optimizer, const FitOptions& options = {},
          Device device = Device()) {
  expect_below_one("fit", "validation", options.validation);
  if (options.patience) expect_size("fit", "patience", *options.patience);
  if (!options.schedule) fail("fit", "the schedule is empty; expected one such as Constant{}");
  auto [training, validation] = split(data, options.validation, options.seed);
  const bool validates = validation.total_weight() > 0;
  if (options.patience && !validates) {
    fail("fit", "patience is ", *options.patience, ", but no rows are held out for validation");
  }
  if (options.oversample) training = oversample(training, options.seed);

  Workspace workspace{Cpu(device.threads())};
  Trainer<Device> trainer(network, std::move(training), std::move(optimizer),
                          {options.epochs, options.batch, options.seed, options.initialization,
                           options.clip, options.label_smoothing},
                          std::move(device));
  Index parameters = 0;
  for (const Parameter& parameter : trainer.parameters()) parameters += parameter.value.size();

  // The last step can leave finite weights whose outputs are not, and no later step would notice.
  const auto checked_score = [&](const Model& model, const Dataset& rows) {
    const Score scored = score(model, rows, workspace);
    if (!std::isfinite(scored.loss)) diverged("the model's loss", trainer.steps());
    return scored;
  };

  std::vector<double> losses;
  std::optional<Model> best_model;
  Score best;
  int best_epoch = 0;
  for (int epoch = 0; epoch < options.epochs; ++epoch) {
    trainer.start_epoch();
    Progress now{trainer.rate(), 0,     trainer.steps_left() * options.epochs, epoch,
                 options.epochs, losses};
    float rate = 0;
    while (trainer.steps_left() > 0) {
      now.step = trainer.steps();
      if (options.on_step) options.on_step(now);
      rate = options.schedule(now);
      trainer.step(rate);
    }
    EpochReport report{epoch + 1, trainer.steps(), rate, trainer.finish_epoch(), {},
                       true,      parameters};

    if (validates) {
      Model model = trainer.model();
      const Score scored = report.validation.emplace(checked_score(model, validation));
      const auto rank = [&](Score of) {
        return std::pair(options.best == Best::accuracy ? of.accuracy : 0, -of.loss);
      };
      report.best = !best_model || rank(scored) > rank(best);
      if (report.best) best_model = std::move(model), best = scored, best_epoch = epoch;
    }
    losses.push_back(report.validation ? report.validation->loss : report.training_loss);
    if (options.on_epoch && options.on_epoch(report) == Next::stop) break;
    if (options.patience && epoch - best_epoch >= *options.patience) break;
  }
  if (best_model) return *best_model;
  Model last = trainer.model();
  const auto counts = [&](int row) { return data.weight(row) > 0; };
  checked_score(last, data.subset({*std::ranges::find_if(data.rows(), counts)}));
  return last;
}

}  // namespace troupe
