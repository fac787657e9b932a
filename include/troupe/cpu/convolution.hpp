#pragma once

// Convolution as dense products over a few unfolded pixels, which stay in cache from the image to
// the sampled output. Nodes are never stored: backward needs only which were above zero.

#include <algorithm>

#include "troupe/cpu/groups.hpp"
#include "troupe/cpu/patches.hpp"
#include "troupe/cpu/product/multiply.hpp"
#include "troupe/cpu/simd_select.hpp"

namespace troupe::cpu {

/// The matrices for one run of pixels, in a thread's scratch memory.
struct Unfolded {
  View patches;
  View nodes;
  std::byte* products;

  /// Enough to repay reading the weights, and few enough to stay in the second-level cache.
  static constexpr Index most_pixels = 128;

  static Index bytes(ConstView weights) {
    return most_pixels * (stride(weights.rows) + stride(weights.cols)) * Index{sizeof(float)} +
           Multiplier::scratch_bytes(std::max({most_pixels, weights.rows, weights.cols}),
                                     std::max({most_pixels, weights.rows, weights.cols}));
  }

  Unfolded(std::byte* scratch, ConstView weights, Index pixels) {
    patches =
        View::matrix(reinterpret_cast<float*>(scratch), pixels, weights.rows, stride(weights.rows));
    nodes = View::matrix(patches.row(0, most_pixels), pixels, weights.cols, stride(weights.cols));
    products = reinterpret_cast<std::byte*>(nodes.row(0, most_pixels));
  }

  void multiply(const Product& product, View out) const {
    Multiplier{products}(product, Store{out.data, out.stride});
  }

  /// With room for a vector that starts at the last value.
  static Index stride(Index cols) { return padded(cols + simd::lanes - 1); }
};

/// Calls `body(pixels)` on runs that cover a member's pixels from `first` to `end`.
template <class Body>
void for_each_run(Index member, Index first, Index end, const Body& body) {
  for (; first < end; first += Unfolded::most_pixels) {
    body(PixelRun{member, first, std::min(Unfolded::most_pixels, end - first)});
  }
}

/// Where each pixel's groups are: calls `body(nodes, sample, column, count, draws)` for each vector
/// of them, with the first of their nodes and their place in a row of the output.
template <class Body>
TROUPE_INLINE void for_each_group(ImageShape output, PixelRun pixels, View nodes, MaskView active,
                                  Stream masks, const Body& body) {
  const float* quantiles = normal_quantiles().data();
  pixels.for_each(output, [&](Index i, Index sample, Index y, Index x) TROUPE_INLINE_LAMBDA {
    const Index pixel = y * output.width + x;
    unsigned char* flags = active ? &active(pixels.member, sample, pixel * nodes.cols) : nullptr;
    simd::for_each_vector(output.channels, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      body(&nodes(0, i, c), flags ? flags + c : nullptr, sample, pixel * output.channels + c, count,
           draws_from(masks, (pixels.first + i) * output.channels + c, quantiles));
    });
  });
}

inline Index convolution_cost(const Convolution& conv, ConstView y) {
  return y.members * y.rows * conv.window.output(1).size() * (conv.weights.rows + 8) *
         divide_up(conv.weights.cols, simd::lanes);
}

template <class Masks>
void convolve(Team& team, const Convolution& conv, Masks sampler, Stream stream, std::int64_t step,
              ConstView x, View y) {
  const ImageShape output = conv.window.output(conv.weights.cols / sampler.nodes());
  const auto run = [&](PixelRun pixels, std::byte* scratch) {
    const Index m = pixels.member;
    const Unfolded work(scratch, conv.weights, pixels.count);
    unfold(conv.window, x, pixels, work.patches);
    work.multiply({Factor::of(work.patches), Factor::of(conv.weights, m), pixels.count,
                   conv.weights.rows, conv.weights.cols, conv.bias.row(m, 0), 0, conv.relu},
                  work.nodes);
    for_each_group(output, pixels, work.nodes, conv.active, mask_stream(stream, step, m),
                   [=](const float* nodes, unsigned char* active, Index sample, Index column,
                       Index count, const auto& draws) TROUPE_INLINE_LAMBDA {
                     simd::Floats sum{};
                     for (int j = 0; j < sampler.nodes(); ++j) {
                       const simd::Floats node = simd::load(nodes + j * output.channels);
                       if (active)
                         simd::store_flags(active + j * output.channels,
                                           simd::above(node, simd::Floats{}), count);
                       sum += sampler.mask(draws, j) * node;
                     }
                     simd::store(&y(m, sample, column), sum, count);
                   });
  };
  const Index each = y.rows * output.height * output.width;
  team.split({y.members * each, convolution_cost(conv, y), Unfolded::bytes(conv.weights)},
             [&](Share share) {
               for (Index m = share.begin / each; m * each < share.end; ++m) {
                 for_each_run(m, std::max<Index>(share.begin - m * each, 0),
                              std::min(share.end - m * each, each),
                              [&](PixelRun pixels) { run(pixels, share.scratch); });
               }
             });
}

}  // namespace troupe::cpu
