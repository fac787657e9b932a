#pragma once

#include "troupe/core/window.hpp"
#include "troupe/layers/layer.hpp"

namespace troupe {

/// In training, crops each image at random from a copy padded with `shift` zeros, and mirrors half
/// of them if `flip`. It stands before any layer that learns, so all members see the same images.
struct Augment {
  Index shift = 4;
  bool flip = false;

  struct Trainable : InputLayer {
    Index shift;
    bool flip;
    Stream stream;

    void forward(auto& pass, ConstView x, View y) const {
      pass.device.jitter(shape.image, shift, flip, stream, x, y);
    }

    static void fold(auto&, Operations&) {}
  };

  template <class Device>
  Trainable build(Builder<Device>& builder, Shape input) const {
    expect_image("Augment", input.image, input.width);
    expect(shift >= 0 && shift < std::min(input.image.height, input.image.width), "Augment",
           "shift", shift, "0 or more, and less than the image's sides");
    builder.note({{"shift", shift}, {"flip", flip}});
    return {InputLayer::at("Augment", builder, input), shift, flip, builder.stream()};
  }
};

}  // namespace troupe
