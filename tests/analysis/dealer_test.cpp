// A comparison over ranks, with runs that train nothing.

#include <latch>
#include <stdexcept>
#include <thread>

#include "support/catch.hpp"
#include "support/ranks.hpp"
#include "support/training.hpp"
#include "troupe/analysis/compare.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// `work` stands for training. Each run then fails, with its seed as the cause.
Comparison compare_seeds(std::uint64_t seeds, const CompareOptions& options,
                         const std::function<void(const Recipe&)>& work) {
  std::vector<Trial> trials(seeds);
  for (std::uint64_t seed = 0; seed < seeds; ++seed) trials[seed].recipe.options.seed = seed;
  const Dataset data = clouds(4, 2, 2);
  const auto fitter = [&](const Recipe& recipe, const Dataset&, int) -> Model {
    work(recipe);
    fail("seed", recipe.options.seed);
  };
  return compare(
      trials, data.task(), [&](std::uint64_t) { return problem_of(data, data); }, fitter, options);
}

}  // namespace

TEST_CASE("Runs go to the ranks that are free, and every rank hears of all") {
  std::latch others_done(6);
  std::vector<int> runs(2);
  std::vector<Comparison> results(2);
  const auto errors = Job(2).run([&](const Ranks& ranks) {
    CompareOptions options{.ranks = ranks};
    options.store.find = [](const std::string& key) {
      const Outcome stored{.metrics = Metrics::of(ClassificationScores{.accuracy = 0.5})};
      return key.find("\nseed=3\n") != std::string::npos ? std::optional(stored) : std::nullopt;
    };
    // The first run lasts until all others are done.
    results[ranks.rank()] = compare_seeds(8, options, [&](const Recipe& recipe) {
      ++runs[ranks.rank()];
      recipe.options.seed == 0 ? others_done.wait() : others_done.count_down();
    });
  });
  CHECK(errors == std::vector<std::string>(2));
  CHECK(std::ranges::min(runs) == 1);
  CHECK(std::ranges::max(runs) == 6);
  for (const Comparison& result : results) {
    for (const auto& [variant, seed, outcome] : result.runs) {
      CHECK(outcome.failure == (seed == 3 ? "" : message("seed: ", seed)));
      CHECK(outcome.score == (seed == 3 ? 0.5 : 0));
    }
  }
}

TEST_CASE("A rank that fails in a comparison cuts the others' runs short") {
  const auto errors = Job(3).run([&](const Ranks& ranks) {
    compare_seeds(6, {.ranks = ranks}, [&](const Recipe& recipe) {
      if (ranks.rank() == 1) throw std::length_error("no room");
      const std::vector<double> losses;
      for (;; std::this_thread::yield()) recipe.options.on_step({0, 0, 1, 0, 1, losses});
    });
  });
  CHECK(errors == std::vector<std::string>{"rank 1: no room", "no room", "rank 1: no room"});
}
