#pragma once

// The convolutional network of Yi, "Internal node bagging".

#include <algorithm>
#include <cmath>
#include <concepts>

#include "troupe/layers/bagged.hpp"
#include "troupe/layers/conv.hpp"
#include "troupe/layers/global_average_pool.hpp"
#include "troupe/layers/max_pool.hpp"
#include "troupe/layers/relu.hpp"
#include "troupe/layers/sequential.hpp"

namespace troupe {

/// Each pool halves a side, and the unpadded window needs three pixels of what is left.
inline constexpr Index smallest_cnn_side = 12;

inline bool fits_cnn(ImageShape image) {
  return std::min(image.height, image.width) >= smallest_cnn_side;
}

/// The layer that `cnn` returns.
template <class Hidden>
struct Cnn {
  double width;
  Hidden hidden;

  template <class Device>
  auto build(Builder<Device>& builder, Shape input) const {
    expect(width > 0 && width <= 1000, "cnn", "width", width, "a factor above 0 and at most 1000");
    expect_image("cnn", input.image, input.width);
    if (!fits_cnn(input.image)) {
      fail("cnn", "images of ", input.image.height, " x ", input.image.width,
           " are too small; expected at least ", smallest_cnn_side, " pixels a side");
    }
    const auto conv = [&](double channels, Index size, Index padding) {
      return hidden(Conv{std::max<Index>(std::lround(channels * width), 1), size, 1, padding});
    };
    const MaxPool pool{.size = 3, .stride = 2, .overhang = true};
    return Sequential{conv(64, 3, 1),  conv(64, 3, 1),  pool,
                      conv(128, 3, 1), conv(128, 3, 1), pool,
                      conv(192, 3, 0), conv(192, 1, 0), GlobalAveragePool{}}
        .build(builder, input);
  }
};

/// Six convolutions, with every channel count multiplied by `width`. `hidden(conv)` makes a whole
/// layer of each, such as one with a ReLU and dropout.
template <std::invocable<Conv> Hidden>
Cnn<Hidden> cnn(double width, Hidden hidden) {
  return {width, hidden};
}

/// With a ReLU after each convolution.
inline auto cnn(double width) {
  return cnn(width, [](Conv conv) { return Sequential{conv, Relu{}}; });
}

/// With each convolution bagged.
template <Sampler GroupSampler>
auto cnn(double width, GroupSampler sampler) {
  return cnn(width, [sampler](Conv conv) { return Bagged{conv, sampler}; });
}

}  // namespace troupe
