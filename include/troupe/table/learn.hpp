#pragma once

// Learns a column's inputs from the training rows.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "troupe/core/sort.hpp"
#include "troupe/table/input_layers.hpp"
#include "troupe/table/table.hpp"

namespace troupe {

/// What a column's encoding may use.
struct EncodingPlan {
  /// Ramps for a number. With 0 it is standardised and nothing more.
  Index bins = 0;
  /// Whether a number also gives its scaled value, the only input that is seldom 0.
  bool scaled = true;
  /// A column with more categories gives their numbers' bits.
  Index most_one_hot = 512;
  /// Takes no column of numbers for an id.
  bool keep_ids = false;
};

struct LearnedColumn {
  /// Empty for a column that is of no use.
  std::optional<ColumnInputs> inputs;
  /// A few words on what was made of it.
  std::string summary;
};

namespace learning {

inline LearnedColumn ignored(const std::string& why) { return {{}, "ignored: " + why}; }

/// Whether a column of numbers only counts or names its rows. `sorted` holds its training values.
inline bool is_id(const Column& column, const std::vector<double>& sorted) {
  if (sorted.size() < 10 || !std::ranges::all_of(sorted, is_whole)) return false;
  if (std::ranges::adjacent_find(sorted) != sorted.end()) return false;
  const std::string name = cells::fold(column.name);
  if (name.ends_with("id") && (name.size() == 2 || !cells::is_letter(name[name.size() - 3]))) {
    return true;
  }
  for (Index row = 1; row < column.values.size(); ++row) {
    if (!(column.values[row] > column.values[row - 1])) return false;
  }
  const double last = column.values[column.values.size() - 1];
  return name.ends_with("id") || (column.values[0] >= 0 && column.values[0] <= 2 &&
                                  last < 2 * static_cast<double>(column.values.size()));
}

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

inline void add_ramps(ColumnInputs& inputs, const std::vector<double>& sorted,
                      const EncodingPlan& plan) {
  const std::vector<double> edges = edges_of(sorted, plan.bins);
  const double median = sorted[sorted.size() / 2];
  const auto centre =
      std::ranges::min_element(edges, {}, [&](double edge) { return std::abs(edge - median); });
  const double quartiles = sorted[sorted.size() * 3 / 4] - sorted[sorted.size() / 4];
  const double scale = quartiles > 0 ? quartiles : (edges.back() - edges.front()) / 2;
  inputs.centre = *centre;
  inputs.scale = plan.scaled ? scale : 0;
  inputs.limit = 3;
  inputs.below.assign(std::make_reverse_iterator(centre), edges.rend());
  inputs.above.assign(centre + 1, edges.end());
}

inline LearnedColumn numbers(const Column& column, std::vector<double> values, bool gaps,
                             const EncodingPlan& plan) {
  sort_numbers(values);
  const bool constant = values.front() == values.back();
  if (constant && !gaps) return ignored("constant");
  const bool kept = column.declared || plan.keep_ids;
  if (!kept && column.type == ColumnType::number && is_id(column, values)) {
    return ignored("an id (`numeric` keeps it)");
  }
  ColumnInputs inputs{
      .name = column.name, .type = column.type, .centre = values.front(), .marks_gaps = gaps};
  if (!constant) plan.bins > 0 ? add_ramps(inputs, values, plan) : standardise(inputs, values);
  if (column.type == ColumnType::date) return {inputs, "date"};
  return {inputs, message("number, ", values.front(), " to ", values.back())};
}

inline LearnedColumn categories(const Column& column, const std::vector<double>& places, bool gaps,
                                const EncodingPlan& plan) {
  constexpr const char* too_varied = "ids or free text (`categorical` keeps it)";
  std::vector<Index> counts(column.words.size());
  for (const double place : places) ++counts[static_cast<std::size_t>(place)];
  const Index distinct = std::ssize(counts) - std::ranges::count(counts, 0);
  if (distinct == 1 && !gaps) return ignored("constant");
  if (!column.declared && distinct > 8 && 2 * distinct > std::ssize(places)) {
    return ignored(too_varied);
  }
  // Rare words share the zeros, which so learn what an unseen word means.
  const Index least = distinct <= 16 || column.declared ? 1 : 3;
  ColumnInputs category{column.name, ColumnType::category};
  if (gaps) category.keys.emplace_back();
  Index rare = 0;
  std::string example;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] >= least) category.keys.push_back(column.words[i].key);
    if (counts[i] == 1 && rare++ == 0) example = cells::quote(column.words[i].text);
  }
  if (category.keys.empty()) return ignored(too_varied);
  std::ranges::sort(category.keys);
  category.binary = std::ssize(category.keys) > plan.most_one_hot;
  std::string summary = message(distinct, distinct == 1 ? " category" : " categories");
  if (rare > 0) summary += message(" (", rare, " seen once, such as ", example, ")");
  return {category, summary};
}

}  // namespace learning

inline LearnedColumn learn_column(const Column& column, std::span<const int> rows,
                                  const EncodingPlan& plan) {
  if (!column.unusable.empty()) return learning::ignored(column.unusable);
  std::vector<double> values;
  values.reserve(rows.size());
  for (const int row : rows) {
    if (!is_gap(column.values[row])) values.push_back(column.values[row]);
  }
  if (values.empty()) return learning::ignored("empty");
  const std::size_t gaps = rows.size() - values.size();
  LearnedColumn learned = column.type == ColumnType::category
                              ? learning::categories(column, values, gaps > 0, plan)
                              : learning::numbers(column, std::move(values), gaps > 0, plan);
  if (learned.inputs && gaps > 0) learned.summary += message(", ", gaps, " missing");
  return learned;
}

}  // namespace troupe
