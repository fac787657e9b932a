#pragma once

#include "troupe/core/window.hpp"
#include "troupe/cuda/launch.cuh"

namespace troupe::cuda {

__device__ inline bool within(int index, int count) {
  return static_cast<unsigned>(index) < static_cast<unsigned>(count);
}

/// A value's place in an image.
struct Spot {
  int y;
  int x;
  int channel;

  __device__ Spot(Index column, int width, int channels) {
    const auto place = static_cast<unsigned>(column);
    y = static_cast<int>(place / channels / width);
    x = static_cast<int>(place / channels % width);
    channel = static_cast<int>(place % channels);
  }
};

/// A `Window` in 32 bits, which a GPU divides several times faster.
struct Slide {
  int height, width, channels;
  int size, stride, padding;
  int out_height, out_width;

  explicit Slide(const Window& window)
      : height(static_cast<int>(window.input.height)),
        width(static_cast<int>(window.input.width)),
        channels(static_cast<int>(window.input.channels)),
        size(static_cast<int>(window.size)),
        stride(static_cast<int>(window.stride)),
        padding(static_cast<int>(window.padding)),
        out_height(static_cast<int>(window.output(1).height)),
        out_width(static_cast<int>(window.output(1).width)) {}

  __device__ int start(int step) const { return step * stride - padding; }

  __device__ bool inside(int y, int x) const { return within(y, height) && within(x, width); }

  __device__ int column(int y, int x, int channel) const {
    return (y * width + x) * channels + channel;
  }

  /// Zeros outside the image.
  template <class Values>
  __device__ Values load(const float* image, int y, int x, int channel) const {
    return inside(y, x) ? Values::load(image + column(y, x, channel)) : Values{};
  }

  /// Calls `body(out_y, out_x, tap)` for each place of the window that covers `spot`, where `tap`
  /// numbers the pixels under it. Gradients gather like this, since atomic sums have no order.
  template <class Body>
  __device__ void for_each_cover(Spot spot, const Body& body) const {
    const int last_y = min((spot.y + padding) / stride, out_height - 1);
    const int last_x = min((spot.x + padding) / stride, out_width - 1);
#pragma unroll 1
    for (int y = first_cover(spot.y); y <= last_y; ++y) {
#pragma unroll 1
      for (int x = first_cover(spot.x); x <= last_x; ++x) {
        body(y, x, (spot.y - start(y)) * size + spot.x - start(x));
      }
    }
  }

 private:
  __device__ int first_cover(int at) const { return max(at + padding - size + stride, 0) / stride; }
};

}  // namespace troupe::cuda
