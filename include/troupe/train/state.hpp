#pragma once

// Where a run stands, as plain values. troupe/io/checkpoint.hpp keeps them in a file.

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "troupe/core/notes.hpp"
#include "troupe/data/dataset.hpp"
#include "troupe/model.hpp"

namespace troupe {

/// All that a `Trainer` has learned and counted. It is the same for every device, and has no
/// random state: each draw follows from the seed and the position.
struct TrainerState {
  /// For each parameter its unfolded values, then each of the optimizer's slots.
  std::vector<std::vector<Tensor>> parameters{};
  /// Completed.
  std::int64_t steps = 0;
  int epochs = 0;
  /// Of the epoch after those: the rows trained on, and the sum of their losses.
  Index rows = 0;
  double loss = 0;
};

/// Throws unless a state suits a trainer with parameters of these sizes and that many slots.
inline void expect_fits(const TrainerState& state, const std::vector<ConstView>& sizes, int slots) {
  constexpr const char* name = "Trainer::restore";
  const auto least = std::min<std::int64_t>({state.steps, state.epochs, state.rows});
  expect(least >= 0, name, "a count", least, "0 or more");
  if (state.parameters.size() != sizes.size()) {
    fail(name, "there are ", state.parameters.size(), " parameters; expected ", sizes.size());
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const std::vector<Tensor>& tensors = state.parameters[i];
    if (std::ssize(tensors) != 1 + slots) {
      fail(name, "a parameter has ", tensors.size(), " tensors; expected ", 1 + slots);
    }
    const ConstView own = sizes[i];
    for (const Tensor& tensor : tensors) {
      expect_tensor(name, "parameter", tensor.view(), own.members, own.rows, own.cols);
    }
  }
}

struct Score {
  /// The mean of the run's loss, without label smoothing. In regression it is in the target's units
  /// if the loss has a `degree`, as the built-in ones do.
  double loss = 0;
  /// The fraction of rows classified rightly; 0 for regression.
  double accuracy = 0;
  /// In the target's units; 0 for classification.
  double rmse = 0;
};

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
  /// Whether it comes from a checkpoint, and so was reported before.
  bool restored = false;
  /// On each half of the validation rows.
  std::array<Score, 2> halves{};
};

/// The last epoch that validated better than those before it, or null.
inline const EpochReport* best_validated(const std::vector<EpochReport>& history) {
  const auto best = std::find_if(history.rbegin(), history.rend(),
                                 [](const EpochReport& of) { return of.validation && of.best; });
  return best == history.rend() ? nullptr : &*best;
}

/// Where a recipe fits twice, the second run's epochs follow the first's.
inline std::int64_t steps_in(const std::vector<EpochReport>& history) {
  std::int64_t earlier = 0;
  std::int64_t latest = 0;
  for (const EpochReport& report : history) {
    if (report.epoch == 1) earlier += latest;
    latest = report.steps;
  }
  return earlier + latest;
}

struct Fitted {
  Model model;
  std::vector<EpochReport> history;
  /// Whether `on_epoch` ended the run.
  bool stopped = false;
  /// Of validation rows, each at an epoch that it did not choose.
  std::optional<Score> score{};
  /// Of always predicting those rows' commonest class, or their mean.
  Score baseline{};
};

/// All that `fit` needs to carry on.
struct FitState {
  TrainerState trainer{};
  std::vector<EpochReport> history{};
  /// Of the last epoch that was `best`, if rows are held out for validation.
  std::optional<ModelParts> best_model{};
};

struct FitOptions;

/// What tells one run from another.
struct Setup {
  const Dataset& data;
  const FitOptions& options;
  /// The network before its first step.
  Model untrained;
  Notes notes;
  std::string loss;
  /// From 1, where a recipe fits more than once.
  int run = 1;
  /// The values that settings took for being left unset.
  Facts defaults{};
  /// All of them, if this is a job of `train`.
  Facts settings{};
};

/// What keeps the state of one run.
struct Saver {
  /// Where to carry on from.
  std::optional<FitState> saved{};
  /// Asked before each step.
  std::function<bool()> due{};
  /// Called when `due`, and at the end. It may throw to stop the run.
  std::function<void(FitState)> save{};
};

/// Where runs are kept.
struct Checkpoint {
  /// `Setup::defaults` of the run that it holds, which goes on with those.
  std::function<Facts()> defaults{};
  /// Called once before training. It throws if what it holds is from another run.
  std::function<Saver(Setup)> open{};

  explicit operator bool() const { return open != nullptr; }
};

}  // namespace troupe
