#pragma once

// Softmax, and the losses with their gradients.

#include <algorithm>
#include <cmath>
#include <limits>

#include "troupe/core/ranking.hpp"
#include "troupe/core/step.hpp"
#include "troupe/cpu/team.hpp"

namespace troupe::cpu {

/// What a row's softmax is worked out from: its largest value, and the sum of exp(value - largest).
struct Normaliser {
  float largest;
  float sum;
};

/// Writes `finish(probabilities, first column)` for each vector of a row's softmax.
template <class Finish>
TROUPE_INLINE Normaliser softmax_row(const float* x, Index width, float* y, const Finish& finish) {
  using simd::Floats;
  const auto lane = simd::iota();
  Floats top = simd::all(x[0]);
  simd::for_each_vector(width, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
    const Floats value = simd::load(x + c, count);
    top = ((lane < static_cast<int>(count)) & (value > top)) ? value : top;
  });
  const float largest = simd::max(top);

  // The last vector stays in a register: reading back a partial store would stall.
  Floats sums{};
  Floats last{};
  simd::for_each_vector(width, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
    const Floats power = simd::exp(simd::load(x + c, count) - largest);
    last = lane < static_cast<int>(count) ? power : Floats{};
    sums += last;
    if (count == simd::lanes) simd::store(y + c, last);
  });
  const float sum = simd::sum(sums);

  simd::for_each_vector(width, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
    const Floats share = (count == simd::lanes ? simd::load(y + c) : last) / sum;
    simd::store(y + c, finish(share, c), count);
  });
  return {largest, sum};
}

inline void softmax_row(const float* x, Index width, float* y) {
  softmax_row(x, width, y, [](simd::Floats share, Index) { return share; });
}

inline constexpr Index softmax_cost = 60;

inline void softmax(Team& team, ConstView x, View y) {
  team.for_each_row(y, softmax_cost,
                    [&](Index m, Index r) { softmax_row(x.row(m, r), x.cols, y.row(m, r)); });
}

inline void cross_entropy(Team& team, float smoothing, ConstView logits, ConstView targets,
                          View losses, View gradient) {
  const float other = smoothing / static_cast<float>(logits.cols);
  team.for_each_row(logits, softmax_cost, [&](Index m, Index r) {
    const float* row = logits.row(m, r);
    const auto label = static_cast<int>(targets(0, r, 0));
    const float weight = targets(0, r, 1);
    const float scale = weight / static_cast<float>(logits.rows);
    const auto [largest, sum] =
        softmax_row(row, logits.cols, gradient.row(m, r), [&](simd::Floats share, Index c) {
          const auto is_label = simd::iota() == label - static_cast<int>(c);
          return (share - (is_label ? simd::all(1 - smoothing + other) : simd::all(other))) * scale;
        });
    float expected = (1 - smoothing) * (row[label] - largest);
    for (Index c = 0; smoothing > 0 && c < logits.cols; ++c) expected += other * (row[c] - largest);
    losses(m, r, 0) = weight * (std::log(sum) - expected);
  });
}

inline void squared_error(Team& team, ConstView outputs, ConstView targets, View losses,
                          View gradient) {
  team.for_each_row(outputs, 8, [&](Index m, Index r) {
    const float weight = targets(0, r, outputs.cols);
    const float scale = 2 * weight / static_cast<float>(outputs.rows);
    simd::Floats squares{};
    simd::for_each_vector(outputs.cols, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      const auto error =
          simd::load(&outputs(m, r, c), count) - simd::load(&targets(0, r, c), count);
      squares += error * error;
      simd::store(&gradient(m, r, c), error * scale, count);
    });
    losses(m, r, 0) = weight * simd::sum(squares);
  });
}

inline void weigh_experts(Team& team, ConstView scores, bool hard, View losses, View df,
                          View gradient) {
  const Index experts = scores.cols;
  const Index cost = softmax_cost + experts * divide_up(df.cols, simd::lanes);
  team.for_each_row(scores, cost, [&](Index, Index r) {
    const float* score = scores.row(0, r);
    float* weight = gradient.row(0, r);
    if (hard) {
      std::fill_n(weight, experts, 0.0F);
      weight[first_largest(score, experts)] = 1 / static_cast<float>(experts);
    } else {
      softmax_row(score, experts, weight);
    }
    float mixed = 0;
    for (Index m = 0; m < experts; ++m) mixed += weight[m] * losses(m, r, 0);
    for (Index m = 0; m < experts; ++m) {
      const float share = weight[m];
      simd::for_each_vector(df.cols, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
        simd::store(&df(m, r, c), simd::load(&df(m, r, c), count) * share, count);
      });
      weight[m] = hard ? 0 : share * (losses(m, r, 0) - mixed) / static_cast<float>(scores.rows);
      losses(m, r, 0) *= share;
    }
  });
}

}  // namespace troupe::cpu
