#pragma once

#include "troupe/samplers/sampler.hpp"

namespace troupe {

/// Each node of a group takes part with probability `keep`.
struct ProbablyOut {
  int group = 4;
  double keep = 0.5;

  void validate() const {
    expect_size("ProbablyOut", "group", group);
    expect_fraction("ProbablyOut", "keep", keep);
  }

  Notes notes() const { return {{"ProbablyOut keep", keep}}; }

  TROUPE_FORMULA int nodes() const { return group; }
  TROUPE_FORMULA float mean() const { return static_cast<float>(keep); }

  template <class V>
  TROUPE_FORMULA V mask(const Draws<V>& draws, int node) const {
    return draws.uniform(node) < mean() ? Lanes<V>::all(1) : V{};
  }
};

}  // namespace troupe
