#pragma once

// Trains a grid of variants of one recipe over several seeds, on all cores.

#include <exception>
#include <future>
#include <memory>
#include <mutex>

#include "troupe/compare/attempt.hpp"
#include "troupe/compare/dealer.hpp"
#include "troupe/compare/grid.hpp"

namespace troupe {

struct CompareOptions {
  /// 0 means as many as this process can keep running, beside its machine's other ranks.
  int threads = 0;
  ResultStore store{};
  /// Called before the first run, with how many the store held and how many there are.
  std::function<void(Index found, Index runs)> on_start{};
  /// Called as each run ends, on any thread but one call at a time.
  std::function<void(const Run&)> on_run{};
  /// Deals the runs to processes, which all call `compare` alike and get its result. Only rank 0
  /// uses the store and the callbacks.
  Ranks ranks{};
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
                         const Fitter& fitter, int workers, int threads_each, const Queue& next,
                         const Finished& finished) {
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
    // Each waits for its thread as it is destroyed.
    std::vector<std::future<void>> others;
    for (int i = 1; i < workers; ++i) others.push_back(std::async(std::launch::async, work));
    work();
  }
  if (error) std::rethrow_exception(error);
}

/// The same with the trials dealt to ranks. `finished` hears of them all, on the calling thread.
inline void work_together(const Ranks& ranks, const std::vector<Trial>& trials,
                          const Problems& problems, const Fitter& fitter, int workers,
                          int threads_each, const Queue& next, const Finished& finished) {
  Dealer dealer;
  const auto stoppable = [&](Recipe recipe, const Dataset& data, int threads) {
    recipe.options.on_step = [&, own = recipe.options.on_step](const Progress& now) {
      if (dealer.given_up()) fail("compare", "a rank failed");
      if (own) own(now);
    };
    return fitter(recipe, data, threads);
  };
  dealer.deal(ranks, next, finished, [&](const Queue& own, const Finished& post) {
    work_through(trials, problems, stoppable, workers, threads_each, own, post);
  });
}

inline void expect_same_grid(const Ranks& ranks, const std::vector<Trial>& trials,
                             const Problems& problems) {
  ranks.expect_same("compare", "number of runs", message(trials.size()));
  if (trials.empty()) return;
  const Recipe& first = trials[0].recipe;
  if (first.options.ranks.size() > 1) fail("compare", "the recipe has ranks too; expected none");
  const Problem problem = problems(first.options.seed);
  expect_same_data("compare", ranks, problem.training);
  ranks.expect_same(
      "compare", "test data",
      message("inputs that sum to ", std::hexfloat, problem.test_inputs.cast<double>().sum(),
              " and targets to ", problem.test_targets.sum()));
}

/// Fills in the outcomes that rank 0's store has, and returns the numbers of the other trials.
inline std::vector<std::size_t> recall(const std::vector<Trial>& trials,
                                       const CompareOptions& options, std::vector<Run>& runs) {
  OutcomeBytes found;
  for (std::size_t i = 0; options.ranks.leads() && options.store.find && i < trials.size(); ++i) {
    if (const auto outcome = options.store.find(trials[i].recipe)) found.add(i, *outcome);
  }
  std::vector<bool> known(trials.size());
  OutcomeBytes::open(options.ranks.share(found.bytes())[0], [&](std::size_t i, Outcome outcome) {
    runs[i].outcome = std::move(outcome), known[i] = true;
  });
  std::vector<std::size_t> pending;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (!known[i]) pending.push_back(i);
  }
  return pending;
}

/// What `compare` does on each rank.
inline Comparison on_rank(const std::vector<Trial>& trials, Task task, const Problems& problems,
                          const Fitter& fitter, const CompareOptions& options) {
  const Ranks& ranks = options.ranks;
  const int threads = Cpu(options.threads == 0 ? ranks.threads() : options.threads).threads();
  if (ranks.size() > 1) expect_same_grid(ranks, trials, problems);
  Comparison comparison{task};
  for (const auto& [variant, recipe] : trials) {
    comparison.runs.push_back({variant, recipe.options.seed});
  }
  std::vector<std::size_t> pending = recall(trials, options, comparison.runs);
  if (options.on_start && ranks.leads())
    options.on_start(Index(trials.size() - pending.size()), Index(trials.size()));
  schedule(pending, trials);

  // A run for each core needs no synchronisation. Few runs would leave most cores idle that way.
  const auto runs = static_cast<int>(divide_up(std::ssize(pending), ranks.size()));
  const int workers = threads >= 4 * runs ? 1 : std::min(threads, runs);
  const int threads_each = workers == 1 ? threads : 1;
  auto queued = pending.begin();
  const auto next = [&] {
    return queued == pending.end() ? std::nullopt : std::optional(*queued++);
  };
  const auto finished = [&](std::size_t i, Outcome outcome) {
    Run& run = comparison.runs[i];
    run.outcome = std::move(outcome);
    if (!ranks.leads()) return;
    if (options.store.save && run.outcome.failure.empty())
      options.store.save(trials[i].recipe, run);
    if (options.on_run) options.on_run(run);
  };
  if (ranks.size() == 1) {
    work_through(trials, problems, fitter, workers, threads_each, next, finished);
  } else {
    work_together(ranks, trials, problems, fitter, workers, threads_each, next, finished);
  }
  return comparison;
}

}  // namespace comparing

/// Runs every trial that the store lacks. No result depends on the number of threads or ranks.
inline Comparison compare(const std::vector<Trial>& trials, Task task, const Problems& problems,
                          const Fitter& fitter, const CompareOptions& options = {}) {
  return options.ranks.together(
      [&] { return comparing::on_rank(trials, task, problems, fitter, options); });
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
