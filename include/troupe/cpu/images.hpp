#pragma once

// Pooling, cropping and standardising channels-last images.

#include <algorithm>
#include <cmath>
#include <limits>

#include "troupe/core/window.hpp"
#include "troupe/cpu/team.hpp"

namespace troupe::cpu {

/// Calls `body(out, count, for_each_tap)` for each vector of an output image's values.
/// `for_each_tap(visit)` calls `visit(in, tap)` for each pixel under the window, where `tap`
/// numbers the places in the window.
template <class Body>
TROUPE_INLINE void for_each_window(Window window, const Body& body) {
  const ImageShape input = window.input;
  const ImageShape output = window.output(input.channels);
  for (Index y = 0; y < output.height; ++y) {
    for (Index x = 0; x < output.width; ++x) {
      const Index top = window.start(y);
      const Index left = window.start(x);
      simd::for_each_vector(input.channels, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
        body((y * output.width + x) * input.channels + c, count,
             [&](const auto& visit) TROUPE_INLINE_LAMBDA {
               for (Index i = std::max<Index>(top, 0);
                    i < std::min(top + window.size, input.height); ++i) {
                 for (Index j = std::max<Index>(left, 0);
                      j < std::min(left + window.size, input.width); ++j) {
                   const auto tap = static_cast<int>((i - top) * window.size + j - left);
                   visit((i * input.width + j) * input.channels + c, simd::Ints{} + tap);
                 }
               }
             });
      });
    }
  }
}

inline void max_pool(Team& team, Window window, ConstView x, View y, View choices) {
  team.for_each_row(y, 4 * window.size * window.size, [&](Index m, Index r) {
    const float* image = x.row(m, r);
    float* pooled = y.row(m, r);
    float* chosen = choices ? choices.row(m, r) : nullptr;
    for_each_window(window, [&](Index out, Index count,
                                const auto& for_each_tap) TROUPE_INLINE_LAMBDA {
      simd::Floats best = simd::all(-std::numeric_limits<float>::infinity());
      simd::Ints choice{};
      for_each_tap([&](Index in, simd::Ints tap) TROUPE_INLINE_LAMBDA {
        const simd::Floats value = simd::load(image + in, count);
        // NaN wins and stays, so that a diverged run is noticed.
        const auto wins = (value > best) | (value != value);  // NOLINT(misc-redundant-expression)
        best = wins ? value : best;
        choice = wins ? tap : choice;
      });
      simd::store(pooled + out, best, count);
      if (chosen) simd::store(chosen + out, __builtin_convertvector(choice, simd::Floats), count);
    });
  });
}

inline void max_pool_gradient(Team& team, Window window, ConstView choices, ConstView dy, View dx) {
  team.for_each_row(dy, 4 * window.size * window.size, [&](Index m, Index r) {
    float* image = dx.row(m, r);
    const float* pooled = dy.row(m, r);
    const float* chosen = choices.row(m, r);
    std::fill_n(image, dx.cols, 0.0F);
    for_each_window(
        window, [&](Index out, Index count, const auto& for_each_tap) TROUPE_INLINE_LAMBDA {
          const simd::Floats gradient = simd::load(pooled + out, count);
          const auto choice = __builtin_convertvector(simd::load(chosen + out, count), simd::Ints);
          for_each_tap([&](Index in, simd::Ints tap) TROUPE_INLINE_LAMBDA {
            const simd::Floats sum = simd::load(image + in, count);
            simd::store(image + in, choice == tap ? sum + gradient : sum, count);
          });
        });
  });
}

inline void jitter(Team& team, ImageShape image, Index shift, bool flips, Stream masks, ConstView x,
                   View y) {
  team.for_each_row(y, 16, [&](Index, Index r) {
    const Jitter move = Jitter::draw(shift, flips, masks, r);
    const Index channels = image.channels;
    std::fill_n(y.row(0, r), y.cols, 0.0F);
    const Index left = std::max<Index>(-move.right, 0);
    const Index right = std::min(image.width, image.width - move.right);
    for (Index i = std::max<Index>(-move.down, 0);
         i < std::min(image.height, image.height - move.down); ++i) {
      const float* from = &x(0, r, (i + move.down) * image.width * channels);
      float* to = &y(0, r, i * image.width * channels);
      if (!move.flip) {
        std::copy_n(from + (left + move.right) * channels, (right - left) * channels,
                    to + left * channels);
        continue;
      }
      for (Index c = 0; c < channels; ++c) {
        for (Index j = left; j < right; ++j) {
          to[j * channels + c] = from[(image.width - 1 - j - move.right) * channels + c];
        }
      }
    }
  });
}

inline void standardise_rows(Team& team, ConstView x, View y) {
  team.for_each_row(y, 8, [&](Index m, Index r) {
    const float* row = x.row(m, r);
    const auto mean_of = [&](const auto& term) TROUPE_INLINE_LAMBDA {
      simd::Floats sum{};
      simd::for_each_vector(x.cols, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
        sum += simd::iota() < static_cast<int>(count) ? term(simd::load(row + c, count))
                                                      : simd::Floats{};
      });
      return simd::sum(sum) / static_cast<float>(x.cols);
    };
    // Measuring from the first value makes a blank image exactly zero.
    const float mean = row[0] + mean_of([&](simd::Floats value) { return value - row[0]; });
    const float variance =
        mean_of([&](simd::Floats value) { return (value - mean) * (value - mean); });
    const float scale = 1 / std::sqrt(variance + variance_floor);
    simd::for_each_vector(x.cols, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      simd::store(&y(m, r, c), (simd::load(row + c, count) - mean) * scale, count);
    });
  });
}

}  // namespace troupe::cpu
