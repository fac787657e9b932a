#pragma once

// Kernels in which a value depends on others of its row.

#include <algorithm>
#include <cmath>

#include "troupe/cpu/simd_select.hpp"
#include "troupe/cpu/team.hpp"

namespace troupe::cpu {

/// The mean of `term` over the values of some rows.
template <class Formula, class... Rows>
TROUPE_INLINE float mean_of(Index width, const Formula& term, Rows... rows) {
  simd::Sum sum;
  simd::for_each_vector(width, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
    sum.add(term(simd::load(rows + c, count)...), count);
  });
  return sum.total() / static_cast<float>(width);
}

/// Gives the values of a row a mean of 0 and a deviation of 1.
struct RowScale {
  float mean;
  float scale;

  RowScale(const float* row, Index width, float epsilon) {
    // Measuring from the first value makes a blank image exactly zero.
    const auto from_first = [&](simd::Floats x) { return x - row[0]; };
    mean = row[0] + mean_of(width, from_first, row);
    const auto square = [&](simd::Floats x) { return (x - mean) * (x - mean); };
    scale = 1 / std::sqrt(mean_of(width, square, row) + epsilon);
  }

  TROUPE_INLINE simd::Floats operator()(simd::Floats x) const { return (x - mean) * scale; }
};

inline void standardise_rows(Team& team, ConstView x, float epsilon, View y) {
  team.for_each_row(y, 8, [&](Index m, Index r) {
    const RowScale scaled(x.row(m, r), x.cols, epsilon);
    simd::for_each_vector(x.cols, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      simd::store(&y(m, r, c), scaled(simd::load(&x(m, r, c), count)), count);
    });
  });
}

inline void standardise_rows_gradient(Team& team, ConstView x, float epsilon, ConstView dy,
                                      View dx) {
  team.for_each_row(dx, 16, [&](Index m, Index r) {
    using simd::Floats;
    const RowScale scaled(x.row(m, r), x.cols, epsilon);
    const auto itself = [](Floats d) { return d; };
    const auto aligned = [&](Floats d, Floats value) { return d * scaled(value); };
    const float shift = mean_of(x.cols, itself, dy.row(m, r));
    const float stretch = mean_of(x.cols, aligned, dy.row(m, r), x.row(m, r));
    simd::for_each_vector(x.cols, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      const Floats y = scaled(simd::load(&x(m, r, c), count));
      const Floats d = simd::load(&dy(m, r, c), count);
      simd::store(&dx(m, r, c), (d - shift - y * stretch) * scaled.scale, count);
    });
  });
}

/// Neighbours mostly take columns that lie within one vector, which is then loaded and permuted.
inline void look_up(Team& team, ConstView x, ConstView columns, View y) {
  constexpr Index together = 32;
  const Index bands = divide_up(y.rows, together);
  team.split({y.members * bands, y.size() / 4}, [&](Share share) {
    for (Index i = share.begin; i < share.end; ++i) {
      const Index m = i / bands;
      const Index top = i % bands * together;
      const float* column = columns.row(m, 0);
      for (Index first = 0, count = 0; first < y.cols; first += count) {
        const auto from = static_cast<Index>(column[first]);
        simd::Ints places{};
        for (count = 0; count < std::min(simd::lanes, y.cols - first); ++count) {
          const Index place = static_cast<Index>(column[first + count]) - from;
          if (place < 0 || place >= simd::lanes) break;
          places[count] = static_cast<int>(place);
        }
        const Index loaded = std::min(simd::lanes, x.cols - from);
        for (Index r = top; r < std::min(top + together, y.rows); ++r) {
          const auto values = simd::Ints(simd::load(&x(m, r, from), loaded));
          simd::store(&y(m, r, first), simd::Floats(simd::permute(values, places)), count);
        }
      }
    }
  });
}

}  // namespace troupe::cpu
