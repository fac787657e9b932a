#pragma once

// Pooling, cropping and standardising channels-last images.

#include <algorithm>
#include <cmath>
#include <limits>

#include "troupe/core/window.hpp"
#include "troupe/cpu/simd_select.hpp"
#include "troupe/cpu/team.hpp"

namespace troupe::cpu {

/// Some rows of an image's pixels.
struct Lines {
  Index begin, end;
};

/// Calls `body(out, count, for_each_tap)` for each vector of an output image's `lines`.
/// `for_each_tap(visit)` calls `visit(in, tap)` for each pixel under the window, where `tap`
/// numbers the places in the window. Unless `distant` is null, it fetches that image ahead.
template <class Body>
TROUPE_INLINE void for_each_window(Window window, const float* distant, Lines lines,
                                   const Body& body) {
  const ImageShape input = window.input;
  const ImageShape output = window.output(input.channels);
  const Index line = input.width * input.channels;
  for (Index y = lines.begin, out = y * output.width * input.channels; y < lines.end; ++y) {
    const Index top = window.start(y);
    const Index first_row = std::max<Index>(top, 0);
    const Index rows = std::min(top + window.size, input.height) - first_row;
    for (Index x = 0; x < output.width; ++x, out += input.channels) {
      // The processor does not foresee a walk along several lines at once.
      const Index each = window.stride * window.stride * input.channels;
      for (Index i = 0; distant && i < each; i += 16) {
        simd::prefetch(distant, 4 * ((top + window.size + window.stride) * line + x * each + i));
      }
      const Index left = window.start(x);
      const Index first_col = std::max<Index>(left, 0);
      const Index cols = std::min(left + window.size, input.width) - first_col;
      const Index first_tap = (first_row - top) * window.size + first_col - left;
      simd::for_each_vector(input.channels, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
        body(out + c, count, [&](const auto& visit) TROUPE_INLINE_LAMBDA {
          Index start = first_row * line + first_col * input.channels + c;
          for (Index i = 0; i < rows; ++i, start += line) {
            for (Index j = 0; j < cols; ++j) {
              visit(start + j * input.channels, simd::repeat(first_tap + i * window.size + j));
            }
          }
        });
      });
    }
  }
}

inline void max_pool(Team& team, Window window, ConstView x, View y, View choices) {
  const auto pool_lines = [&](Index m, Index r, Lines lines) {
    const float* image = x.row(m, r);
    float* pooled = y.row(m, r);
    const auto pool = [&](float* chosen) TROUPE_INLINE_LAMBDA {
      for_each_window(window, stays_in_cache(x.size()) ? nullptr : image, lines,
                      [&](Index out, Index count, const auto& for_each_tap) TROUPE_INLINE_LAMBDA {
                        simd::Floats best = simd::all(-std::numeric_limits<float>::infinity());
                        simd::Floats poison{};
                        simd::Ints choice{};
                        for_each_tap([&](Index in, simd::Ints tap) TROUPE_INLINE_LAMBDA {
                          const simd::Floats value = simd::load(image + in, count);
                          if (chosen) choice = value > best ? tap : choice;
                          best = simd::max(best, value);
                          poison = simd::multiply_add(value, simd::Floats{}, poison);
                        });
                        // Zero, or NaN if a value was not finite, so that a diverged run is
                        // noticed.
                        simd::store(pooled + out, best + poison, count);
                        if (chosen)
                          simd::store(chosen + out, __builtin_convertvector(choice, simd::Floats),
                                      count);
                      });
    };
    choices ? pool(choices.row(m, r)) : pool(nullptr);
  };
  // Threads take lines, as in a convolution, so that each mostly reads what it wrote. A vector
  // costs what fetching it from another core would.
  constexpr Index fetch_cost = 128;
  const Index height = window.output(1).height;
  const Index cost = fetch_cost * divide_up(x.size(), simd::lanes);
  team.split({y.members * y.rows * height, cost}, [&](Share share) {
    for (Index line = share.begin; line < share.end;) {
      const Index image = line / height;
      const Lines lines{line % height, std::min(height, share.end - image * height)};
      pool_lines(image / y.rows, image % y.rows, lines);
      line += lines.end - lines.begin;
    }
  });
}

inline void max_pool_gradient(Team& team, Window window, ConstView choices, ConstView dy, View dx) {
  team.for_each_row(dy, 4 * window.size * window.size, [&](Index m, Index r) {
    float* image = dx.row(m, r);
    const float* pooled = dy.row(m, r);
    const float* chosen = choices.row(m, r);
    std::fill_n(image, dx.cols, 0.0F);
    for_each_window(
        window, stays_in_cache(dx.size()) ? nullptr : image, {0, window.output(1).height},
        [&](Index out, Index count, const auto& for_each_tap) TROUPE_INLINE_LAMBDA {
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

}  // namespace troupe::cpu
