#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "troupe/core/random.hpp"
#include "troupe/data/dataset.hpp"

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

/// Holds out a `fraction` of each class, at random. Every class keeps at least one row.
inline Split split(const Dataset& data, double fraction, std::uint64_t seed) {
  expect_below_one("split", "the fraction held out", fraction);
  std::vector<int> kept;
  std::vector<int> held_out;
  for (const auto& rows : rows_by_class(data, stream_for(Purpose::split, seed))) {
    if (rows.empty()) continue;
    // Rounding the running total keeps the whole right when classes are small.
    const Index seen = std::ssize(kept) + std::ssize(held_out) + std::ssize(rows);
    const Index owed = std::lround(fraction * static_cast<double>(seen)) - std::ssize(held_out);
    const auto share = static_cast<Index>(std::ceil(fraction * static_cast<double>(rows.size())));
    const auto cut =
        rows.begin() + std::clamp<Index>(owed, 0, std::min(share, std::ssize(rows) - 1));
    held_out.insert(held_out.end(), rows.begin(), cut);
    kept.insert(kept.end(), cut, rows.end());
  }
  return {data.subset(std::move(kept)), data.subset(std::move(held_out))};
}

/// Repeats rows of the smaller classes until each is as large as the largest. Split first, or
/// copies of one row land on both sides.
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
