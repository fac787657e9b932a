#pragma once

#include "troupe/samplers/sampler.hpp"

namespace troupe {

/// One node stands for a whole group of `ProbablyOut`: it is scaled by a normal draw with the mean
/// and variance of the number of nodes that would take part, clamped to between 0 and twice that.
struct ScaleOut {
  int group = 4;
  double keep = 0.5;

  void validate() const {
    expect_size("ScaleOut", "group", group);
    expect_fraction("ScaleOut", "keep", keep);
  }

  Notes notes() const { return {{"ScaleOut group", group}, {"ScaleOut keep", keep}}; }

  TROUPE_FORMULA static int nodes() { return 1; }
  TROUPE_FORMULA float mean() const { return static_cast<float>(group) * static_cast<float>(keep); }

  template <class V>
  TROUPE_FORMULA V mask(const Draws<V>& draws, int) const {
    const V noise = draws.normal() * Lanes<float>::sqrt(mean() * (1 - static_cast<float>(keep)));
    // Clamping before the sum leaves no multiply-add for one device to fuse and another not to.
    const V limit = Lanes<V>::all(mean());
    return limit + (noise > limit ? limit : (noise < -limit ? -limit : noise));
  }
};

}  // namespace troupe
