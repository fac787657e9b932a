#pragma once

// Finds the rows that are copies of each other, so that no score rests on them.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "troupe/core/random.hpp"
#include "troupe/data/dataset.hpp"

namespace troupe {

/// Stands for a row's values: rows that have the same are taken to be copies.
using RowMark = std::uint64_t;

inline RowMark marked_with(RowMark mark, double value) {
  // Adding 0 turns -0 into 0.
  mark = (mark ^ std::bit_cast<std::uint64_t>(value + 0.0)) * 0x9e3779b97f4a7c15U;
  return mark ^ mark >> 32;
}

/// Appends a mark for each row. Bytes get that of the same values as floats.
inline void add_marks(SampleView x, std::vector<RowMark>& marks) {
  std::vector<std::uint32_t> keys(static_cast<std::size_t>(x.cols()));
  for (std::uint32_t c = 0; std::uint32_t & key : keys) key = Stream().bits(c++);
  const auto mark_of = [&](const auto* values) {
    // Sums in any order let the compiler use vectors.
    std::uint32_t first = 0, second = 0;
    for (std::size_t c = 0; c < keys.size(); ++c) {
      auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(values[c]) + 0.0F);
      bits = (bits ^ bits >> 16 ^ keys[c]) * 0x21f0aaadU;
      first += bits ^= bits >> 15;
      bits *= 0x735a2d97U;
      second += bits ^ bits >> 15;
    }
    return RowMark{first} << 32 | second;
  };
  for (Index row = 0; row < x.rows(); ++row) {
    RowMark mark = x.floats ? mark_of(x.floats.row(0, row)) : mark_of(x.bytes.row(0, row));
    for (Index c = 0; c < x.doubles.cols; ++c) mark = marked_with(mark, x.doubles(0, row, c));
    marks.push_back(mark);
  }
}

/// Of the inputs and targets, for each row of the inputs.
inline std::vector<RowMark> with_targets(std::vector<RowMark> marks, const Dataset& data) {
  for (Index row = 0; RowMark & mark : marks) {
    if (data.task() == Task::classification) {
      mark = marked_with(mark, data.classes()[row]);
    } else {
      for (Index c = 0; c < data.outputs(); ++c) mark = marked_with(mark, data.targets()(row, c));
    }
    ++row;
  }
  return marks;
}

inline std::vector<RowMark> marks_of(const Dataset& data) {
  std::vector<RowMark> marks;
  add_marks(data.inputs().view(), marks);
  return with_targets(std::move(marks), data);
}

/// For each row, the first that has its mark.
inline std::vector<int> first_alike(std::span<const RowMark> marks) {
  std::vector<int> firsts;
  std::vector<int> slots(std::bit_ceil(2 * marks.size() + 1), -1);
  for (const RowMark mark : marks) {
    std::size_t slot = mark & (slots.size() - 1);
    while (slots[slot] >= 0 && marks[slots[slot]] != mark) slot = (slot + 1) & (slots.size() - 1);
    if (slots[slot] < 0) slots[slot] = static_cast<int>(firsts.size());
    firsts.push_back(slots[slot]);
  }
  return firsts;
}

inline std::vector<int> group_sizes(std::span<const int> groups) {
  std::vector<int> sizes(groups.size());
  for (const int group : groups) ++sizes[group];
  return sizes;
}

/// For each row, the first of its copies. A commonplace row is no copy, since new rows will be the
/// same: one that makes up a tenth of all, or that chance would make five times from columns of
/// few or whole values.
inline std::vector<int> groups_of_copies(std::span<const RowMark> marks, Index columns,
                                         const std::function<double(Index row, Index column)>& at) {
  std::vector<int> groups = first_alike(marks);
  std::vector<int> sizes = group_sizes(groups);
  const Index rows = std::ssize(marks);
  // Rows that have copies, with how many of them chance would make.
  std::vector<std::pair<int, double>> likely;
  for (int row = 0; row < rows; ++row) {
    if (10 * Index{sizes[row]} >= rows) sizes[row] = 1;
    if (sizes[row] > 1) likely.emplace_back(row, rows);
  }
  for (Index c = 0; c < columns && !likely.empty(); ++c) {
    const Index step = rows / 20'000 + 1;
    std::unordered_map<RowMark, Index> counts;
    for (Index row = 0; row < rows; row += step) counts[marked_with(0, at(row, c))] += step;
    for (auto& [row, expected] : likely) {
      const bool measured = counts.size() > 32 && at(row, c) != std::trunc(at(row, c));
      expected *= measured ? 0
                           : static_cast<double>(counts[marked_with(0, at(row, c))]) /
                                 static_cast<double>(rows);
    }
    std::erase_if(likely, [](const auto& of) { return of.second < 5; });
  }
  for (const auto& [row, expected] : likely) sizes[row] = 1;
  for (int row = 0; row < rows; ++row) {
    if (sizes[groups[row]] == 1) groups[row] = row;
  }
  return groups;
}

inline SplitPlan plan_for_copies(std::vector<int> groups) {
  SplitPlan plan{std::move(groups)};
  if (plan.groups != row_numbers(std::ssize(plan.groups))) plan.held_out += ", with their copies";
  return plan;
}

/// The same set with a plan, if it has none, that keeps copies together.
inline Dataset with_copies_together(const Dataset& data) {
  if (data.split_plan() != nullptr) return data;
  return data.with_split_plan(
      plan_for_copies(groups_of_copies(marks_of(data), data.features(), data.inputs().view())));
}

}  // namespace troupe
