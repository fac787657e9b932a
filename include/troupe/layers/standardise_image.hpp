#pragma once

#include <string_view>

#include "troupe/layers/layer.hpp"

namespace troupe {

/// Gives each sample's values a mean of 0 and a deviation of 1, in training and in the model. It
/// stands before any layer that learns.
struct StandardiseImage {
  static constexpr std::string_view name = "standardise_image";

  static Shape shape(Shape input, Tensors) { return input; }
  static void apply(auto& device, Tensors, ConstView x, View y) { device.standardise_rows(x, y); }

  struct Trainable : InputLayer {
    static void forward(auto& pass, ConstView x, View y) { apply(pass.device, {}, x, y); }
    static void fold(auto&, auto& operations) { operations.emplace_back(StandardiseImage{}); }
  };

  static Trainable build(auto& builder, Shape input) {
    return {InputLayer::at("StandardiseImage", builder, input)};
  }
};

}  // namespace troupe
