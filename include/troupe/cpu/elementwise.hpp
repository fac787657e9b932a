#pragma once

// Kernels that visit each value once.

#include <algorithm>
#include <span>

#include "troupe/core/formula/term.hpp"
#include "troupe/core/formulas.hpp"
#include "troupe/core/step.hpp"
#include "troupe/cpu/team.hpp"

namespace troupe::cpu {

/// At most one of the two is in panels.
inline void copy(ConstPanels from, Panels to) {
  const ConstPanels cut = from.panel_cols > 0 ? from : ConstPanels(to);
  cut.for_each_piece([&](Index member, Index col, ConstView piece) {
    const ConstView source = from.from(member, col);
    const View target = to.from(member, col);
    for (Index r = 0; r < piece.rows; ++r)
      std::copy_n(source.row(0, r), piece.cols, target.row(0, r));
  });
}

template <class Formula, class... Inputs>
void map(Team& team, Formula formula, View out, Inputs... in) {
  team.for_each_row(out, 4, [=](Index m, Index r) {
    simd::for_each_vector(out.cols, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      simd::store(out.row(m, r) + c, formula(simd::load(in.row(m, r) + c, count)...), count);
    });
  });
}

/// A formula over `Term`s as one over vectors.
template <class Formula>
struct OverTerms {
  Formula formula;

  template <class... Vectors>
  TROUPE_INLINE simd::Floats operator()(Vectors... x) const {
    using Lane = Term<simd::Floats>;
    return Lane(formula(Lane::of(x)...)).value;
  }
};

template <class T>
void gather_rows(Team& team, BasicView<const T> from, std::span<const int> rows, float scale,
                 View to) {
  team.for_each_row(to, 6, [=](Index, Index r) {
    const T* row = from.row(0, rows[r]);
    // Shuffled rows come from main memory, and the processor cannot guess which is next.
    const auto ahead = static_cast<std::size_t>(r + 4);
    const T* next = ahead < rows.size() ? from.row(0, rows[ahead]) : row;
    simd::for_each_vector(to.cols, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      __builtin_prefetch(next + c);
      simd::store(to.row(0, r) + c, simd::load(row + c, count) * scale, count);
    });
  });
}

inline void gather(Team& team, SampleView from, std::span<const int> rows, float scale, View to) {
  if (from.bytes) return gather_rows(team, from.bytes, rows, scale, to);
  gather_rows(team, from.floats, rows, scale, to);
}

/// Sums `Vectors` vectors of columns down the rows; the last holds `count` of them.
template <int Vectors>
void sum_columns(ConstView y, View dy, float* sums, Index count) {
  simd::Floats sum[Vectors]{};
  const auto each = [&](const auto& body) TROUPE_INLINE_LAMBDA {
    simd::unrolled<Vectors>([&](int v) TROUPE_INLINE_LAMBDA {
      body(sum[v], v * simd::lanes, v + 1 < Vectors ? simd::lanes : count);
    });
  };
  for (Index r = 0; r < dy.rows; ++r) {
    each([&](simd::Floats& total, Index c, Index n) TROUPE_INLINE_LAMBDA {
      simd::Floats gradient = simd::load(dy.row(0, r) + c, n);
      if (y) {
        gradient = RectifyGradient{}(simd::load(y.row(0, r) + c, n), gradient);
        simd::store(dy.row(0, r) + c, gradient, n);
      }
      total += gradient;
    });
  }
  each([&](simd::Floats total, Index c, Index n)
           TROUPE_INLINE_LAMBDA { simd::store(sums + c, total, n); });
}

inline void bias_gradient(Team& team, ConstView y, View dy, View gradient) {
  constexpr Index block = 4 * simd::lanes;
  y = y.joined(), dy = dy.joined();
  const Index vectors = divide_up(dy.cols, simd::lanes);
  // A vector costs what fetching it does: two are read, and the threads of a product wrote both.
  team.split({divide_up(dy.cols, block), (y ? 24 : 8) * dy.rows * vectors}, [&](Share share) {
    const Index end = std::min(dy.cols, share.end * block);
    for (Index c = share.begin * block; c < end;) {
      const bool whole = c + block <= end;
      (whole ? sum_columns<4> : sum_columns<1>)(y ? y.middle_cols(c, 0) : y, dy.middle_cols(c, 0),
                                                gradient.data + c, std::min(end - c, simd::lanes));
      c += whole ? block : simd::lanes;
    }
  });
}

}  // namespace troupe::cpu
