#pragma once

// Training one model and scoring it on rows that it has not seen.

#include <chrono>

#include "troupe/analysis/metrics.hpp"
#include "troupe/compare/comparison.hpp"
#include "troupe/compare/problem.hpp"
#include "troupe/train/recipe.hpp"

namespace troupe {

/// Trains a recipe's model on this many threads, or 0 for all.
using Fitter = std::function<Model(const Recipe&, const Dataset&, int threads)>;

/// Keeps results between calls: `results_file` from troupe/io.hpp.
struct ResultStore {
  std::function<std::optional<Outcome>(const Recipe&)> find{};
  std::function<void(const Recipe&, const Run&)> save{};
};

/// An `Error`, such as divergence, becomes the outcome's `failure`.
inline Outcome attempt(Recipe recipe, const Problem& problem, const Fitter& fitter, int threads) {
  using Clock = std::chrono::steady_clock;
  Outcome outcome;
  recipe.options.on_epoch = [&, own = recipe.options.on_epoch](const EpochReport& report) {
    outcome.epochs.push_back(report);
    return own ? own(report) : Next::go_on;
  };
  try {
    const auto start = Clock::now();
    const Model model = problem.finish(fitter(recipe, problem.training, threads));
    outcome.train_seconds = std::chrono::duration<double>(Clock::now() - start).count();
    outcome.parameters = model.parameters();
    const Matrix predicted = model.predict(problem.test_inputs, Cpu(threads));
    const MatrixOf<double>& truth = problem.test_targets;
    if (model.task() == Task::regression) {
      outcome.score = regression_metrics(predicted, truth.cast<float>()).model.rmse;
    } else {
      const Eigen::VectorXd labels = model.labels_of(predicted).cast<double>();
      outcome.score = metrics::ratio(labels.cwiseEqual(truth.col(0)).count(), truth.rows());
    }
    if (model.has_gate()) {
      outcome.expert_shares =
          expert_shares(model.experts(problem.test_inputs, Cpu(threads)), model.members());
    }
  } catch (const Error& error) {
    return {.failure = error.what()};
  }
  return outcome;
}

}  // namespace troupe
