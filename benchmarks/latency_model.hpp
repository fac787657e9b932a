#pragma once

#include <cmath>

#include "latency.hpp"
#include "noise.hpp"
#include "troupe/model.hpp"
#include "troupe/operations/affine.hpp"

namespace troupe::bench {

/// Its weights are random, so about half of its hidden values are zero.
inline Model latency_model(LatencySizes sizes) {
  const Matrix draws =
      normal(sizes.inputs + sizes.hidden + sizes.outputs + 3, sizes.hidden + sizes.outputs);
  const float* next = draws.data();
  const auto tensor = [&](Index rows, Index cols, float scale) {
    return Tensor(1, rows, cols, [&](View to) {
      for (Index i = 0; i < to.size(); ++i) to(0, i / cols, i % cols) = *next++ * scale;
    });
  };
  const auto layer = [&](Index inputs, Index outputs, bool relu) {
    const float scale = 1 / std::sqrt(static_cast<float>(inputs));
    return Operation(Affine{relu}, {tensor(inputs, outputs, scale), tensor(1, outputs, 0.05F)});
  };
  const auto [inputs, hidden, outputs] = sizes;
  return Model({.task = Task::regression,
                .features = inputs,
                .members = {layer(inputs, hidden, true), layer(hidden, hidden, true),
                            layer(hidden, outputs, false)}});
}

}  // namespace troupe::bench
