#pragma once

#include <string_view>

#include "troupe/core/operation.hpp"

namespace troupe {

/// x * weights + bias for each member, then a ReLU if `relu`: what `Dense` folds to.
struct Affine {
  static constexpr std::string_view name = "affine";

  bool relu = false;

  void settings(auto&& visit) { visit("relu", relu); }

  static Shape shape(Shape input, Tensors tensors) {
    expect_tensors(name, tensors, 2);
    const Shape output{input.members == 1 ? tensors[0].members : input.members, tensors[0].cols};
    expect_tensor(name, "weights", tensors[0], output.members, input.width, output.width);
    expect_tensor(name, "bias", tensors[1], output.members, 1, output.width);
    return output;
  }

  void apply(auto& device, Tensors tensors, ConstView x, View y) const {
    device.affine(x, tensors[0], tensors[1], relu, y);
  }
};

}  // namespace troupe
