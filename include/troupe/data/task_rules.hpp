#pragma once

// What whole numbers say of whether they are labels or amounts.

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <vector>

#include "troupe/core/portable.hpp"

namespace troupe {

/// How often each value occurs.
using ValueCounts = std::map<double, Index>;

/// It stops once there are more than `most` values.
inline ValueCounts count_values(std::span<const double> values, Index most) {
  ValueCounts counts;
  for (const double value : values) {
    ++counts[value];
    if (std::ssize(counts) > most) break;
  }
  return counts;
}

/// So many different numbers may be codes in a table. An array may have more.
inline constexpr Index most_codes = 30;

/// Whether they use at least half of the whole numbers from the least to the greatest.
inline bool is_dense(const ValueCounts& counts) {
  return counts.rbegin()->first - counts.begin()->first <= 2 * static_cast<double>(counts.size());
}

/// No class can be learned if most have one row.
inline bool mostly_unique(const ValueCounts& counts) {
  const auto once = std::ranges::count(counts, 1, &ValueCounts::value_type::second);
  Index rows = 0;
  for (const auto& [value, count] : counts) rows += count;
  return std::ssize(counts) > most_codes && 2 * once > rows;
}

/// Amounts, such as prices, are many and scattered, and some occur only once.
inline bool are_amounts(const ValueCounts& counts) {
  const auto once = std::ranges::count(counts, 1, &ValueCounts::value_type::second);
  const bool gapless =
      counts.rbegin()->first - counts.begin()->first < static_cast<double>(counts.size());
  return mostly_unique(counts) ||
         (std::ssize(counts) > most_codes && !gapless && 20 * once >= std::ssize(counts));
}

/// A scale, such as a mark or a count, has one peak and falls away from it. Codes need not.
inline bool is_scale(const ValueCounts& counts) {
  if (counts.size() < 5 || !is_dense(counts)) return false;
  std::vector<double> roots;
  roots.reserve(counts.size());
  for (const auto& [value, count] : counts) roots.push_back(std::sqrt(static_cast<double>(count)));
  // Chance moves the root of a count by about a half.
  const auto falls = [](auto from, auto end) {
    for (double lowest = *from; from != end; lowest = std::min(lowest, *from++)) {
      if (*from > lowest + 2) return false;
    }
    return true;
  };
  const auto peak = std::ranges::max_element(roots);
  return falls(peak, roots.end()) && falls(std::make_reverse_iterator(peak + 1), roots.rend()) &&
         *peak > 2 * std::min(roots.front(), roots.back());
}

}  // namespace troupe
