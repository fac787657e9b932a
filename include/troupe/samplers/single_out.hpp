#pragma once

#include "troupe/samplers/sampler.hpp"

namespace troupe {

/// One node of each group takes part, chosen uniformly.
struct SingleOut {
  int group = 4;

  void validate() const { expect_size("SingleOut", "group", group); }

  TROUPE_FORMULA int nodes() const { return group; }
  TROUPE_FORMULA float mean() const { return 1 / static_cast<float>(group); }

  template <class V>
  TROUPE_FORMULA V mask(const Draws<V>& draws, int node) const {
    const V pick = draws.uniform() * static_cast<float>(group);
    const V reached = pick >= static_cast<float>(node) ? Lanes<V>::all(1) : V{};
    return pick < static_cast<float>(node + 1) ? reached : V{};
  }
};

}  // namespace troupe
