#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "troupe/core/random.hpp"
#include "troupe/data/copies.hpp"

namespace troupe {

/// Each class's rows, shuffled. A regression has one class.
inline std::vector<std::vector<int>> rows_by_class(const Dataset& data, Stream stream) {
  const bool classes = data.task() == Task::classification;
  std::vector<std::vector<int>> groups(classes ? data.labels().size() : 1);
  std::vector<int> rows = data.rows();
  shuffle(std::span(rows), stream);
  for (const int row : rows) {
    groups[classes ? data.classes()[row] : 0].push_back(row);
  }
  return groups;
}

struct Split {
  Dataset kept;
  Dataset held_out;
};

namespace splitting {

using Classes = std::vector<std::vector<int>>;

/// Of a group of rows.
enum class Side : char { open, kept, held_out };

/// Class by class, holds out groups in their shuffled order until that class has given its share.
inline void choose_at_random(const Classes& classes, std::span<const int> groups, double fraction,
                             std::vector<Side>& sides) {
  std::vector<int> sizes(groups.size());
  Index seen = 0;
  Index held = 0;
  for (const std::vector<int>& rows : classes) {
    Index own = 0;
    int largest = 1;
    for (const int row : rows) {
      largest = std::max(largest, ++sizes[groups[row]]);
      if (sides[groups[row]] == Side::held_out) ++own;
    }
    // Rounding the running total keeps the whole right when classes are small.
    seen += std::ssize(rows);
    const auto share = static_cast<Index>(std::ceil(fraction * static_cast<double>(rows.size())));
    const Index wanted = std::min<Index>(std::lround(fraction * static_cast<double>(seen)) - held,
                                         share + largest - 1);
    for (const int row : rows) {
      const int size = std::exchange(sizes[groups[row]], 0);
      Side& side = sides[groups[row]];
      if (side != Side::open) continue;
      const bool fits = own + (size + 1) / 2 <= wanted && own + size < std::ssize(rows);
      side = fits ? Side::held_out : Side::kept;
      if (fits) own += size;
    }
    held += own;
  }
  // Where every group is over twice the share, one goes all the same.
  if (held > 0 || std::lround(fraction * static_cast<double>(seen)) == 0) return;
  for (const std::vector<int>& rows : classes) {
    if (rows.size() > 1) return void(sides[groups[rows[0]]] = Side::held_out);
  }
}

/// Holds out the groups that begin latest. Those that begin at one time stay together.
inline void choose_latest(const Dataset& data, const SplitPlan& plan, double fraction,
                          std::vector<Side>& sides) {
  std::vector<double> starts(plan.groups.size(), std::numeric_limits<double>::max());
  for (const int row : data.rows()) {
    starts[plan.groups[row]] = std::min(starts[plan.groups[row]], plan.times[row]);
  }
  std::vector<double> sorted;
  for (const int row : data.rows()) sorted.push_back(starts[plan.groups[row]]);
  std::ranges::sort(sorted);
  const Index wanted = std::lround(fraction * static_cast<double>(sorted.size()));
  if (wanted == 0) return;
  const auto cut = sorted.end() - wanted;
  const auto [from, to] = std::equal_range(sorted.begin(), sorted.end(), *cut);
  const auto first =
      from != sorted.begin() && (cut - from <= to - cut || to == sorted.end()) ? from : to;
  for (const int row : data.rows()) {
    const int group = plan.groups[row];
    if (first != sorted.end() && starts[group] >= *first) sides[group] = Side::held_out;
  }
}

}  // namespace splitting

/// Holds out about a `fraction` of the rows: the latest if the set's plan has times, or else some
/// of each class at random. Copies and the plan's groups stay on one side, and every class keeps a
/// row.
inline Split split(const Dataset& given, double fraction, std::uint64_t seed) {
  using splitting::Side;
  expect_below_one("split", "the fraction held out", fraction);
  const splitting::Classes classes = rows_by_class(given, stream_for(Purpose::split, seed));
  std::vector<int> kept;
  if (fraction == 0) {
    for (const auto& rows : classes) kept.insert(kept.end(), rows.begin(), rows.end());
    return {given.subset(std::move(kept)), given.subset({})};
  }
  const Dataset data = with_copies_together(given);
  const SplitPlan& plan = *data.split_plan();
  std::vector<Side> sides(plan.groups.size());
  plan.times.empty() ? splitting::choose_at_random(classes, plan.groups, fraction, sides)
                     : splitting::choose_latest(data, plan, fraction, sides);
  const auto is_held_out = [&](int row) { return sides[plan.groups[row]] == Side::held_out; };
  for (const auto& rows : classes) {
    if (rows.empty() || !std::ranges::all_of(rows, is_held_out)) continue;
    const auto time = [&](int row) { return plan.times.empty() ? 0 : plan.times[row]; };
    sides[plan.groups[std::ranges::min(rows, {}, time)]] = Side::kept;
  }
  std::vector<int> held_out;
  for (const auto& rows : classes) {
    for (const int row : rows) (is_held_out(row) ? held_out : kept).push_back(row);
  }
  return {data.subset(std::move(kept)), data.subset(std::move(held_out))};
}

/// Repeats rows of the smaller classes until each is as large as the largest.
inline Dataset oversample(const Dataset& data, std::uint64_t seed) {
  const auto groups = rows_by_class(data, stream_for(Purpose::oversampling, seed));
  std::size_t largest = 0;
  for (const auto& group : groups) largest = std::max(largest, group.size());
  std::vector<int> rows;
  for (const auto& group : groups) {
    for (std::size_t i = 0; i < largest && !group.empty(); ++i)
      rows.push_back(group[i % group.size()]);
  }
  return data.subset(std::move(rows));
}

}  // namespace troupe
