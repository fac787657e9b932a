#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "troupe/data/split.hpp"
#include "troupe/train/ranks/shared_run.hpp"
#include "troupe/train/schedule.hpp"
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
  /// By default cross-entropy, or squared error. Validation uses it too.
  std::optional<Loss> loss{};
  /// By default the accuracy, or the loss if one is given.
  std::optional<Best> best{};
  /// Called before each step.
  std::function<void(const Progress&)> on_step{};
  /// Called after each epoch, and on resuming for each epoch that the checkpoint holds.
  std::function<Next(const EpochReport&)> on_epoch{};
  /// Saves the run as it goes, and resumes it: `checkpoint(path)` from troupe/io/checkpoint.hpp.
  Checkpoint checkpoint{};
  /// Spreads the members over processes: `mpi_ranks()` from troupe/mpi.hpp. All of them call `fit`
  /// alike. Rank 0 keeps the checkpoint and gets the model; the others get their own members' mean.
  Ranks ranks{};
  /// Of the factors of products and convolutions in training. Validation is in float32.
  Precision precision = Precision::float32;

  Best chooses_by() const { return best.value_or(loss ? Best::loss : Best::accuracy); }
};

/// The finished epochs of a run, and what follows from them.
struct History {
  const FitOptions& options;
  const MemberShare& share;
  std::vector<EpochReport> reports{};
  /// As `Progress` has them.
  std::vector<double> losses{};
  EpochReport best{};
  bool stopped = false;

  bool is_better(Score one, Score other) const {
    const Best by = options.chooses_by();
    const auto rank = [&](Score of) {
      return std::pair(by == Best::accuracy ? of.accuracy : 0, -of.loss);
    };
    return by == Best::last || rank(one) > rank(other);
  }

  bool is_best(Score scored) const {
    return !best.validation || is_better(scored, *best.validation);
  }

  /// Each half's score at the epoch that the other half would choose. The best epoch's own score
  /// has the luck that made it the best.
  std::array<Score, 2> crossed() const {
    std::array<Score, 2> scores;
    for (const std::size_t half : {0, 1}) {
      const EpochReport* chosen = reports.data();
      for (const EpochReport& report : reports) {
        if (is_better(report.halves[half], chosen->halves[half])) chosen = &report;
      }
      scores[1 - half] = chosen->halves[1 - half];
    }
    return scores;
  }

  void add(const EpochReport& report) {
    reports.push_back(report);
    losses.push_back(report.validation ? report.validation->loss : report.training_loss);
    if (report.best) best = report;
    stopped = share.any(options.on_epoch && options.on_epoch(report) == Next::stop);
  }

  int epochs() const { return static_cast<int>(reports.size()); }

  bool finished() const {
    return stopped || epochs() >= options.epochs ||
           (options.patience && epochs() - best.epoch >= *options.patience);
  }
};

/// One process's part of `fit`.
template <class Device>
Fitted run_epochs(const Network<Device>& network, const Dataset& data,
                  AnyOptimizerOn<Device> optimizer, const FitOptions& options, Device device) {
  expect_below_one("fit", "validation", options.validation);
  if (options.patience) expect_size("fit", "patience", *options.patience);
  if (!options.schedule) fail("fit", "the schedule is empty; expected one such as Constant{}");
  auto [training, held_out] = split(data, options.validation, options.seed);
  const Validation validation(held_out, options.seed);
  const bool validates = held_out.total_weight() > 0;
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
                           .loss = options.loss,
                           .ranks = options.ranks,
                           .resumed_defaults = defaults_in(options.checkpoint, options.ranks),
                           .precision = options.precision},
                          std::move(device));
  const MemberShare& share = trainer.share();

  // The last step can leave finite weights whose outputs are not, and no later step would notice.
  const auto checked_score = [&](const ModelParts& parts, const Dataset& rows, Index cut) {
    const auto scored = score(head_outputs(parts, share, workspace), rows, cut, trainer.targets());
    if (!std::isfinite(scored[0].loss + scored[1].loss))
      diverged("the model's loss", trainer.steps());
    return scored;
  };

  History history{options, share};
  std::optional<ModelParts> best_model;
  Saver saver;
  if (options.checkpoint) {
    Setup setup{
        data, options,           trainer.model(), trainer.notes(), trainer.targets().loss()->text,
        1,    trainer.defaults()};
    saver = shared_saver(options.checkpoint, std::move(setup), share, trainer.parts());
  }
  if (std::optional<FitState> saved = std::exchange(saver.saved, {})) {
    trainer.restore(std::move(saved->trainer));
    best_model = std::move(saved->best_model);
    // Callbacks that keep count of something end up where they were.
    for (EpochReport& report : saved->history) report.restored = true, history.add(report);
  }
  const auto save = [&] { saver.save({trainer.state(), history.reports, best_model}); };

  const std::int64_t steps = trainer.steps_per_epoch() * options.epochs;
  while (!history.finished()) {
    trainer.start_epoch();
    Progress now{trainer.rate(), 0, steps, history.epochs(), options.epochs, history.losses};
    float rate = 0;
    while (trainer.steps_left() > 0) {
      if (saver.due && saver.due()) save();
      now.step = trainer.steps();
      if (options.on_step) options.on_step(now);
      rate = options.schedule(now);
      trainer.step(rate);
    }
    EpochReport report{now.epoch + 1, trainer.steps(),          rate, trainer.finish_epoch(), {},
                       true,          trainer.parameter_count()};
    if (validates) {
      ModelParts parts = trainer.parts();
      report.halves = checked_score(parts, validation.rows, validation.cut);
      report.best =
          history.is_best(report.validation.emplace(pooled(report.halves, validation.share)));
      if (report.best) best_model = std::move(parts);
    }
    history.add(report);
  }
  if (saver.save) save();
  if (!best_model) {
    const auto counts = [&](int row) { return data.weight(row) > 0; };
    checked_score(best_model.emplace(trainer.parts()),
                  data.subset({*std::ranges::find_if(data.rows(), counts)}), 1);
  }
  Fitted fitted{share.gather(std::move(*best_model)), history.reports, history.stopped};
  if (validates) {
    fitted.score = pooled(history.crossed(), validation.share);
    fitted.baseline = baseline_of(held_out);
  }
  return fitted;
}

template <class Device>
Fitted fit_with_history(const Network<Device>& network, const Dataset& data,
                        AnyOptimizerOn<Device> optimizer, const FitOptions& options,
                        Device device) {
  return options.ranks.together(
      [&] { return run_epochs(network, data, std::move(optimizer), options, std::move(device)); });
}

#ifdef TROUPE_COMPILED_CALLS
extern template Fitted fit_with_history(const Network<Cpu>&, const Dataset&, AnyOptimizer,
                                        const FitOptions&, Cpu);
#endif

/// Trains a network and returns the model of its best epoch: by default the one with the highest
/// validation accuracy, and among equals or in regression the lowest validation loss.
template <class Device = Cpu>
Model fit(const std::type_identity_t<Network<Device>>& network, const Dataset& data,
          std::type_identity_t<AnyOptimizerOn<Device>> optimizer, const FitOptions& options = {},
          Device device = Device()) {
  return fit_with_history(network, data, std::move(optimizer), options, std::move(device)).model;
}

}  // namespace troupe
