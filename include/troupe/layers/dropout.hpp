#pragma once

#include "troupe/layers/layer.hpp"
#include "troupe/samplers/sampler.hpp"

namespace troupe {

/// In training, zeroes each value with probability `rate` and scales the rest to keep the mean.
/// Before the first learned layer, members share their input and so its mask.
struct Dropout {
  float rate = 0.5F;

  // Dropout is a sampler with one node in each group.
  TROUPE_FORMULA static int nodes() { return 1; }

  template <class V>
  TROUPE_FORMULA V mask(const Draws<V>& draws, int) const {
    return draws.uniform() < rate ? V{} : Lanes<V>::all(1 / (1 - rate));
  }

  template <class Device>
  auto build(Builder<Device>& builder, Shape input) const {
    expect_below_one("Dropout", "rate", rate);
    builder.note({{builder.has_parameters() ? "dropout" : "input dropout", rate}});
    return Sampling<Dropout>{input, *this, builder.stream()};
  }
};

}  // namespace troupe
