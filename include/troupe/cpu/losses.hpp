#pragma once

// Softmax, and losses with their gradients.

#include <algorithm>
#include <cmath>

#include "troupe/core/formula/slope.hpp"
#include "troupe/core/objective.hpp"
#include "troupe/core/ranking.hpp"
#include "troupe/cpu/team.hpp"

namespace troupe::cpu {

/// A row's softmax. It keeps exp(value - largest) in `room`, which is as wide as the row.
struct RowSoftmax {
  const float* room;
  float largest;
  float sum;
  /// The last vector stays in a register: reading back a partial store would stall.
  simd::Floats last{};

  TROUPE_INLINE RowSoftmax(const float* x, Index width, float* powers) : room(powers) {
    using simd::Floats;
    Floats top = simd::all(x[0]);
    simd::for_each_vector(width, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      const Floats value = simd::load(x + c, count);
      top = ((simd::iota() < static_cast<int>(count)) & (value > top)) ? value : top;
    });
    largest = simd::max(top);
    simd::Sum sums;
    simd::for_each_vector(width, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      sums.add(last = simd::exp(simd::load(x + c, count) - largest), count);
      if (count == simd::lanes) simd::store(powers + c, last);
    });
    sum = sums.total();
  }

  /// The probabilities from column `c`.
  TROUPE_INLINE simd::Floats operator()(Index c, Index count) const {
    return (count == simd::lanes ? simd::load(room + c) : last) / sum;
  }
};

inline void softmax_row(const float* x, Index width, float* y) {
  const RowSoftmax share(x, width, y);
  simd::for_each_vector(width, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
    simd::store(y + c, share(c, count), count);
  });
}

inline constexpr Index softmax_cost = 60;

inline void softmax(Team& team, ConstView x, View y) {
  team.for_each_row(y, softmax_cost,
                    [&](Index m, Index r) { softmax_row(x.row(m, r), x.cols, y.row(m, r)); });
}

template <class Formula>
TROUPE_INLINE Sloped<simd::Floats> loss_at(const Formula& formula, simd::Floats output,
                                           simd::Floats target) {
  using Lane = Term<simd::Floats>;
  return with_slope(formula, Lane::of(output), Lane(1), Lane::of(target));
}

/// What `class_loss` gives for cross-entropy on labels, with its terms summed by hand.
inline void label_loss(Team& team, ConstView logits, const Targets& targets, View losses,
                       View gradient) {
  const float kept = 1 - targets.smoothing;
  const float spread = targets.smoothing / static_cast<float>(logits.cols);
  team.for_each_row(logits, softmax_cost, [=](Index m, Index r) {
    const float* row = logits.row(m, r);
    float* out = gradient.row(m, r);
    const int label = targets.classes(0, r, 0);
    const float weight = targets.weight(m, r);
    const float scale = weight / static_cast<float>(logits.rows);
    const simd::Floats own = simd::all(kept + spread);
    const simd::Floats other = simd::all(spread);
    const RowSoftmax share(row, logits.cols, out);
    simd::for_each_vector(logits.cols, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      const simd::Floats truth = simd::iota() == label - static_cast<int>(c) ? own : other;
      simd::store(out + c, (share(c, count) - truth) * scale, count);
    });
    float expected = kept * (row[label] - share.largest);
    for (Index c = 0; spread > 0 && c < logits.cols; ++c)
      expected += spread * (row[c] - share.largest);
    losses(m, r, 0) = weight * (std::log(share.sum) - expected);
  });
}

template <class Formula>
void class_loss(Team& team, const Formula& formula, ConstView logits, const Targets& targets,
                View losses, View gradient) {
  using simd::Floats;
  const Index width = logits.cols;
  const float kept = 1 - targets.smoothing;
  const float spread = targets.smoothing / static_cast<float>(width);
  team.for_each_row(logits, softmax_cost, [&](Index m, Index r) {
    const float* row = logits.row(m, r);
    const RowSoftmax share(row, width, gradient.row(m, r));
    const float log_sum = std::log(share.sum);
    const auto at = [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      const Floats truth =
          targets.classes
              ? (simd::iota() == targets.classes(0, r, 0) - static_cast<int>(c) ? simd::all(1)
                                                                                : Floats{})
              : simd::load(&targets.values(0, r, c), count);
      return loss_at(formula, simd::load(row + c, count) - share.largest - log_sum,
                     truth * kept + spread);
    };
    simd::Sum loss;
    simd::Sum slopes;
    simd::for_each_vector(width, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      const Sloped<Floats> terms = at(c, count);
      loss.add(terms.value.value, count);
      slopes.add(terms.slope.value, count);
    });
    // Every log-probability falls with each logit, by that one's probability.
    const float slope = slopes.total();
    const float weight = targets.weight(m, r);
    const float scale = weight / static_cast<float>(logits.rows);
    simd::for_each_vector(width, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      const Floats own = at(c, count).slope.value;
      simd::store(&gradient(m, r, c), (own - share(c, count) * slope) * scale, count);
    });
    losses(m, r, 0) = weight * loss.total();
  });
}

template <class Formula>
void value_loss(Team& team, const Formula& formula, ConstView outputs, const Targets& targets,
                View losses, View gradient) {
  team.for_each_row(outputs, 8, [&](Index m, Index r) {
    const float weight = targets.weight(m, r);
    const float scale = weight / static_cast<float>(outputs.rows);
    simd::Sum loss;
    simd::for_each_vector(outputs.cols, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      const auto terms = loss_at(formula, simd::load(&outputs(m, r, c), count),
                                 simd::load(&targets.values(0, r, c), count));
      loss.add(terms.value.value, count);
      simd::store(&gradient(m, r, c), terms.slope.value * scale, count);
    });
    losses(m, r, 0) = weight * loss.total();
  });
}

inline void expert_shares(ConstView scores, ConstView weights, View shares) {
  float* share = shares.data;
  std::fill_n(share, scores.cols, 0.0F);
  float total = 0;
  for (Index r = 0; r < scores.rows; ++r) {
    share[first_largest(scores.row(0, r), scores.cols)] += weights(0, r, 0);
    total += weights(0, r, 0);
  }
  for (Index m = 0; m < scores.cols && total > 0; ++m) share[m] /= total;
}

inline void weigh_experts(Team& team, const Gating& gate, View losses, View df, View gradient) {
  const Index experts = gate.scores.cols;
  const Index cost = softmax_cost + experts * divide_up(df.cols, simd::lanes);
  team.for_each_row(gate.scores, cost, [&](Index, Index r) {
    const float* score = gate.scores.row(0, r);
    float* weight = gradient.row(0, r);
    if (gate.hard) {
      std::fill_n(weight, experts, 0.0F);
      weight[first_largest(score, experts)] = 1 / static_cast<float>(experts);
    } else {
      softmax_row(score, experts, weight);
    }
    const float toll = gate.balance * static_cast<float>(experts) * gate.weights(0, r, 0);
    float mixed = 0;
    for (Index m = 0; m < experts; ++m) {
      mixed += weight[m] * (losses(m, r, 0) += toll * gate.shares(0, 0, m));
    }
    for (Index m = 0; m < experts; ++m) {
      const float share = weight[m];
      simd::for_each_vector(df.cols, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
        simd::store(&df(m, r, c), simd::load(&df(m, r, c), count) * share, count);
      });
      weight[m] = gate.hard ? 0 : share * (losses(m, r, 0) - mixed) / static_cast<float>(df.rows);
      losses(m, r, 0) *= share;
    }
  });
}

}  // namespace troupe::cpu
