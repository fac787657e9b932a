#pragma once

#include "troupe/layers/layer.hpp"
#include "troupe/operations/elementwise.hpp"
#include "troupe/operations/rows.hpp"

namespace troupe {

/// Standardises each sample's values, then gives each a learned gain and bias:
/// y = (x - mean) / sqrt(variance + epsilon) * gain + bias.
struct LayerNorm {
  float epsilon = 1e-5F;

  struct Trainable {
    Shape shape;
    float epsilon;
    Parameter gain;
    Parameter bias;
    View standardised;
    View product;

    void forward(auto& pass, ConstView x, View y) const {
      pass.device.standardise_rows(x, epsilon, pass(standardised));
      pass.device.map(MultiplyAdd{}, y, pass(standardised), for_every_row(gain.value, y.rows),
                      for_every_row(bias.value, y.rows));
    }

    void backward(auto& pass, ConstView x, ConstView, View dy, View dx) const {
      pass.device.map(Multiply{}, pass(product), dy, pass(standardised));
      pass.device.bias_gradient({}, pass(product), gain.gradient);
      pass.device.bias_gradient({}, dy, bias.gradient);
      if (!dx) return;
      pass.device.map(Multiply{}, dx, dy, for_every_row(gain.value, dy.rows));
      pass.device.standardise_rows_gradient(x, epsilon, dx, dx);
    }

    template <class Device, class List>
    void fold(Device& device, List& out) const {
      out.emplace_back(Standardise{epsilon});
      out.push_back(elementwise<3>(MultiplyAdd{},
                                   {snapshot(device, gain.value), snapshot(device, bias.value)}));
    }
  };

  template <class Device>
  Trainable build(Builder<Device>& builder, Shape input) const {
    expect_positive("LayerNorm", "epsilon", epsilon);
    const Shape shape{builder.members(), input.width, input.image};
    return {.shape = shape,
            .epsilon = epsilon,
            .gain = builder.parameter(1, input.width, {.centre = 1}),
            .bias = builder.parameter(1, input.width, {}),
            .standardised = builder.batch(input),
            .product = builder.batch(shape)};
  }
};

}  // namespace troupe
