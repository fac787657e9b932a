#pragma once

// Makes a comparison's runs, on all cores and ranks.

#include <exception>
#include <future>
#include <memory>
#include <mutex>

#include "troupe/compare/dealer.hpp"
#include "troupe/compare/grid.hpp"
#include "troupe/job/prepare.hpp"

namespace troupe {

/// Keeps results between calls: `results_file` from troupe/io.hpp. A key tells a run from any
/// other.
struct ResultStore {
  std::function<std::optional<Outcome>(const std::string& key)> find{};
  std::function<void(const std::string& key, const Run&)> save{};
};

struct CompareOptions {
  /// By default the accuracy, or for regression the RMSE.
  std::optional<Metric> metric{};
  /// 0 means as many as this process can keep running, beside its machine's other ranks.
  int threads = 0;
  ResultStore store{};
  /// Called with the first job of `train`, and with each of the notices.
  std::function<void(const Prepared&)> on_data{};
  std::function<void(const std::string&)> on_notice{};
  /// Called before the first run, with how many the store held, and with all that are planned.
  std::function<void(Index found, const Comparison& planned)> on_start{};
  /// Called as each run ends, on any thread but one call at a time.
  std::function<void(const Run&)> on_run{};
  /// Deals the runs to processes, which all call `compare` alike and get its result. Only rank 0
  /// uses the store and the callbacks.
  Ranks ranks{};
};

/// Makes a run on so many threads. Several may be made at once.
using Attempt = std::function<Outcome(const Trial&, int threads)>;

/// An `Error`, such as divergence, becomes the outcome's `failure`.
template <class Body>
Outcome unless_it_fails(const Body& body) try {
  return body();
} catch (const Error& error) {
  return {.failure = error.what()};
}

namespace comparing {

/// Seed by seed, so that one seed's data is in memory and an interrupted grid is a smaller whole.
/// Large networks go first, so that no core waits long for the last run.
inline void schedule(std::vector<std::size_t>& pending, const std::vector<Trial>& trials) {
  std::ranges::stable_sort(pending, {}, [&](std::size_t i) {
    const auto& [variant, recipe, given] = trials[i];
    const int nodes = variant.bagging == Bagging::scale ? 1 : variant.group.value_or(1);
    const double size = static_cast<double>(recipe.members) * nodes * variant.width.value_or(1);
    return std::pair(recipe.options.seed, -size);
  });
}

/// Runs the trials that `next` names until it names none, and hands each outcome to `finished`.
/// Both are called by one thread at a time.
inline void work_through(const std::vector<Trial>& trials, const Attempt& attempt, int workers,
                         int threads_each, const Queue& next, const Finished& finished) {
  std::mutex mutex;
  std::exception_ptr error;
  const auto work = [&] {
    std::unique_lock lock(mutex);
    try {
      for (std::optional<std::size_t> i; !error && (i = next());) {
        lock.unlock();
        Outcome outcome = attempt(trials[*i], threads_each);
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
                          const Attempt& attempt, int workers, int threads_each, const Queue& next,
                          const Finished& finished) {
  Dealer dealer;
  const auto stoppable = [&](Trial trial, int threads) {
    trial.recipe.options.on_step = [&, own = trial.recipe.options.on_step](const Progress& now) {
      if (dealer.given_up()) fail("compare", "a rank failed");
      if (own) own(now);
    };
    return attempt(trial, threads);
  };
  dealer.deal(ranks, next, finished, [&](const Queue& own, const Finished& post) {
    work_through(trials, stoppable, workers, threads_each, own, post);
  });
}

/// All of a trial's settings, after what tells its data from any other.
inline std::string key_of(const Trial& trial, const std::string& data) {
  std::string key = data;
  for (const auto& [name, text] : settings_of(trial.recipe, {}, trial.given).texts()) {
    key += message('\n', name, '=', text);
  }
  return key;
}

/// Fills in the outcomes that rank 0's store has, and returns the numbers of the other trials.
inline std::vector<std::size_t> recall(const std::vector<Trial>& trials,
                                       const CompareOptions& options, const std::string& data,
                                       const Finished& found) {
  OutcomeBytes stored;
  for (std::size_t i = 0; options.ranks.leads() && options.store.find && i < trials.size(); ++i) {
    if (const auto outcome = options.store.find(key_of(trials[i], data))) stored.add(i, *outcome);
  }
  std::vector<bool> known(trials.size());
  OutcomeBytes::open(options.ranks.share(stored.bytes())[0], [&](std::size_t i, Outcome outcome) {
    found(i, std::move(outcome)), known[i] = true;
  });
  std::vector<std::size_t> pending;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (!known[i]) pending.push_back(i);
  }
  return pending;
}

/// Runs every trial that the store lacks. No result depends on the number of threads or ranks.
inline Comparison run_all(const std::vector<Trial>& trials, Task task, const Attempt& attempt,
                          const CompareOptions& options, const std::string& data = "") {
  const Ranks& ranks = options.ranks;
  const int threads = Cpu(options.threads == 0 ? ranks.threads() : options.threads).threads();
  ranks.expect_same("compare", "number of runs", message(trials.size()));
  Comparison comparison{task, {}, options.metric};
  const AboutMetric& metric = about(comparison.measure());
  if (metric.task != task) fail("`metric`", metric.name, " does not apply to ", name_of(task));
  for (const Trial& trial : trials) {
    if (trial.recipe.options.ranks.size() > 1)
      fail("compare", "the recipe has ranks too; expected none");
    comparison.runs.push_back({trial.variant, trial.recipe.options.seed});
  }
  const auto record = [&](std::size_t i, Outcome outcome) {
    if (outcome.failure.empty()) outcome.score = outcome.metrics[metric.metric];
    if (std::isnan(outcome.score))
      outcome.failure = message("the test rows give no ", metric.title);
    comparison.runs[i].outcome = std::move(outcome);
  };
  std::vector<std::size_t> pending = recall(trials, options, data, record);
  if (options.on_start && ranks.leads())
    options.on_start(Index(trials.size() - pending.size()), comparison);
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
    record(i, std::move(outcome));
    const Run& run = comparison.runs[i];
    if (!ranks.leads()) return;
    if (options.store.save && run.outcome.failure.empty())
      options.store.save(key_of(trials[i], data), run);
    if (options.on_run) options.on_run(run);
  };
  if (ranks.size() == 1) {
    work_through(trials, attempt, workers, threads_each, next, finished);
  } else {
    work_together(ranks, trials, attempt, workers, threads_each, next, finished);
  }
  return comparison;
}

}  // namespace comparing
}  // namespace troupe
