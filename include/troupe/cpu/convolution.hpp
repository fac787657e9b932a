#pragma once

// Convolution as dense products over a few unfolded pixels, which stay in cache from the image to
// the sampled output. Nodes are never stored: backward needs only which were above zero.

#include <algorithm>
#include <concepts>

#include "troupe/cpu/groups.hpp"
#include "troupe/cpu/patches.hpp"
#include "troupe/cpu/product/multiply.hpp"
#include "troupe/cpu/simd_select.hpp"
#include "troupe/cpu/winograd.hpp"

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

/// Works out a convolution's nodes pixel by pixel, as the product of its patches and weights.
struct Direct {
  const Convolution& conv;

  Index units_per_sample() const { return conv.window.output(1).size(); }
  static Index units_per_run() { return Unfolded::most_pixels; }
  Index scratch_bytes() const { return Unfolded::bytes(conv.weights); }

  static Index first_pixel(Index pixel) { return pixel; }

  void operator()(ConstView x, Index member, Index first, Index count, View nodes,
                  std::byte* scratch) const {
    const Unfolded work(scratch, conv.weights, count);
    unfold(conv.window, x, {member, first, count}, work.patches);
    work.multiply({Factor::of(work.patches), Factor::of(conv.weights, member), count,
                   conv.weights.rows, conv.weights.cols, conv.bias.row(member, 0), 0, conv.relu},
                  nodes);
  }
};

/// Calls `body(nodes, active, values, count, draws)` for each vector of each pixel's groups, with
/// the first of their nodes, those nodes' flags or null, and their place in `values`.
template <class T, class Body>
TROUPE_INLINE void for_each_group(ImageShape output, PixelRun pixels, View nodes, MaskView active,
                                  BasicView<T> values, Stream masks, const Body body) {
  const float* quantiles = normal_quantiles().data();
  const Index area = output.height * output.width;
  for (Index i = 0; i < pixels.count;) {
    const Index sample = (pixels.first + i) / area;
    const Index first = (pixels.first + i) % area;
    const Index end = std::min(area, first + pixels.count - i);
    unsigned char* flags = active ? active.row(pixels.member, sample) : nullptr;
    auto* row = values.row(pixels.member, sample);
    for (Index pixel = first; pixel < end; ++pixel, ++i) {
      simd::for_each_vector(output.channels, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
        body(&nodes(0, i, c), flags ? flags + pixel * nodes.cols + c : nullptr,
             row + pixel * output.channels + c, count,
             draws_from(masks, (pixels.first + i) * output.channels + c, quantiles));
      });
    }
  }
}

/// Unfolding or transforming a pixel takes about as long as 48 more terms would.
inline Index convolution_cost(const Convolution& conv, ConstView y) {
  return y.members * y.rows * conv.window.output(1).size() * (conv.weights.rows + 48) *
         divide_up(conv.weights.cols, simd::lanes);
}

/// Has `Direct` or `Winograd` work out the nodes of each run of pixels, and calls `mix(pixels,
/// nodes)`. If they are the output already (`as_they_are`), they go straight to `y` where that is
/// possible.
template <class Method, class Mix>
void for_each_run(Team& team, const Method& method, const Convolution& conv, bool as_they_are,
                  ConstView x, View y, const Mix& mix) {
  const Index area = conv.window.output(1).size();
  const Index cols = conv.weights.cols;
  const Index stride = round_up(cols, simd::lanes);
  const Index run = method.units_per_run();
  const Index each = method.units_per_sample();
  // Small images share a run.
  const Index span = 2 * each > run ? each : each * y.rows;
  const Index most_pixels = run * method.first_pixel(1) + 1;
  const Work job{y.members * y.rows * each, convolution_cost(conv, y),
                 method.scratch_bytes() + most_pixels * stride * Index{sizeof(float)}};
  team.split(job, [&](Share share) {
    auto* spare = reinterpret_cast<float*>(share.scratch + method.scratch_bytes());
    for (Index unit = share.begin; unit < share.end;) {
      const Index count = std::min({run, share.end - unit, span - unit % span});
      const Index member = unit / (y.rows * each);
      const Index first = unit % (y.rows * each);
      const Index pixel = method.first_pixel(first);
      const PixelRun pixels{member, pixel, method.first_pixel(first + count) - pixel};
      const bool in_place = as_they_are && stride == cols && pixel % area + pixels.count <= area;
      float* place = in_place ? &y(member, pixel / area, pixel % area * cols) : spare;
      const View nodes = View::matrix(place, pixels.count, cols, stride);
      method(x, member, first, count, nodes, share.scratch);
      if (!in_place) mix(pixels, nodes);
      unit += count;
    }
  });
}

/// `memory` grows to hold what the method prepares.
template <class Masks>
void convolve(Team& team, Buffer& memory, const Convolution& conv, Masks sampler, Stream stream,
              std::int64_t step, ConstView x, View y) {
  const ImageShape output = conv.window.output(conv.weights.cols / sampler.nodes());
  const auto mix_group = [=](const float* nodes, unsigned char* active, float* out, Index count,
                             const auto& draws) TROUPE_INLINE_LAMBDA {
    simd::Floats sum{};
    for (int j = 0; j < sampler.nodes(); ++j) {
      const Index offset = j * output.channels;
      const simd::Floats node = simd::load(nodes + offset);
      if (active) simd::store_flags(active + offset, simd::above(node, simd::Floats{}), count);
      sum += sampler.mask(draws, j) * node;
    }
    simd::store(out, sum, count);
  };
  const auto mix = [&](PixelRun pixels, View nodes) {
    for_each_group(output, pixels, nodes, conv.active, y, mask_stream(stream, step, pixels.member),
                   mix_group);
  };
  const bool plain = std::same_as<Masks, GroupMean> && sampler.nodes() == 1 && !conv.active;
  if (Winograd::suits(conv.window, conv.weights)) {
    return for_each_run(team, Winograd(conv, memory), conv, plain, x, y, mix);
  }
  for_each_run(team, Direct{conv}, conv, plain, x, y, mix);
}

}  // namespace troupe::cpu
