#pragma once

// An activation, a layer and a loss as a user would write them: with no kernel and no export.

#include "support/formulas.hpp"
#include "troupe/troupe.hpp"

namespace troupe::test {

struct Mish {
  auto operator()(auto x) const { return x * tanh(softplus(x)); }
};

/// Has every step that a formula can have.
struct Medley {
  auto operator()(auto x) const {
    const auto wave = sin(x) + cos(2 * x) * erf(x) - tanh(x) / (1 + exp(-x * x));
    const auto bent = select(x < 0.3, max(x, -1.1), min(sqrt(abs(x)), 1.2)) + log(1 + sigmoid(x));
    return 0.3 * (wave + bent) + (x <= -90) + equal(floor(x), 90);
  }
};

/// Multiplies each column by a learned factor.
struct Gain {
  Learning learning{};

  struct Trainable {
    Shape shape;
    Parameter gain;
    View product;

    void forward(auto& pass, ConstView x, View y) const {
      pass.device.map(Multiply{}, y, x, for_every_row(gain.value, y.rows));
    }

    void backward(auto& pass, ConstView x, ConstView, ConstView dy, View dx) const {
      pass.device.map(Multiply{}, pass(product), dy, x);
      pass.device.bias_gradient({}, pass(product), gain.gradient);
      if (dx) pass.device.map(Multiply{}, dx, dy, for_every_row(gain.value, dy.rows));
    }

    void fold(auto& device, Operations& out) const {
      out.push_back(elementwise<2>(Multiply{}, {snapshot(device, gain.value)}));
    }
  };

  Trainable build(auto& builder, Shape input) const {
    const Shape shape{builder.members(), input.width};
    return {shape, builder.parameter(1, input.width, {.range = 0.5F, .centre = 1}, learning),
            builder.batch(shape)};
  }
};

struct LogCosh {
  auto operator()(auto output, auto target) const {
    return softplus(2 * (output - target)) - (output - target) - 0.69314718;
  }
};

}  // namespace troupe::test
