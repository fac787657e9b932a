#pragma once

// Trains a grid of settings over several seeds, on all cores.

#include <algorithm>
#include <concepts>
#include <vector>

#include "troupe/compare/jobs.hpp"
#include "troupe/compare/problem.hpp"

namespace troupe {

/// Each run is `train` with one combination. Without test rows, each seed holds out a fifth. With
/// nothing to compare, it compares the methods.
inline Comparison compare(const TrainingData& data, const Grid& grid, const CompareOptions& options,
                          const AnyDevice& device) {
  return options.ranks.together([&] { return comparing::jobs(data, grid, options, device); });
}

/// On the CPU. These are templates only so that including this header does not compile the trainer.
template <std::same_as<Cpu> Device = Cpu>
Comparison compare(const TrainingData& data, const Grid& grid, const CompareOptions& options = {}) {
  return compare(data, grid, options, Device());
}

/// Runs any trials, on the data for their seed, with the function that fits.
inline Comparison compare(const std::vector<Trial>& trials, Task task, const Problems& problems,
                          const Fitter& fitter, const CompareOptions& options = {}) {
  return options.ranks.together([&] {
    if (options.ranks.size() > 1 && !trials.empty())
      expect_same_problem(options.ranks, problems(trials[0].recipe.options.seed));
    return comparing::run_all(trials, task, attempts_on(problems, fitter), options);
  });
}

/// Varies a recipe, and scores every run on the same test rows.
template <std::same_as<Cpu> Device = Cpu>
Comparison compare(const Grid& grid, const Recipe& recipe, const Problem& problem,
                   const CompareOptions& options = {}) {
  const Task task = problem.training.task();
  const auto fitter = [](const Recipe& varied, const Dataset& data, int threads) {
    return fit(varied, data, Device(threads));
  };
  return compare(
      trials_of(grid, recipe, task), task, [&](std::uint64_t) { return problem; }, fitter, options);
}

}  // namespace troupe
