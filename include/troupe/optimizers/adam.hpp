#pragma once

#include <cmath>

#include "troupe/optimizers/optimizer.hpp"

namespace troupe {

/// Adam. Weight decay is added to the gradient or, if `decoupled`, applied to the weight (AdamW).
struct Adam {
  float rate = 1e-3F;
  float beta1 = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-8F;
  float weight_decay = 0;
  bool decoupled = false;

  static constexpr int slots = 2;

  void validate() const {
    expect_positive("Adam", "rate", rate);
    expect_below_one("Adam", "beta1", beta1);
    expect_below_one("Adam", "beta2", beta2);
    expect(epsilon >= 1e-30F && epsilon <= 1, "Adam", "epsilon", epsilon, "1e-30 to 1");
    expect_not_negative("Adam", "weight_decay", weight_decay);
  }

  Notes notes() const {
    return {{"beta1", beta1},
            {"beta2", beta2},
            {"epsilon", epsilon},
            {"weight_decay", weight_decay},
            {"decoupled", decoupled}};
  }

  struct Rule {
    float beta1, beta2, epsilon, step_size, decay, shrink;

    template <class V>
    TROUPE_FORMULA void operator()(V& weight, V gradient, State<V, slots>& state) const {
      V& mean = state[0];
      V& square = state[1];
      gradient += decay * weight;
      mean = beta1 * mean + (1 - beta1) * gradient;
      square = beta2 * square + (1 - beta2) * gradient * gradient;
      weight = shrink * weight - step_size * mean / (Lanes<V>::sqrt(square) + epsilon);
    }
  };

  /// Both bias corrections go into the step size and epsilon, which leaves one division a weight.
  TROUPE_FORMULA Rule at(Tick tick) const {
    const auto steps = static_cast<float>(tick.step + 1);
    const float correction = ::sqrtf(1 - ::powf(beta2, steps));
    return {.beta1 = beta1,
            .beta2 = beta2,
            .epsilon = epsilon * correction,
            .step_size = tick.rate * correction / (1 - ::powf(beta1, steps)),
            .decay = decoupled ? 0 : weight_decay * tick.decay,
            .shrink = decoupled ? 1 - tick.rate * weight_decay * tick.decay : 1};
  }
};

}  // namespace troupe
