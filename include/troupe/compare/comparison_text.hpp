#pragma once

// A comparison as JSON or CSV.

#include "troupe/compare/comparison.hpp"
#include "troupe/compare/grid.hpp"
#include "troupe/io/csv/write_cell.hpp"
#include "troupe/io/settings_json.hpp"

namespace troupe {

inline std::string score_name(Metric metric) { return message("test_", about(metric).name); }

inline Json json_of(const Run& run, Metric metric) {
  const Outcome& outcome = run.outcome;
  Json object = json_of(run.variant);
  object["seed"] = run.seed;
  if (!outcome.failure.empty()) return object["failure"] = outcome.failure, object;
  object.update({{score_name(metric), outcome.score},
                 {"parameters", outcome.parameters},
                 {"train_seconds", outcome.train_seconds}});
  // A program's own fitter need not call `on_epoch`.
  if (!outcome.epochs.empty()) {
    object["trained_parameters"] = outcome.epochs.back().trained_parameters;
    object["steps"] = outcome.steps();
  }
  if (!outcome.expert_shares.empty()) object["expert_shares"] = outcome.expert_shares;
  return object;
}

/// `runs`, their `summary` for each variant, and the tests. NaN becomes null.
inline Json json_of(const Comparison& comparison) {
  Json all{{"runs", Json::array()}, {"summary", Json::array()}, {"kruskal_wallis", Json::array()}};
  for (const Run& run : comparison.runs) all["runs"].push_back(json_of(run, comparison.measure()));
  const std::vector<Standing> standings = comparison.standings();
  for (const Standing& standing : standings) {
    const auto [mean, min, max, deviation] = standing.summary;
    all["summary"]
        .emplace_back(json_of(standing.variant))
        .update({{"runs", standing.scores.size()},
                 {"mean", mean},
                 {"min", min},
                 {"max", max},
                 {"std", deviation}});
  }
  if (const auto test = comparison.paired_test()) {
    all["friedman"] = {
        {"groups", test->variants}, {"seeds", test->seeds}, {"q", test->q}, {"p", test->p}};
  }
  for (const RankTest& contest : comparison.contests()) {
    Json& test = all["kruskal_wallis"].emplace_back(Json{{"members", nullptr}});
    test.update(json_of(contest.size));
    test.update({{"groups", contest.standings.size()}, {"h", contest.h}, {"p", contest.p}});
    for (const std::size_t i : contest.standings) {
      test["variants"].push_back(json_of(standings[i].variant));
    }
  }
  return all;
}

/// A header, then a row for each run. A cell is empty where its column does not apply.
inline std::string csv_of(const Comparison& comparison) {
  std::vector<Axis> axes(naming_axes.begin(), naming_axes.end());
  for (const Axis axis : comparison.axes()) {
    if (std::ranges::count(axes, axis) == 0) axes.push_back(axis);
  }
  std::vector<std::string> columns;
  columns.reserve(axes.size());
  for (const Axis axis : axes) columns.emplace_back(name_of(axis));
  columns.insert(columns.end(), {"seed", score_name(comparison.measure()), "parameters",
                                 "trained_parameters", "steps", "train_seconds", "failure"});
  std::string text;
  const auto add_row = [&](const auto& cell_of) {
    for (const std::string& column : columns) text += cell_of(column) + ',';
    text.back() = '\n';
  };
  add_row(std::identity{});
  for (const Run& run : comparison.runs) {
    add_row(
        [object = json_of(run, comparison.measure())](const std::string& column) -> std::string {
          if (!object.contains(column)) return "";
          const Json& value = object[column];
          const auto plain = [](const Json& of) {
            return of.is_string() ? of.get<std::string>() : of.dump();
          };
          if (value.is_array()) return csv::text_cell(formatting::joined(value, ",", plain));
          return value.is_string() ? csv::text_cell(value.get<std::string>()) : value.dump();
        });
  }
  return text;
}

}  // namespace troupe
