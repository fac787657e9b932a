#pragma once

// Numbers that lie close together and far from 0, such as times, which a float would blur.

#include <algorithm>
#include <cmath>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "troupe/core/matrix.hpp"

namespace troupe {

/// So many times a column's range from 0, a float still has 2,000 steps within that range.
inline constexpr double far_from_zero = 0x1p13;

/// Where to measure each column from. Empty if 0 serves all.
using Origins = std::vector<double>;

inline Origins origins_of(BasicView<const double> x, std::span<const int> rows) {
  if (rows.empty()) return {};
  Origins origins(x.row(0, rows[0]), x.row(0, rows[0]) + x.cols);
  std::vector<double> reach(origins.size());
  for (const int row : rows) {
    for (Index c = 0; c < x.cols; ++c)
      reach[c] = std::max(reach[c], std::abs(x(0, row, c) - origins[c]));
  }
  for (Index c = 0; c < x.cols; ++c) {
    // A difference in the last digits of a double is rounding.
    const double size = std::abs(origins[c]);
    if (!(size > far_from_zero * reach[c] && size < 0x1p48 * reach[c])) origins[c] = 0;
  }
  return std::ranges::count(origins, 0) == x.cols ? Origins{} : origins;
}

/// Whether these rows may be of a column that has an origin. It errs towards yes.
inline bool may_blur(const MatrixOf<double>& x) {
  const Index rows = std::min<Index>(x.rows(), 256);
  for (Index c = 0; c < x.cols(); ++c) {
    Index close = 0;
    bool rounded = false;
    for (Index r = 0; r < rows; ++r) {
      const double value = x(r, c);
      rounded = rounded || static_cast<float>(value) != value;
      if (r == 0 || std::abs(value) > far_from_zero / 2 * std::abs(value - x(r - 1, c))) ++close;
    }
    if (rounded && 2 * close >= rows) return true;
  }
  return false;
}

inline Matrix measured_from(const Origins& origins, BasicView<const double> x) {
  Matrix measured(x.rows, x.cols);
  for (Index r = 0; r < x.rows; ++r) {
    for (Index c = 0; c < x.cols; ++c)
      measured(r, c) = static_cast<float>(x(0, r, c) - (origins.empty() ? 0 : origins[c]));
  }
  return measured;
}

inline MatrixOf<double> with_origins(const Origins& origins, const Matrix& x) {
  MatrixOf<double> whole(x.rows(), x.cols());
  for (Index r = 0; r < x.rows(); ++r) {
    for (Index c = 0; c < x.cols(); ++c) whole(r, c) = x(r, c) + (origins.empty() ? 0 : origins[c]);
  }
  return whole;
}

/// Floats, beside the doubles that they were rounded from if those `may_blur`.
struct Rounded {
  Matrix floats;
  MatrixOf<double> doubles;

  Rounded() = default;
  explicit Rounded(Matrix x) : floats(std::move(x)) {}
  explicit Rounded(MatrixOf<double> x) : floats(measured_from({}, view_of(x))) {
    if (may_blur(x)) doubles = std::move(x);
  }

  /// For each type of number, the kind of matrix that holds it.
  template <class Number>
  using Holder =
      std::conditional_t<sizeof(Number) < 4 || std::is_same_v<Number, float>, float, double>;

  template <class Derived>
  static Rounded of(const Eigen::DenseBase<Derived>& x) {
    using Number = Holder<typename Derived::Scalar>;
    return Rounded(MatrixOf<Number>(x.derived().matrix().template cast<Number>()));
  }
};

}  // namespace troupe
