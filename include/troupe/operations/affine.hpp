#pragma once

#include <string_view>

#include "troupe/core/operation.hpp"

namespace troupe {

/// Checks a linear operation's weights and bias against its input, and returns its output.
inline Shape affine_shape(std::string_view name, Shape input, Tensors tensors) {
  expect_tensors(name, tensors, 2);
  const Shape output{input.members == 1 ? tensors[0].members : input.members, tensors[0].cols};
  expect_tensor(name, "weights", tensors[0], output.members, input.width, output.width);
  expect_tensor(name, "bias", tensors[1], output.members, 1, output.width);
  return output;
}

/// A linear operation with a copy of its weights and bias from the device.
template <class Device, class Linear>
Operation fold_linear(Device& device, Linear linear, ConstPanels weights, ConstView bias) {
  return Operation(linear, {snapshot(device, weights), snapshot(device, bias)});
}

/// x * weights + bias for each member, then a ReLU if `relu`: what `Dense` folds to.
struct Affine {
  static constexpr std::string_view name = "affine";

  bool relu = false;

  void settings(auto&& visit) { visit("relu", relu); }

  static Shape shape(Shape input, Tensors tensors) { return affine_shape(name, input, tensors); }

  void apply(auto& device, Tensors tensors, ConstView x, View y) const {
    device.affine(x, tensors[0], tensors[1], relu, y);
  }
};

}  // namespace troupe
