#pragma once

// A convolution goes through runs of pixels, which stay in cache from the image to the sampled
// output. Nodes are never stored: backward needs only which were above zero.

#include <algorithm>
#include <vector>

#include "troupe/core/tensor.hpp"
#include "troupe/cpu/convolution/direct.hpp"
#include "troupe/cpu/convolution/winograd.hpp"

namespace troupe::cpu {

/// Unfolding or transforming a pixel takes about as long as 48 more terms would.
inline Index convolution_cost(const Convolution& conv, ConstView y) {
  return y.members * y.rows * conv.window.output(1).size() * (conv.weights.rows + 48) *
         divide_up(conv.weights.cols, simd::lanes);
}

/// Room for the nodes of a method's longest run. Its units are pixels, or stripes of them.
template <class Method>
View take_nodes(Scratch& scratch, const Method& method, Index cols) {
  return scratch.take(method.units_per_run() * method.first_pixel(1), cols,
                      round_up(cols, simd::lanes));
}

template <class Method>
Index scratch_bytes_for(const Method& method, Index cols) {
  return method.scratch_bytes() +
         Scratch::measure([&](Scratch& scratch) { take_nodes(scratch, method, cols); });
}

template <class Method>
PixelRun pixels_of(const Method& method, Index member, Index first, Index count) {
  const Index pixel = method.first_pixel(first);
  return {member, pixel, method.first_pixel(first + count) - pixel};
}

/// For the run that follows one. Its input is taken to lie a line further on than its output.
inline Lookahead after(PixelRun pixels, const Convolution& conv, ConstView x, ConstView y) {
  const Index area = conv.window.output(1).size();
  Lookahead ahead;
  if (stays_in_cache(x.size() + y.size())) return ahead;
  const auto add = [&](auto images, Index later) {
    const Index first = pixels.first + pixels.count + later;
    const Index each = images.cols / area;
    if (!images || first / area >= images.rows) return;
    ahead.add(images.row(pixels.member, first / area), first % area * each, pixels.count * each);
  };
  add(x, conv.window.output(1).width), add(y, 0), add(conv.active, 0);
  return ahead;
}

/// Has `Direct` or `Winograd` work out the nodes of each run of pixels, and mixes them. If they are
/// the output already, they go straight to `y` where that is possible.
template <class Method>
void convolve_by(const Method& method, Team& team, const Convolution& conv, const Mixing& mixing,
                 ConstView x, View y) {
  const Index area = conv.window.output(1).size();
  const Index cols = conv.weights.cols;
  const bool as_they_are = mixing.is_plain() && !conv.active && cols % simd::lanes == 0;
  const Index run = method.units_per_run();
  const Index each = method.units_per_sample();
  // Small images share a run.
  const Index span = 2 * each > run ? each : each * y.rows;
  const Work job{y.members * y.rows * each, convolution_cost(conv, y),
                 scratch_bytes_for(method, cols)};
  team.split(job, [&](Share share) {
    Scratch scratch(share.scratch);
    const View spare = take_nodes(scratch, method, cols);
    for (Index unit = share.begin; unit < share.end;) {
      const Index count = std::min({run, share.end - unit, span - unit % span});
      const Index member = unit / (y.rows * each);
      const Index first = unit % (y.rows * each);
      const PixelRun pixels = pixels_of(method, member, first, count);
      const bool in_place = as_they_are && pixels.first % area + pixels.count <= area;
      View nodes = spare.top(pixels.count);
      if (in_place) nodes.data = &y(member, pixels.first / area, pixels.first % area * cols);
      method(x, member, first, count, nodes, scratch, after(pixels, conv, x, y));
      if (!in_place) mixing.mix(conv, pixels, nodes, y);
      unit += count;
    }
  });
}

inline void convolve(Team& team, Precision precision, ConvolutionMemory& memory,
                     const Convolution& conv, const Mixing& mixing, ConstView x, View y) {
  if (Winograd::suits(conv.window, conv.weights, precision)) {
    return convolve_by(Winograd(team, precision, memory, conv), team, conv, mixing, x, y);
  }
  convolve_by(Direct(precision, conv), team, conv, mixing, x, y);
}

/// What `convolve` would work out from the weights on each call in float32, if anything.
inline std::vector<Tensor> pack_filters(const Window& window, ConstView weights) {
  if (!Winograd::suits(window, weights, Precision::float32)) return {};
  return {Tensor(weights.members, points * window.input.channels, weights.cols,
                 [&](View filters) { transform_filters(weights.joined(), filters.joined()); })};
}

}  // namespace troupe::cpu
