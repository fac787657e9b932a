#pragma once

#include "troupe/layers/layer.hpp"
#include "troupe/operations/affine.hpp"
#include "troupe/samplers/sampler.hpp"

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

    Affine operation() const { return {relu}; }

    void fold(auto& device, Operations& out) const {
      out.push_back(fold_linear(device, operation(), weights.value, bias.value));
    }
  };

  /// For `Bagged`: a wide layer whose nodes a sampler mixes.
  template <class Masks>
  struct Groups : Trainable {
    Sampling<Masks> sampling;
    View nodes;
    View node_gradient;

    void forward(auto& pass, ConstView x, View y) const {
      Trainable::forward(pass, x, pass(nodes));
      sampling.forward(pass, pass(nodes), y);
    }

    void backward(auto& pass, ConstView x, ConstView y, View dy, View dx) const {
      sampling.backward(pass, pass(nodes), y, dy, pass(node_gradient));
      Trainable::backward(pass, x, pass(nodes), pass(node_gradient), dx);
    }
  };

  template <class Device>
  Trainable build(Builder<Device>& builder, Shape input, Index nodes = 1) const {
    expect_size("Dense", "width", width);
    const auto start = Start::by(builder.plan().initialization, input.width, width);
    return {.shape = {builder.members(), width},
            .weights = builder.weights(input, nodes * width, start.weights),
            .bias = builder.parameter(1, nodes * width, start.bias)};
  }

  template <class Device, class Masks>
  Groups<Masks> build_groups(Builder<Device>& builder, Shape input, Masks sampler) const {
    const Trainable wide = build(builder, input, sampler.nodes());
    const Shape nodes{builder.members(), sampler.nodes() * width};
    return {
        wide, {wide.shape, sampler, builder.stream()}, builder.batch(nodes), builder.batch(nodes)};
  }
};

}  // namespace troupe
