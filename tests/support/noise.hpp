#pragma once

// Seeded matrices, and ways to compare numbers.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "troupe/core/matrix.hpp"
#include "troupe/core/random.hpp"

namespace troupe::test {

/// Standard normal values.
inline Matrix noise(Index rows, Index cols, std::uint64_t seed = 1) {
  Matrix x(rows, cols);
  Draws<float> draws{Stream(seed), 0, normal_quantiles().data()};
  for (; draws.position < x.size(); ++draws.position) x.data()[draws.position] = draws.normal();
  return x;
}

/// Adds a view's values, by member, then row, then column.
inline void append(std::vector<float>& all, ConstView view) {
  for (Index m = 0; m < view.members; ++m) {
    for (Index r = 0; r < view.rows; ++r) {
      all.insert(all.end(), view.row(m, r), view.row(m, r) + view.cols);
    }
  }
}

inline std::vector<float> values(const Matrix& x) { return {x.data(), x.data() + x.size()}; }

inline bool same_bits(const std::vector<float>& a, const std::vector<float>& b) {
  const auto bits = [](float value) { return std::bit_cast<std::uint32_t>(value); };
  return std::ranges::equal(a, b, {}, bits, bits);
}

inline bool same_bits(const Matrix& a, const Matrix& b) {
  return a.rows() == b.rows() && same_bits(values(a), values(b));
}

/// The largest difference. It is infinite if the sizes differ or a value is NaN.
inline double distance(const std::vector<float>& a, const std::vector<float>& b) {
  constexpr double apart = std::numeric_limits<double>::infinity();
  if (a.size() != b.size()) return apart;
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double gap = std::abs(double{a[i]} - b[i]);
    largest = std::isnan(gap) ? apart : std::max(largest, gap);
  }
  return largest;
}

inline double distance(const Matrix& a, const Matrix& b) { return distance(values(a), values(b)); }

/// Pearson's correlation.
inline double correlation(const std::vector<float>& a, const std::vector<float>& b) {
  const auto centred = [](const std::vector<float>& list) -> Eigen::VectorXd {
    const Eigen::ArrayXd all = Eigen::ArrayXf::Map(list.data(), std::ssize(list)).cast<double>();
    return (all - all.mean()).matrix().normalized();
  };
  return centred(a).dot(centred(b));
}

}  // namespace troupe::test
