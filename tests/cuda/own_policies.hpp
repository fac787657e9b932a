#pragma once

// Policies as a user would write them. own_kernels.cu holds their kernels.

#include "troupe/core/random.hpp"
#include "troupe/core/step.hpp"

namespace troupe::test {

struct Softsign {
  template <class V>
  TROUPE_FORMULA V operator()(V x) const {
    return x / (1.0F + (x < 0.0F ? -x : x));
  }
};

/// Two nodes that share each sample in a random proportion.
struct Blend {
  TROUPE_FORMULA static int nodes() { return 2; }
  TROUPE_FORMULA static float mean() { return 0.5F; }

  template <class V>
  TROUPE_FORMULA V mask(const Draws<V>& draws, int node) const {
    return node == 0 ? draws.uniform() : 1.0F - draws.uniform();
  }
};

/// Gradient descent with no state, whose steps shrink.
struct Fading {
  float rate = 0.2F;

  static constexpr int slots = 0;

  TROUPE_FORMULA Fading at(Tick tick) const {
    return {tick.rate / static_cast<float>(1 + tick.step)};
  }

  template <class V>
  TROUPE_FORMULA void operator()(V& weight, V gradient, State<V, slots>& /*state*/) const {
    weight -= rate * gradient;
  }
};

}  // namespace troupe::test
