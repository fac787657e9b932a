#pragma once

#include <string_view>

#include "troupe/layers/layer.hpp"
#include "troupe/operations/elementwise.hpp"

namespace troupe {

/// y = max(x, 0). After a `Dense` it becomes part of that layer's product.
struct Relu {
  static constexpr std::string_view name = "relu";

  static Shape shape(Shape input, Tensors) { return input; }
  static void apply(auto& device, Tensors, ConstView x, View y) { device.map(Rectify{}, y, x); }
  static Elementwise primitive() {
    return {trace<1>([](auto x) { return max(x, 0); })};
  }

  struct Trainable {
    Shape shape;

    static bool is_relu() { return true; }

    static void forward(auto& pass, ConstView x, View y) { apply(pass.device, {}, x, y); }

    static void backward(auto& pass, ConstView, ConstView y, ConstView dy, View dx) {
      pass.device.map(RectifyGradient{}, dx, y, dy);
    }

    // With `Operations&`, clang would compile `apply` for the CPU even where nothing folds.
    template <class Device, class List>
    static void fold(Device&, List& out) {
      out.emplace_back(Relu{});
    }
  };

  static Trainable build(auto&, Shape input) { return {input}; }
};

}  // namespace troupe
