#pragma once

#include <optional>

#include "troupe/layers/layer.hpp"
#include "troupe/operations/images.hpp"

namespace troupe {

/// Each channel's largest value under a square window. The first of equals gets the gradient.
struct MaxPool {
  Index size = 2;
  /// By default the size.
  std::optional<Index> stride{};
  Index padding = 0;
  /// Adds a last step that hangs over the bottom and right edges, rather than leave pixels out.
  bool overhang = false;

  struct Trainable {
    Shape shape;
    PoolMaximum operation;
    View choices;

    void forward(auto& pass, ConstView x, View y) const {
      pass.device.max_pool(operation.window, x, y, pass(choices));
    }

    void backward(auto& pass, ConstView, ConstView, ConstView dy, View dx) const {
      pass.device.max_pool_gradient(operation.window, pass(choices), dy, dx);
    }

    void fold(auto&, auto& operations) const { operations.emplace_back(operation); }
  };

  template <class Device>
  Trainable build(Builder<Device>& builder, Shape input) const {
    const PoolMaximum operation{{input.image, size, stride.value_or(size), padding, overhang}};
    const Shape shape = operation.shape(input, {});
    return {shape, operation, builder.batch(shape)};
  }
};

}  // namespace troupe
