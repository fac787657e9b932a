#pragma once

// Comparisons on data that the caller has split.

#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "troupe/compare/runs.hpp"
#include "troupe/core/stopwatch.hpp"

namespace troupe {

/// Rows to train on, and rows to score the model on.
struct Problem {
  Dataset training;
  /// As the model takes them.
  Matrix test_inputs;
  /// A column of label values, or the regression targets.
  MatrixOf<double> test_targets;
  /// What `test_inputs` were rounded from, if floats blur them. Or else empty.
  MatrixOf<double> test_doubles{};
};

/// The data for a seed, which may decide how it is split.
using Problems = std::function<Problem(std::uint64_t seed)>;

/// Trains a recipe's model on this many threads, or 0 for all.
using Fitter = std::function<Model(const Recipe&, const Dataset&, int threads)>;

inline Problem problem_of(Dataset training, const Dataset& test) {
  expect_size("compare", "the number of test rows", test.size());
  if (test.task() != training.task() || test.features() != training.features()) {
    fail("compare", "the test rows have another task or width than the training rows");
  }
  Matrix x(test.size(), test.features());
  cpu::gather(test.inputs().view(), test.rows(), test.inputs().scale() / training.inputs().scale(),
              view_of(x));
  return {std::move(training), std::move(x), targets_of(test),
          doubles_of(test.inputs().view(), test.rows())};
}

inline void expect_same_problem(const Ranks& ranks, const Problem& problem) {
  expect_same_data("compare", ranks, problem.training);
  ranks.expect_same(
      "compare", "test data",
      message("inputs that sum to ", std::hexfloat, problem.test_inputs.cast<double>().sum(),
              " and targets to ", problem.test_targets.sum()));
}

inline Outcome attempt(Recipe recipe, const Problem& problem, const Fitter& fitter, int threads) {
  std::vector<EpochReport> epochs;
  recipe.options.on_epoch = [&, own = recipe.options.on_epoch](const EpochReport& report) {
    epochs.push_back(report);
    return own ? own(report) : Next::go_on;
  };
  const Stopwatch watch;
  const Model model = fitter(recipe, problem.training, threads);
  const double seconds = watch.seconds();
  const Rows test = [&](const auto& visit) {
    visit({.floats = view_of(problem.test_inputs), .doubles = view_of(problem.test_doubles)});
    return Truth{{"the test rows", problem.test_targets}};
  };
  return outcome_of(model, evaluation_of(model, results_of(model, test, Cpu(threads))), seconds,
                    std::move(epochs));
}

/// It holds one seed's data at a time, and asks for that from one thread at a time.
inline Attempt attempts_on(const Problems& problems, const Fitter& fitter) {
  struct Latest {
    std::mutex mutex;
    std::uint64_t seed = 0;
    std::shared_ptr<const Problem> problem;
  };
  return
      [&problems, &fitter, latest = std::make_shared<Latest>()](const Trial& trial, int threads) {
        std::unique_lock lock(latest->mutex);
        const std::uint64_t seed = trial.recipe.options.seed;
        if (std::exchange(latest->seed, seed) != seed) latest->problem.reset();
        if (!latest->problem) latest->problem = std::make_shared<const Problem>(problems(seed));
        const auto problem = latest->problem;
        lock.unlock();
        return unless_it_fails([&] { return attempt(trial.recipe, *problem, fitter, threads); });
      };
}

}  // namespace troupe
