#pragma once

#include <string_view>

#include "troupe/layers/layer.hpp"
#include "troupe/operations/rows.hpp"

namespace troupe {

/// Gives each sample's values a mean of 0 and a deviation of 1, in training and in the model. It
/// stands before any layer that learns.
struct StandardiseImage {
  static constexpr std::string_view name = "standardise_image";

  static Shape shape(Shape input, Tensors) { return input; }
  /// Its epsilon keeps the deviation of a blank image above zero.
  static Standardise primitive() { return {1e-8F}; }
  static void apply(auto& device, Tensors, ConstView x, View y) {
    primitive().apply(device, {}, x, y);
  }

  struct Trainable : InputLayer {
    static void forward(auto& pass, ConstView x, View y) { apply(pass.device, {}, x, y); }
    static void fold(auto&, auto& operations) { operations.emplace_back(StandardiseImage{}); }
  };

  static Trainable build(auto& builder, Shape input) {
    return {InputLayer::at("StandardiseImage", builder, input)};
  }
};

}  // namespace troupe
