#pragma once

#include <string_view>

#include "troupe/core/ranking.hpp"
#include "troupe/layers/layer.hpp"

namespace troupe {

/// kWTA as an activation: each sample keeps the largest fraction `keep` of its values. The next
/// layer skips the zeros.
struct KWinners {
  static constexpr std::string_view name = "kwinners";

  double keep = 0.1;

  void settings(auto&& visit) { visit("keep", keep); }

  Shape shape(Shape input, Tensors) const {
    expect_fraction("KWinners", "keep", keep);
    return input;
  }

  void apply(auto& device, Tensors, ConstView x, View y) const {
    device.kwta(x, y, MaskView{}, winners(keep, x.cols));
  }

  struct Trainable {
    Shape shape;
    double keep;
    MaskView won;

    void forward(auto& pass, ConstView x, View y) const {
      pass.device.kwta(x, y, pass(won), winners(keep, shape.width));
    }

    void backward(auto& pass, ConstView, ConstView, ConstView dy, View dx) const {
      pass.device.kwta_gradient(pass(won), dy, dx);
    }

    template <class Device, class List>
    void fold(Device&, List& out) const {
      out.emplace_back(KWinners{keep});
    }
  };

  template <class Device>
  Trainable build(Builder<Device>& builder, Shape input) const {
    return {shape(input, {}), keep, builder.template batch<unsigned char>(input)};
  }
};

}  // namespace troupe
