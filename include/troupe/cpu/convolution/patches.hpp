#pragma once

// Lays out the values under a window as rows of a matrix, a few pixels at a time.

#include <algorithm>

#include "troupe/core/window.hpp"
#include "troupe/cpu/convolution/mixing.hpp"

namespace troupe::cpu {

/// The part of a window that lies inside the image: `rows` runs of `length` values.
struct Overlap {
  Index rows;
  Index length;
  /// Where the first run starts.
  Index in_image;
  Index in_patch;

  TROUPE_INLINE Overlap(const Window& window, Index y, Index x) {
    const auto [height, width, channels] = window.input;
    const Index top = std::max<Index>(window.start(y), 0);
    const Index left = std::max<Index>(window.start(x), 0);
    length = (std::min(window.start(x) + window.size, width) - left) * channels;
    rows = length > 0 ? std::min(window.start(y) + window.size, height) - top : 0;
    in_image = (top * width + left) * channels;
    in_patch = ((top - window.start(y)) * window.size + left - window.start(x)) * channels;
  }
};

/// Writes one pixel's patch. It needs room for a vector past its end.
TROUPE_INLINE void unfold_pixel(const Window& window, const float* image, Index y, Index x,
                                float* to) {
  const Overlap inside(window, y, x);
  if (inside.rows * inside.length < window.values()) {
    for (Index k = 0; k < window.values(); k += simd::lanes) simd::store(to + k, simd::Floats{});
  }
  for (Index row = 0; row < inside.rows; ++row) {
    const float* from = image + inside.in_image + row * window.input.width * window.input.channels;
    float* run = to + inside.in_patch + row * window.size * window.input.channels;
    // A run's last vector spills zeros, which are right for padding and overwritten otherwise.
    simd::for_each_vector(inside.length, [&](Index k, Index count) TROUPE_INLINE_LAMBDA {
      simd::store(run + k, simd::load(from + k, count));
    });
  }
}

/// Writes a row of `patches` for each pixel.
inline void unfold(Window window, ConstView images, PixelRun pixels, View patches) {
  const Index height = window.input.height;
  const Index width = window.input.width;
  const Index channels = window.input.channels;
  const ImageShape output = window.output(1);
  const Index length = window.size * channels;
  const Index step = window.stride * channels;
  // The pixels of a line whose windows touch neither side.
  const Index left = divide_up(window.padding, window.stride);
  const Index right = (width + window.padding - window.size + window.stride) / window.stride;
  for (Index i = 0; i < pixels.count;) {
    const Index line = (pixels.first + i) / output.width;
    const Index y = line % output.height;
    const float* image = images.row(pixels.member, line / output.height);
    const bool clear = window.start(y) >= 0 && window.start(y) + window.size <= height;
    const Index first = (pixels.first + i) % output.width;
    const Index end = std::min(output.width, first + pixels.count - i);
    for (Index x = first; x < end;) {
      // Those need no test of their own, and are copied together, a vector of each at a time.
      const Index together = clear && x >= left ? std::min(end, right) - x : 0;
      if (together <= 0) {
        unfold_pixel(window, image, y, x++, patches.row(0, i++));
        continue;
      }
      for (Index row = 0; row < window.size; ++row) {
        const float* from = image + ((window.start(y) + row) * width + window.start(x)) * channels;
        float* to = patches.row(0, i) + row * length;
        simd::for_each_vector(
            length, [&, stride = patches.stride](Index k, Index count) TROUPE_INLINE_LAMBDA {
              for (Index p = 0; p < together; ++p) {
                simd::store(to + p * stride + k, simd::load(from + p * step + k, count));
              }
            });
      }
      x += together, i += together;
    }
  }
}

/// The reverse: adds each row of `patches` to the values that it came from.
inline void fold_back(Window window, ConstView patches, PixelRun pixels, View images) {
  const Index image_step = window.input.width * window.input.channels;
  const Index patch_step = window.size * window.input.channels;
  pixels.for_each(
      window.output(1), [&](Index i, Index sample, Index y, Index x) TROUPE_INLINE_LAMBDA {
        float* image = images.row(pixels.member, sample);
        if (y == 0 && x == 0) std::fill_n(image, images.cols, 0.0F);
        const Overlap inside(window, y, x);
        for (Index row = 0; row < inside.rows; ++row) {
          const float* from = patches.row(0, i) + inside.in_patch + row * patch_step;
          float* to = image + inside.in_image + row * image_step;
          simd::for_each_vector(inside.length, [&](Index k, Index count) TROUPE_INLINE_LAMBDA {
            simd::store(to + k, simd::load(to + k, count) + simd::load(from + k, count), count);
          });
        }
      });
}

}  // namespace troupe::cpu
