#pragma once

// Where a run stands, as plain values. troupe/io/checkpoint.hpp keeps them in a file.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "troupe/core/notes.hpp"
#include "troupe/train/score.hpp"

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
};

/// All that `fit` needs to carry on.
struct FitState {
  TrainerState trainer{};
  std::vector<EpochReport> history{};
  /// Of the last epoch that was `best`, if rows are held out for validation.
  std::optional<Model> best_model{};
};

struct FitOptions;

/// What tells one run from another.
struct Setup {
  const Dataset& data;
  const FitOptions& options;
  /// The network before its first step.
  Model untrained;
  Notes notes;
  /// From 1, where a recipe fits more than once.
  int run = 1;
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

/// Called once before training. It throws if what it holds is from another run.
using Checkpoint = std::function<Saver(Setup)>;

}  // namespace troupe
