#pragma once

// Learns a column's inputs from the training rows.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/core/sort.hpp"
#include "troupe/table/input_layers.hpp"
#include "troupe/table/twins.hpp"

namespace troupe {

/// What a column's encoding may use.
struct EncodingPlan {
  /// Ramps for a number. With 0 it is standardised and nothing more.
  Index bins = 0;
  /// Whether a number also gives its scaled value, the only input that is seldom 0.
  bool scaled = true;
  /// A column with more categories gives their numbers' bits.
  Index most_one_hot = 512;
  /// As in `Recipe`.
  bool calendar = true;
  Index rare = 0;
};

/// The table's rows that a column is learned from.
struct LearningRows {
  /// Those that train from the start, with their targets.
  std::span<const int> training;
  std::span<const double> targets;
  bool classes;
  /// These train only in a second run, and give nothing but their categories' names.
  std::span<const int> validation;
};

struct LearnedColumn {
  /// Empty for a column that is of no use.
  std::optional<ColumnInputs> inputs;
  /// A few words on what was made of it.
  std::string summary;
  std::string notice{};
};

namespace learning {

inline LearnedColumn ignored(const std::string& why) { return {{}, "ignored: " + why}; }

/// About `bins` + 1 quantiles. A value that many rows share counts as one bin's worth, so that a
/// column of mostly zeros keeps its bins for the rest.
inline std::vector<double> edges_of(const std::vector<double>& sorted, Index bins) {
  std::vector<std::pair<double, double>> counts;
  for (const double value : sorted) {
    if (counts.empty() || counts.back().first != value) counts.emplace_back(value, 0);
    ++counts.back().second;
  }
  auto share = static_cast<double>(sorted.size());
  for (int round = 0; round < 20; ++round) {
    double total = 0;
    for (const auto& [value, count] : counts) total += std::min(count, share);
    share = total / static_cast<double>(bins);
  }
  // The outer edges leave out the farthest values, which would flatten their ramps.
  const std::size_t tail = sorted.size() / 1000;
  const bool spread = sorted[tail] < sorted[sorted.size() - 1 - tail];
  const double highest = spread ? sorted[sorted.size() - 1 - tail] : sorted.back();
  std::vector<double> edges{spread ? sorted[tail] : sorted.front()};
  double filled = 0;
  for (const auto& [value, count] : counts) {
    filled += std::min(count, share);
    if (filled < share * static_cast<double>(edges.size())) continue;
    if (value > edges.back() && value < highest && std::ssize(edges) < bins) edges.push_back(value);
  }
  edges.push_back(highest);
  return edges;
}

inline void standardise(ColumnInputs& inputs, const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double variance = 0;
  for (const double value : values) variance += (value - mean) * (value - mean) / count;
  inputs.centre = mean;
  inputs.scale = variance > 0 ? std::sqrt(variance) : 1;
  inputs.limit = 100;
}

inline void add_ramps(ColumnInputs& inputs, const std::vector<double>& sorted, Index bins,
                      bool scaled) {
  const std::vector<double> edges = edges_of(sorted, bins);
  const double median = sorted[sorted.size() / 2];
  const auto centre =
      std::ranges::min_element(edges, {}, [&](double edge) { return std::abs(edge - median); });
  const double quartiles = sorted[sorted.size() * 3 / 4] - sorted[sorted.size() / 4];
  const double scale = quartiles > 0 ? quartiles : (edges.back() - edges.front()) / 2;
  inputs.centre = *centre;
  inputs.scale = scaled ? scale : 0;
  inputs.limit = 3;
  inputs.below.assign(std::make_reverse_iterator(centre), edges.rend());
  inputs.above.assign(centre + 1, edges.end());
}

/// A number that many rows have, far from all others, such as -999.
inline std::optional<double> likely_marker(const std::vector<double>& sorted) {
  for (const double end : {sorted.front(), sorted.back()}) {
    const auto [from, to] = std::equal_range(sorted.begin(), sorted.end(), end);
    const std::span<const double> rest =
        from == sorted.begin() ? std::span(to, sorted.end()) : std::span(sorted.begin(), from);
    if (to - from < 5 || 200 * (to - from) < std::ssize(sorted) || rest.size() < 10) continue;
    const double quartiles = rest[rest.size() * 3 / 4] - rest[rest.size() / 4];
    const double gap = std::min(std::abs(end - rest.front()), std::abs(end - rest.back()));
    const bool only_negative = end < 0 && rest.front() >= 0;
    if (is_whole(end) && std::abs(end) >= 9 && quartiles > 0 &&
        gap > (only_negative ? 0.25 : 3) * quartiles)
      return end;
  }
  return {};
}

inline std::string marker_notice(const std::string& column, std::span<const double> values) {
  std::vector<double> some;
  for (std::size_t i = 0; i < values.size(); i += values.size() / 4000 + 1)
    some.push_back(values[i]);
  sort_numbers(some);
  const std::optional<double> marker = likely_marker(some);
  if (!marker) return {};
  const std::string text = cells::number_text(*marker);
  return message("column ", cells::quote(column), " has ", text,
                 " in many rows, far from the rest; if that ",
                 "stands for a gap, give `missing`=", text);
}

/// Those that the dates go round, and vary in.
inline std::vector<Cycle> cycles_of(const std::vector<double>& sorted) {
  const double span = sorted.back() - sorted.front();
  const auto varies = [&](const Cycle& cycle) {
    const auto step = [&](double x) {
      return static_cast<int>(cycle.phase(x + 1e-6) * static_cast<float>(cycle.steps));
    };
    return std::ranges::any_of(sorted, [&](double x) { return step(x) != step(sorted[0]); });
  };
  std::vector<Cycle> cycles;
  if (span >= 2 && varies(hour_cycle)) cycles.push_back(hour_cycle);
  // The weekday of a monthly figure is chance.
  const auto within_days = [](double a, double b) { return b > a && b - a < 27; };
  const bool daily = std::ranges::adjacent_find(sorted, within_days) != sorted.end();
  if (span >= 10 && daily && varies(weekday_cycle)) cycles.push_back(weekday_cycle);
  if (span >= 365 && varies(season_cycle)) cycles.push_back(season_cycle);
  return cycles;
}

inline LearnedColumn numbers(const Column& column, std::vector<double> values, bool gaps,
                             const EncodingPlan& plan) {
  const auto infinite =
      std::erase_if(values, [](double x) { return std::abs(x) == cells::extreme; });
  if (values.empty()) return ignored("no finite number");
  const auto [low, high] = std::ranges::minmax(values);
  if (plan.bins > 0 || column.type == ColumnType::date) sort_numbers(values);
  if (low == high && !gaps) return ignored("constant");
  ColumnInputs inputs{.name = column.name,
                      .type = column.type,
                      .centre = low,
                      .marks_gaps = gaps,
                      .low = low,
                      .high = high};
  std::string summary = message("number, ", low, " to ", high);
  Index bins = plan.bins;
  if (column.type == ColumnType::number) {
    inputs.is_flag = std::ranges::all_of(values, [](double x) { return x == 0 || x == 1; });
    if (!column.notation.unit.empty()) summary += ' ' + column.notation.unit;
    if (infinite > 0) summary += message(", ", infinite, " infinite");
  } else if (low >= 0 && high < 1) {
    summary = "time of day";
  } else {
    summary = "date, " + cells::date_text(low) + " to " + cells::date_text(high) + ": trend";
    if (plan.calendar) inputs.cycles = cycles_of(values);
    for (const Cycle& cycle : inputs.cycles) summary += message(", ", cycle.name);
    // A finer trend would learn the seasons by heart, and take chance for a change.
    if (!inputs.cycles.empty())
      bins = std::min(bins, std::max<Index>(2, std::lround((high - low) / 365)));
  }
  if (low < high)
    bins > 0 ? add_ramps(inputs, values, bins, plan.scaled) : standardise(inputs, values);
  return {inputs, summary,
          column.type == ColumnType::number ? marker_notice(column.name, values) : ""};
}

/// How many of the rows have each of the column's spellings.
inline std::vector<Index> count_spellings(const Column& column, std::span<const int> rows) {
  std::vector<Index> counts(column.words.size());
  for (const int row : rows) {
    if (!is_gap(column.values[row])) ++counts[static_cast<std::size_t>(column.values[row])];
  }
  return counts;
}

/// `places` are the spellings of the training rows that have one, and `targets` those rows'.
inline LearnedColumn categories(const Column& column, std::span<const double> places,
                                std::span<const double> targets, const LearningRows& rows,
                                const EncodingPlan& plan) {
  const bool gaps = places.size() < rows.training.size();
  const std::vector<Index> spelled = count_spellings(column, rows.training);
  const std::vector<Index> later = count_spellings(column, rows.validation);
  const Twins twins(column, spelled);
  ColumnInputs inputs{.name = column.name,
                      .type = ColumnType::category,
                      .exact = twins.are_codes() || twins.differ(places, targets, rows.classes)};
  struct Seen {
    Index training = 0;
    Index later = 0;
    std::string_view text;
  };
  std::map<std::string_view, Seen> seen;
  for (std::size_t i = 0; const Word& word : column.words) {
    if (spelled[i] + later[i] > 0) {
      Seen& of = seen[inputs.exact ? word.text : word.key];
      of = {of.training + spelled[i], of.later + later[i], word.text};
    }
    ++i;
  }
  const Index distinct =
      std::ranges::count_if(seen, [](const auto& of) { return of.second.training > 0; });
  if (distinct == 1 && !gaps) return ignored("constant");
  // Rare words share the zeros, which so learn what an unseen word means.
  const Index least = plan.rare == 0 ? 0 : distinct <= 16 || column.declared ? 1 : plan.rare;
  if (gaps) inputs.keys.emplace_back(), inputs.common.push_back(0);
  Index once = 0;
  std::string example;
  for (const auto& [key, of] : seen) {
    const bool recurs = of.training + of.later > 1;
    if (!recurs && once++ == 0) example = cells::quote(of.text);
    if (of.training < least) continue;
    if (recurs) inputs.common.push_back(std::ssize(inputs.keys));
    inputs.keys.emplace_back(key);
  }
  if (inputs.keys.empty()) return ignored("every category is `rare`");
  inputs.binary = std::ssize(inputs.keys) > plan.most_one_hot;
  if (!inputs.binary || std::ssize(inputs.common) > plan.most_one_hot || plan.rare > 0)
    inputs.common.clear();
  std::string summary = message(seen.size(), seen.size() == 1 ? " category" : " categories");
  if (once > 0) summary += message(" (", once, " seen once, such as ", example, ")");
  if (inputs.exact) summary += ", each as it is written";
  return {inputs, summary, inputs.exact ? "" : twins.notice()};
}

}  // namespace learning

inline LearnedColumn learn_column(const Column& column, const LearningRows& rows,
                                  const EncodingPlan& plan) {
  const bool words = column.type == ColumnType::category;
  std::vector<double> values, targets;
  values.reserve(rows.training.size());
  for (std::size_t i = 0; i < rows.training.size(); ++i) {
    const double value = column.values[rows.training[i]];
    if (is_gap(value)) continue;
    values.push_back(value);
    if (words) targets.push_back(rows.targets[i]);
  }
  if (values.empty()) return learning::ignored("empty");
  const std::size_t gaps = rows.training.size() - values.size();
  LearnedColumn learned = words ? learning::categories(column, values, targets, rows, plan)
                                : learning::numbers(column, std::move(values), gaps > 0, plan);
  if (learned.inputs && gaps > 0) learned.summary += message(", ", gaps, " missing");
  return learned;
}

}  // namespace troupe
