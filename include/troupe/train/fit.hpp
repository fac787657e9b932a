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
#include "troupe/train/spread_model.hpp"
#include "troupe/train/state.hpp"
#include "troupe/train/trainer.hpp"

namespace troupe {

enum class Next { go_on, stop };

/// What makes one epoch's validation better than another's. Loss is steadier on few rows.
/// With `last`, validation only reports.
enum class Best { accuracy, loss, last };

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
  /// Called after each epoch, and on resuming for each epoch that the checkpoint holds.
  std::function<Next(const EpochReport&)> on_epoch{};
  /// Saves the run as it goes, and resumes it: `checkpoint(path)` from troupe/io/checkpoint.hpp.
  Checkpoint checkpoint{};
  /// Spreads the members over processes: `mpi_ranks()` from troupe/mpi.hpp. All of them call `fit`
  /// alike. Rank 0 keeps the checkpoint and gets the model; the others get their own members' mean.
  Ranks ranks{};
};

/// The finished epochs of a run, and what follows from them.
struct History {
  const FitOptions& options;
  std::vector<EpochReport> reports{};
  /// As `Progress` has them.
  std::vector<double> losses{};
  EpochReport best{};
  /// With this rank's members.
  std::optional<ModelParts> best_parts{};
  bool finished = false;

  bool is_best(Score scored) const {
    const auto rank = [&](Score of) {
      return std::pair(options.best == Best::accuracy ? of.accuracy : 0, -of.loss);
    };
    return !best.validation || options.best == Best::last || rank(scored) > rank(*best.validation);
  }

  void add(const EpochReport& report) {
    reports.push_back(report);
    losses.push_back(report.validation ? report.validation->loss : report.training_loss);
    if (report.best) best = report;
    finished = options.ranks.any(options.on_epoch && options.on_epoch(report) == Next::stop) ||
               (options.patience && report.epoch - best.epoch >= *options.patience) ||
               report.epoch >= options.epochs;
  }

  /// From what rank 0 has saved. Callbacks that keep count of something end up where they were.
  template <class Device>
  void restore(FitState saved, Trainer<Device>& trainer) {
    trainer.restore(std::move(saved.trainer));
    if (const std::optional<Model>& model = saved.best_model;
        options.ranks.any(model.has_value())) {
      best_parts = trainer.spread().scatter(model ? model->parts() : trainer.parts());
    }
    for (EpochReport report : options.ranks.broadcast(std::move(saved.history))) {
      report.restored = true;
      add(report);
    }
  }
};

/// What `fit` does on each rank.
template <class Device>
Model fit_on_rank(const Network<Device>& network, const Dataset& data,
                  AnyOptimizerOn<Device> optimizer, const FitOptions& options, Device device) {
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
                          {.epochs = options.epochs,
                           .batch = options.batch,
                           .seed = options.seed,
                           .initialization = options.initialization,
                           .clip = options.clip,
                           .label_smoothing = options.label_smoothing,
                           .ranks = options.ranks},
                          std::move(device));
  const Ranks& ranks = options.ranks;
  const Spread& spread = trainer.spread();

  // The last step can leave finite weights whose outputs are not, and no later step would notice.
  const auto checked_score = [&](const ModelParts& parts, const Dataset& rows) {
    const Score scored = spread.alone() ? score(Model(parts), rows, workspace)
                                        : score(SpreadModel(spread, parts), rows, workspace);
    if (!std::isfinite(scored.loss)) diverged("the model's loss", trainer.steps());
    return scored;
  };

  History history{options};
  Saver saver;
  if (options.checkpoint) {
    Setup setup{data, options, trainer.model(), trainer.notes()};
    if (ranks.leads()) saver = options.checkpoint(std::move(setup));
  }
  if (ranks.any(saver.saved.has_value())) {
    history.restore(std::exchange(saver.saved, {}).value_or(FitState{}), trainer);
  }
  const bool saves = ranks.any(saver.save != nullptr);
  const auto save = [&] {
    FitState state{trainer.state(), history.reports};
    if (history.best_parts) state.best_model = spread.gather(*history.best_parts);
    if (ranks.leads()) saver.save(std::move(state));
  };

  const std::int64_t steps = trainer.steps_per_epoch() * options.epochs;
  for (int epoch = static_cast<int>(history.reports.size()); !history.finished; ++epoch) {
    trainer.start_epoch();
    Progress now{trainer.rate(), 0, steps, epoch, options.epochs, history.losses};
    float rate = 0;
    while (trainer.steps_left() > 0) {
      if (saves && ranks.any(saver.due && saver.due())) save();
      now.step = trainer.steps();
      if (options.on_step) options.on_step(now);
      rate = options.schedule(now);
      trainer.step(rate);
    }
    EpochReport report{epoch + 1, trainer.steps(),          rate, trainer.finish_epoch(), {},
                       true,      trainer.parameter_count()};
    if (validates) {
      ModelParts parts = trainer.parts();
      report.best = history.is_best(report.validation.emplace(checked_score(parts, validation)));
      if (report.best) history.best_parts = std::move(parts);
    }
    history.add(report);
  }
  if (saves) save();
  if (history.best_parts) return spread.gather(std::move(*history.best_parts));
  ModelParts last = trainer.parts();
  const auto counts = [&](int row) { return data.weight(row) > 0; };
  checked_score(last, data.subset({*std::ranges::find_if(data.rows(), counts)}));
  return spread.gather(std::move(last));
}

/// Trains a network and returns the model of its best epoch: by default the one with the highest
/// validation accuracy, and among equals or in regression the lowest validation loss.
template <class Device = Cpu>
Model fit(const std::type_identity_t<Network<Device>>& network, const Dataset& data,
          std::type_identity_t<AnyOptimizerOn<Device>> optimizer, const FitOptions& options = {},
          Device device = Device()) {
  return options.ranks.together(
      [&] { return fit_on_rank(network, data, std::move(optimizer), options, std::move(device)); });
}

}  // namespace troupe
