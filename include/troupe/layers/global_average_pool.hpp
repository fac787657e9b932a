#pragma once

#include "troupe/layers/layer.hpp"
#include "troupe/operations/images.hpp"

namespace troupe {

/// Each channel's mean over an image.
struct GlobalAveragePool {
  struct Trainable {
    Shape shape;

    static void forward(auto& pass, ConstView x, View y) { PoolMean::apply(pass.device, {}, x, y); }

    static void backward(auto& pass, ConstView, ConstView, ConstView dy, View dx) {
      pass.device.sample_gradient(GroupMean{static_cast<int>(dx.cols / dy.cols)}, Stream(), dy, dx);
    }

    void fold(auto&, auto& operations) const { operations.emplace_back(PoolMean{shape.width}); }
  };

  static Trainable build(auto&, Shape input) {
    expect_image("GlobalAveragePool", input.image, input.width);
    return {{input.members, input.image.channels}};
  }
};

}  // namespace troupe
