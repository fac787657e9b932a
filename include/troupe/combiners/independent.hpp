#pragma once

#include "troupe/combiners/combiner.hpp"

namespace troupe {

/// Each member learns as if alone. The prediction is the mean of theirs.
struct Independent {
  static Independent build(auto&, const auto&) { return {}; }

  static void train(auto& pass, ConstView, ConstView f, View df) { pass.loss(f, df); }

  template <class Device>
  static void fold(Device&, Combination& out) {
    out.add_softmax();
    out.head.emplace_back(Mean{});
  }
};

}  // namespace troupe
