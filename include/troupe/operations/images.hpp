#pragma once

// The operations that image layers fold to.

#include <string_view>
#include <vector>

#include "troupe/core/operation.hpp"
#include "troupe/core/window.hpp"
#include "troupe/operations/affine.hpp"

namespace troupe {

inline Shape image_shape(Index members, ImageShape image) { return {members, image.size(), image}; }

/// What `Conv` folds to. Its weights have a row for each value under the window.
struct Convolve {
  static constexpr std::string_view name = "convolve";

  Window window{};
  bool relu = false;

  void settings(auto&& visit) { window.settings(visit), visit("relu", relu); }

  Shape shape(Shape input, Tensors tensors) const {
    window.validate(name, input.width);
    const Shape pixel = affine_shape(name, {input.members, window.values()}, tensors);
    return image_shape(pixel.members, window.output(pixel.width));
  }

  void apply(auto& device, Tensors tensors, ConstView x, View y) const {
    const ConstView packed = tensors.size() > 2 ? tensors[2] : ConstView{};
    device.convolve({window, tensors[0], tensors[1], relu, {}, packed}, GroupMean{}, Stream(), x,
                    y);
  }

  std::vector<Tensor> pack(auto& cpu, Tensors tensors) const {
    return cpu.pack_filters(window, tensors[0]);
  }
};

/// What `MaxPool` folds to.
struct PoolMaximum {
  static constexpr std::string_view name = "max_pool";

  Window window{};

  void settings(auto&& visit) { window.settings(visit); }

  Shape shape(Shape input, Tensors) const {
    window.validate("MaxPool", input.width);
    expect(2 * window.padding <= window.size, "MaxPool", "padding", window.padding,
           "at most half the size");
    return image_shape(input.members, window.output(window.input.channels));
  }

  void apply(auto& device, Tensors, ConstView x, View y) const {
    device.max_pool(window, x, y, View{});
  }
};

/// What `GlobalAveragePool` folds to.
struct PoolMean {
  static constexpr std::string_view name = "global_average_pool";

  Index channels = 0;

  void settings(auto&& visit) { visit("channels", channels); }

  Shape shape(Shape input, Tensors) const {
    expect(channels >= 1 && input.width % channels == 0, name, "channels", channels,
           "a number that divides the input's width");
    return {input.members, channels};
  }

  /// A channel's pixels lie as the nodes of a group do.
  static void apply(auto& device, Tensors, ConstView x, View y) {
    device.sum_groups(x, static_cast<float>(y.cols) / static_cast<float>(x.cols), y);
  }
};

}  // namespace troupe
