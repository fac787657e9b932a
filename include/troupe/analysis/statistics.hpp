#pragma once

// Whether results differ by more than their seeds explain.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <vector>

#include "troupe/core/error.hpp"

namespace troupe {

struct Summary {
  double mean = 0;
  double min = 0;
  double max = 0;
  /// The sample standard deviation, which divides by n - 1. NaN for one value.
  double deviation = 0;
};

inline Summary summarise(const std::vector<double>& values) {
  expect_size("summarise", "the number of values", std::ssize(values));
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const auto [min, max] = std::ranges::minmax(values);
  return {mean, min, max,
          count > 1 ? std::sqrt(squares / (count - 1)) : std::numeric_limits<double>::quiet_NaN()};
}

/// The chance that a chi-squared variable exceeds `x`.
inline double chi_squared_tail(double x, Index freedom) {
  if (x <= 0) return 1;
  // Q(a + 1, y) = Q(a, y) + y^a e^-y / a!, from a = 0 or 1/2. Logarithms keep the terms in range.
  const double y = x / 2;
  const bool odd = freedom % 2 != 0;
  double tail = odd ? std::erfc(std::sqrt(y)) : 0;
  double term = odd ? std::log(2 * std::sqrt(y / std::numbers::pi)) - y : -y;
  for (Index twice_a = odd ? 1 : 0; twice_a < freedom; twice_a += 2) {
    tail += std::exp(term);
    term += std::log(x / static_cast<double>(twice_a + 2));
  }
  return std::min(tail, 1.0);
}

inline constexpr double no_statistic = std::numeric_limits<double>::quiet_NaN();

/// A value's rank less the mean rank. Equal values share theirs.
inline double centred_rank(const std::vector<double>& sorted, double value) {
  const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), value);
  return static_cast<double>((first - sorted.begin()) - (sorted.end() - last)) / 2;
}

struct KruskalWallis {
  double h = 0;
  double p = 0;
};

/// Tests whether groups come from one distribution, by their ranks, corrected for ties. `p` is the
/// chi-squared approximation, which wants five values a group. If all are equal, both are NaN.
inline KruskalWallis kruskal_wallis(const std::vector<std::vector<double>>& groups) {
  constexpr const char* name = "kruskal_wallis";
  expect(groups.size() >= 2, name, "the number of groups", groups.size(), "at least 2");
  std::vector<double> all;
  for (const auto& group : groups) {
    expect_size(name, "the size of a group", std::ssize(group));
    all.insert(all.end(), group.begin(), group.end());
  }
  for (const double value : all) expect(!std::isnan(value), name, "a value", value, "a number");
  std::ranges::sort(all);

  // H is the share of the ranks' variance that lies between groups, times n - 1.
  const auto count = static_cast<double>(all.size());
  double between = 0;
  double total = 0;
  for (const auto& group : groups) {
    double sum = 0;
    for (const double value : group) {
      const double rank = centred_rank(all, value);
      sum += rank;
      total += rank * rank;
    }
    between += sum * sum / static_cast<double>(group.size());
  }
  if (total == 0) return {no_statistic, no_statistic};
  const double h = (count - 1) * between / total;
  return {h, chi_squared_tail(h, std::ssize(groups) - 1)};
}

struct Friedman {
  double q = 0;
  double p = 0;
};

/// Tests whether variants differ, by their ranks within each block, such as a seed's scores. It is
/// corrected for ties, and `p` is the chi-squared approximation. If all tie, both are NaN.
inline Friedman friedman(const std::vector<std::vector<double>>& blocks) {
  expect_size("friedman", "the number of blocks", std::ssize(blocks));
  std::vector<double> sums(blocks[0].size());
  expect(sums.size() >= 2, "friedman", "the number of variants", sums.size(), "at least 2");
  double total = 0;
  for (const std::vector<double>& block : blocks) {
    expect(block.size() == sums.size(), "friedman", "a block's size", block.size(),
           "that of the first");
    std::vector<double> sorted = block;
    std::ranges::sort(sorted);
    for (std::size_t i = 0; i < block.size(); ++i) {
      const double rank = centred_rank(sorted, block[i]);
      sums[i] += rank;
      total += rank * rank;
    }
  }
  if (total == 0) return {no_statistic, no_statistic};
  const double q = static_cast<double>(sums.size() - 1) *
                   std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0) / total;
  return {q, chi_squared_tail(q, std::ssize(sums) - 1)};
}

}  // namespace troupe
