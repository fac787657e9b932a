#pragma once

// Convolution as dense products over a few unfolded pixels, which stay in cache from the image to
// the sampled output. Nodes are never stored: backward needs only which were above zero.

#include <algorithm>
#include <vector>

#include "troupe/core/tensor.hpp"
#include "troupe/cpu/patches.hpp"
#include "troupe/cpu/product/multiply.hpp"
#include "troupe/cpu/winograd.hpp"

namespace troupe::cpu {

/// The matrices for one run of pixels, in a thread's scratch memory.
struct Unfolded {
  View patches;
  View nodes;
  std::byte* products;
  Precision precision;

  /// Enough to repay reading the weights, and few enough to stay in the second-level cache.
  static constexpr Index most_pixels = 128;

  static Index bytes(ConstView weights, Precision precision) {
    return most_pixels * (stride(weights.rows) + stride(weights.cols)) * Index{sizeof(float)} +
           Multiplier::scratch_bytes(std::max({most_pixels, weights.rows, weights.cols}),
                                     precision);
  }

  Unfolded(std::byte* scratch, ConstView weights, Index pixels, Precision given)
      : precision(given) {
    patches =
        View::matrix(reinterpret_cast<float*>(scratch), pixels, weights.rows, stride(weights.rows));
    nodes = View::matrix(patches.row(0, most_pixels), pixels, weights.cols, stride(weights.cols));
    products = reinterpret_cast<std::byte*>(nodes.row(0, most_pixels));
  }

  void multiply(const Product& product, View out) const {
    Multiplier{products, precision}(product, Store{out.data, out.stride});
  }

  /// With room for a vector that starts at the last value.
  static Index stride(Index cols) { return padded(cols + simd::lanes - 1); }
};

/// Works out a convolution's nodes pixel by pixel, as the product of its patches and weights.
struct Direct {
  const Convolution& conv;
  Precision precision;

  Index units_per_sample() const { return conv.window.output(1).size(); }
  static Index units_per_run() { return Unfolded::most_pixels; }
  Index scratch_bytes() const { return Unfolded::bytes(conv.weights, precision); }

  static Index first_pixel(Index pixel) { return pixel; }

  void operator()(ConstView x, Index member, Index first, Index count, View nodes,
                  std::byte* scratch) const {
    const Unfolded work(scratch, conv.weights, count, precision);
    unfold(conv.window, x, {member, first, count}, work.patches);
    work.multiply({Factor::of(work.patches), Factor::of(conv.weights, member), count,
                   conv.weights.rows, conv.weights.cols, conv.bias.row(member, 0), 0, conv.relu},
                  nodes);
  }
};

/// Unfolding or transforming a pixel takes about as long as 48 more terms would.
inline Index convolution_cost(const Convolution& conv, ConstView y) {
  return y.members * y.rows * conv.window.output(1).size() * (conv.weights.rows + 48) *
         divide_up(conv.weights.cols, simd::lanes);
}

/// Has `Direct` or `Winograd` work out the nodes of each run of pixels, and mixes them. If they are
/// the output already, they go straight to `y` where that is possible.
template <class Method>
void for_each_run(Team& team, const Method& method, const Convolution& conv, const Mixing& mixing,
                  ConstView x, View y) {
  const bool as_they_are = mixing.is_plain() && !conv.active;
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
      if (!in_place) mixing.mix(conv, pixels, nodes, y);
      unit += count;
    }
  });
}

/// `memory` grows to hold what the method prepares.
inline void convolve(Team& team, Precision precision, Buffer& memory, const Convolution& conv,
                     const Mixing& mixing, ConstView x, View y) {
  if (Winograd::suits(conv.window, conv.weights)) {
    return for_each_run(team, Winograd(conv, memory), conv, mixing, x, y);
  }
  for_each_run(team, Direct{conv, precision}, conv, mixing, x, y);
}

/// What `convolve` would work out from the weights on each call, if anything.
inline std::vector<Tensor> pack_filters(const Window& window, ConstView weights) {
  if (!Winograd::suits(window, weights)) return {};
  return {Tensor(weights.members, Winograd::points * window.input.channels, weights.cols,
                 [&](View filters) { Winograd::transform_filters(weights, filters); })};
}

}  // namespace troupe::cpu
