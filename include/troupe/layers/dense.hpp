#pragma once

#include <cmath>

#include "troupe/layers/layer.hpp"
#include "troupe/operations/affine.hpp"

namespace troupe {

/// A fully connected layer: y = x * weights + bias.
struct Dense {
  Index width = 0;

  struct Trainable {
    Shape shape;
    Weights weights;
    Parameter bias;
    bool relu = false;

    bool absorb_relu() { return relu = true; }

    void forward(auto& pass, ConstView x, View y) const {
      pass.device.affine(x, weights.value, bias.value, relu, y);
    }

    void backward(auto& pass, ConstView x, ConstView y, View dy, View dx) const {
      pass.device.bias_gradient(relu ? y : ConstView{}, dy, bias.gradient);
      if (dx) pass.device.input_gradient(dy, weights.value, dx);
      pass.learn(x, dy, weights);
    }

    void fold(auto& device, Operations& out) const {
      out.push_back(
          Operation(Affine{relu}, {snapshot(device, weights.value), snapshot(device, bias.value)}));
    }
  };

  /// `Bagged` asks for several `nodes` of each output: node j of output i is column j * width + i.
  template <class Device>
  Trainable build(Builder<Device>& builder, Shape input, Index nodes = 1) const {
    expect_size("Dense", "width", width);
    const bool xavier = builder.plan().initialization == Initialization::xavier;
    const float range = xavier ? std::sqrt(6 / static_cast<float>(input.width + width))
                               : 1 / std::sqrt(static_cast<float>(input.width));
    return {.shape = {builder.members(), nodes * width},
            .weights = builder.weights(input, nodes * width, Uniform{range}),
            .bias = builder.parameter(1, nodes * width, Uniform{xavier ? 0 : range})};
  }
};

}  // namespace troupe
