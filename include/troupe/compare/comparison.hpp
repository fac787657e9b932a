#pragma once

// The results of a grid of runs, as plain values.

#include <iomanip>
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

/// Whether some variants' scores differ.
struct RankTest : KruskalWallis {
  /// The members and width that they share, if they do.
  Settings size;
  /// Their places in `Comparison::standings`.
  std::vector<std::size_t> standings;

  bool significant() const { return p < 0.05; }
  std::string shown_p() const { return std::isnan(p) ? "-" : message(std::setprecision(3), p); }
  std::string verdict() const {
    if (std::isnan(p)) return "all results are equal";
    return significant() ? "some differ" : "no clear difference";
  }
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

  /// A test among the variants of each member count and width, or, if no two share them, one test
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
    if (found.size() == all.size()) found = {open};
    std::erase_if(found, [](const RankTest& contest) { return contest.standings.size() < 2; });
    for (RankTest& contest : found) {
      std::vector<std::vector<double>> groups;
      for (const std::size_t i : contest.standings) groups.push_back(all[i].scores);
      static_cast<KruskalWallis&>(contest) = kruskal_wallis(groups);
    }
    return found;
  }
};

}  // namespace troupe
