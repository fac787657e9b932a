#pragma once

// Trains a grid of variants of one recipe over several seeds, on all cores.

#include <exception>
#include <memory>
#include <mutex>
#include <thread>

#include "troupe/analysis/attempt.hpp"
#include "troupe/analysis/grid.hpp"

namespace troupe {

/// Keeps results between calls: `results_file` from troupe/io/results_file.hpp.
struct ResultStore {
  std::function<std::optional<Outcome>(const Recipe&)> find{};
  std::function<void(const Recipe&, const Run&)> save{};
};

struct CompareOptions {
  /// 0 means as many as this process can keep running.
  int threads = 0;
  ResultStore store{};
  /// Called before the first run, with how many the store held and how many there are.
  std::function<void(Index found, Index runs)> on_start{};
  /// Called as each run ends, on any thread but one call at a time.
  std::function<void(const Run&)> on_run{};
};

/// The data for a seed, which may decide how it is split.
using Problems = std::function<Problem(std::uint64_t seed)>;

namespace comparing {

/// Seed by seed, so that one seed's data is in memory and an interrupted grid is a smaller whole.
/// Large networks go first, so that no core waits long for the last run.
inline void schedule(std::vector<std::size_t>& pending, const std::vector<Trial>& trials) {
  std::ranges::stable_sort(pending, {}, [&](std::size_t i) {
    const auto& [variant, recipe] = trials[i];
    const int nodes = variant.bagging == Bagging::scale ? 1 : variant.group.value_or(1);
    const double size = static_cast<double>(recipe.members) * nodes * variant.width.value_or(1);
    return std::pair(recipe.options.seed, -size);
  });
}

/// Runs the trials that `next` names until it names none, and hands each outcome to `finished`.
/// Both are called by one thread at a time.
inline void work_through(const std::vector<Trial>& trials, const Problems& problems,
                         const Fitter& fitter, int workers, int threads_each,
                         const std::function<std::optional<std::size_t>()>& next,
                         const std::function<void(std::size_t, Outcome)>& finished) {
  std::mutex mutex;
  std::exception_ptr error;
  std::shared_ptr<const Problem> latest;
  std::uint64_t latest_seed = 0;
  const auto work = [&] {
    std::unique_lock lock(mutex);
    try {
      for (std::optional<std::size_t> i; !error && (i = next());) {
        const Recipe& recipe = trials[*i].recipe;
        if (std::exchange(latest_seed, recipe.options.seed) != recipe.options.seed) latest.reset();
        if (!latest) latest = std::make_shared<const Problem>(problems(latest_seed));
        const auto problem = latest;
        lock.unlock();
        Outcome outcome = attempt(recipe, *problem, fitter, threads_each);
        lock.lock();
        finished(*i, std::move(outcome));
      }
    } catch (...) {
      if (!lock) lock.lock();
      if (!error) error = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> others;
    for (int worker = 1; worker < workers; ++worker) others.emplace_back(work);
    work();
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace comparing

/// Runs every trial that the store lacks. No result depends on the number of threads.
inline Comparison compare(const std::vector<Trial>& trials, Task task, const Problems& problems,
                          const Fitter& fitter, const CompareOptions& options = {}) {
  const int threads = Cpu(options.threads).threads();
  const ResultStore& store = options.store;
  Comparison comparison{task};
  std::vector<std::size_t> pending;
  for (const auto& [variant, recipe] : trials) {
    const std::optional<Outcome> found = store.find ? store.find(recipe) : std::nullopt;
    if (!found) pending.push_back(comparison.runs.size());
    comparison.runs.push_back({variant, recipe.options.seed, found.value_or(Outcome{})});
  }
  if (options.on_start)
    options.on_start(Index(trials.size() - pending.size()), Index(trials.size()));
  comparing::schedule(pending, trials);

  // A run for each core needs no synchronisation. Few runs would leave most cores idle that way.
  const auto runs = static_cast<int>(pending.size());
  const int workers = threads >= 4 * runs ? 1 : std::min(threads, runs);
  auto queued = pending.begin();
  const auto next = [&] {
    return queued == pending.end() ? std::nullopt : std::optional(*queued++);
  };
  const auto finished = [&](std::size_t i, Outcome outcome) {
    Run& run = comparison.runs[i];
    run.outcome = std::move(outcome);
    if (store.save && run.outcome.failure.empty()) store.save(trials[i].recipe, run);
    if (options.on_run) options.on_run(run);
  };
  comparing::work_through(trials, problems, fitter, workers, workers == 1 ? threads : 1, next,
                          finished);
  return comparison;
}

/// Trains on the CPU, and scores every run on the same test rows. It is a template only so that
/// including this header does not compile the trainer.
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
