#pragma once

// The results of a grid of runs, as plain values.

#include <iomanip>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "troupe/analysis/evaluation.hpp"
#include "troupe/analysis/statistics.hpp"
#include "troupe/settings/settings.hpp"

namespace troupe {

/// What training and testing one model gave.
struct Outcome {
  /// On the test rows, by the comparison's metric.
  double score = 0;
  /// Of the saved model.
  Index parameters = 0;
  double train_seconds = 0;
  /// If the recipe trains twice, the second run's follow the first's.
  std::vector<EpochReport> epochs{};
  /// Of the test rows, if the model has a gate.
  std::vector<double> expert_shares{};
  /// Why there is no result, such as that training diverged. Empty if there is one.
  std::string failure{};
  Metrics metrics{};
  /// The test rows that training saw, if the run was a whole job.
  Index test_copies = 0;

  std::int64_t steps() const { return steps_in(epochs); }
};

inline Outcome outcome_of(const Model& model, const Evaluation& test, double seconds,
                          std::vector<EpochReport> epochs) {
  return {.parameters = model.parameters(),
          .train_seconds = seconds,
          .epochs = std::move(epochs),
          .expert_shares = test.expert_shares,
          .metrics = test.model};
}

struct Run {
  /// The settings that name it.
  Settings variant;
  std::uint64_t seed = 0;
  Outcome outcome{};
};

/// One variant's results over the seeds.
struct Standing {
  Settings variant;
  std::vector<double> scores;
  Summary summary;
  Index parameters;
  /// The mean of a run.
  double train_seconds;
};

/// What a test's p says.
template <class Test>
struct Judged : Test {
  bool significant() const { return this->p < 0.05; }
  std::string shown_p() const {
    return std::isnan(this->p) ? "-" : message(std::setprecision(3), this->p);
  }
  std::string verdict() const {
    if (std::isnan(this->p)) return "all results are equal";
    return significant() ? "some differ" : "no clear difference";
  }
};

/// Whether some variants' scores differ, as if each run had a seed of its own.
struct RankTest : Judged<KruskalWallis> {
  /// The members and width that they share, if they do.
  Settings size;
  /// Their places in `Comparison::standings`.
  std::vector<std::size_t> standings;
};

/// Whether any variants differ, seed by seed.
struct PairedTest : Judged<Friedman> {
  Index variants;
  Index seeds;
};

struct Comparison {
  Task task = Task::classification;
  /// In the grid's order, with the seed changing fastest. Runs that failed are here too.
  std::vector<Run> runs{};
  /// By default the accuracy, as a fraction, or for regression the RMSE.
  std::optional<Metric> metric{};
  std::vector<std::string> notices{};

  Metric measure() const { return metric.value_or(usual_metric(task)); }

  /// The axes on which the runs have more than one value.
  std::vector<Axis> axes() const {
    std::vector<Axis> found;
    for (std::size_t i = 0; i < all_settings.size(); ++i) {
      std::string first;
      const auto differs = [&](const Run& run) {
        const std::string text = text_of(run.variant, Axis(i));
        if (first.empty()) first = text;
        return !text.empty() && text != first;
      };
      if (std::ranges::any_of(runs, differs)) found.push_back(Axis(i));
    }
    return found;
  }

  /// For each variant that has a result.
  std::vector<Standing> standings() const {
    std::vector<Standing> all;
    std::map<Facts, std::size_t> places;
    for (const auto& [variant, seed, outcome] : runs) {
      if (!outcome.failure.empty()) continue;
      const auto [place, is_new] = places.emplace(texts_of(variant), all.size());
      if (is_new) all.push_back({variant, {}, {}, outcome.parameters, 0});
      Standing& standing = all[place->second];
      standing.scores.push_back(outcome.score);
      standing.train_seconds += outcome.train_seconds;
    }
    for (Standing& standing : all) {
      standing.summary = summarise(standing.scores);
      standing.train_seconds /= static_cast<double>(standing.scores.size());
    }
    return all;
  }

  /// Among all variants, on the seeds that gave each a result. It needs two of either.
  std::optional<PairedTest> paired_test() const {
    const std::vector<Standing> all = standings();
    std::map<Facts, std::size_t> places;
    for (const Standing& standing : all) places.emplace(texts_of(standing.variant), places.size());
    std::map<std::uint64_t, std::map<std::size_t, double>> by_seed;
    for (const auto& [variant, seed, outcome] : runs) {
      if (outcome.failure.empty()) by_seed[seed][places[texts_of(variant)]] = outcome.score;
    }
    std::vector<std::vector<double>> blocks;
    for (const auto& [seed, scores] : by_seed) {
      if (scores.size() < all.size()) continue;
      blocks.emplace_back();
      for (const auto& [place, score] : scores) blocks.back().push_back(score);
    }
    if (all.size() < 2 || blocks.size() < 2) return {};
    return PairedTest{{friedman(blocks)}, std::ssize(all), std::ssize(blocks)};
  }

  /// A test among the variants of each member count and width and, if that leaves one out, another
  /// among all. There is none with a single seed.
  std::vector<RankTest> contests() const {
    const std::vector<Standing> all = standings();
    if (std::ranges::all_of(all, [](const Standing& of) { return of.scores.size() < 2; }))
      return {};
    std::vector<RankTest> found;
    RankTest open{};
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Settings size{.members = all[i].variant.members, .width = all[i].variant.width};
      auto contest = std::ranges::find_if(found, [&](const RankTest& of) {
        return of.size.members == size.members && of.size.width == size.width;
      });
      if (contest == found.end()) contest = found.insert(contest, {{}, size, {}});
      contest->standings.push_back(i);
      open.standings.push_back(i);
    }
    const auto alone = [](const RankTest& contest) { return contest.standings.size() < 2; };
    if (std::erase_if(found, alone) > 0 && !alone(open)) found.push_back(open);
    for (RankTest& contest : found) {
      std::vector<std::vector<double>> groups;
      for (const std::size_t i : contest.standings) groups.push_back(all[i].scores);
      static_cast<KruskalWallis&>(contest) = kruskal_wallis(groups);
    }
    return found;
  }
};

}  // namespace troupe
