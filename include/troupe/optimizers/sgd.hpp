#pragma once

#include "troupe/optimizers/optimizer.hpp"

namespace troupe {

/// Gradient descent with momentum. Weight decay is added to the gradient.
struct Sgd {
  float rate = 0.1F;
  float momentum = 0.9F;
  float weight_decay = 0;

  static constexpr int slots = 1;

  void validate() const {
    expect_positive("Sgd", "rate", rate);
    expect_below_one("Sgd", "momentum", momentum);
    expect_not_negative("Sgd", "weight_decay", weight_decay);
  }

  Notes notes() const { return {{"momentum", momentum}, {"weight_decay", weight_decay}}; }

  TROUPE_FORMULA Sgd at(Tick tick) const {
    return {tick.rate, momentum, weight_decay * tick.decay};
  }

  template <class V>
  TROUPE_FORMULA void operator()(V& weight, V gradient, State<V, slots>& state) const {
    V& velocity = state[0];
    velocity = momentum * velocity + (gradient + weight_decay * weight);
    weight -= rate * velocity;
  }
};

}  // namespace troupe
