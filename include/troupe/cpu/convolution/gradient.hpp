#pragma once

// The gradients of a convolution's weights, bias and input, from one pass over its pixels.
//
// The gradient of the weights sums over the whole batch. So that threads can share that sum and not
// change it, the batch is cut into a fixed number of slabs, whose sums are added in order.

#include <algorithm>

#include "troupe/cpu/convolution/forward.hpp"

namespace troupe::cpu {

/// Adds the rows of `nodes` to `sums`.
inline void add_rows(ConstView nodes, float* sums) {
  simd::for_each_vector(nodes.cols, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
    // Four sums, so that none waits for its last addition.
    simd::Floats sum[4]{};
    for (Index r = 0; r < nodes.rows; r += 4) {
      simd::unrolled<4>([&](int i) TROUPE_INLINE_LAMBDA {
        if (r + i < nodes.rows) sum[i] += simd::load(&nodes(0, r + i, c), count);
      });
    }
    simd::store(sums + c, simd::load(sums + c) + ((sum[0] + sum[1]) + (sum[2] + sum[3])));
  });
}

/// Leaves each member's total in the first of its slabs.
inline void add_slabs(Team& team, View sums, Index slabs) {
  const View totals{sums.data, sums.members / slabs,       sums.rows,
                    sums.cols, sums.member_stride * slabs, sums.stride};
  team.for_each_row(totals, 2 * slabs, [&](Index m, Index r) {
    for (Index c = 0; c < sums.cols; c += simd::lanes) {
      simd::Floats total{};
      for (Index slab = 0; slab < slabs; ++slab) total += simd::load(&sums(m * slabs + slab, r, c));
      simd::store(&totals(m, r, c), total);
    }
  });
}

/// By `DirectGradient` or `WinogradGradient`.
template <class Method>
void convolve_gradient_by(const Method& method, Team& team, ConvolutionMemory& memory,
                          const Convolution& conv, const Mixing& mixing, ConstView x, ConstView dy,
                          View weight_gradient, View bias_gradient, View dx) {
  const Index members = conv.weights.members;
  const Index cols = conv.weights.cols;
  const Index slabs = std::min(x.rows, divide_up(16, members + conv.members_elsewhere));
  const View sums = matrices_in(memory.sums, members * slabs, method.sum_rows(), method.sum_cols());
  const View bias_sums = matrices_in(memory.bias_sums, members * slabs, 1, cols);
  const Work job{sums.members, 2 * convolution_cost(conv, dy), scratch_bytes_for(method, cols)};
  team.split(job, [&](Share share) {
    Scratch scratch(share.scratch);
    const View spare = take_nodes(scratch, method, cols);
    for (Index slab = share.begin; slab < share.end; ++slab) {
      const Index first = dy.rows * (slab % slabs) / slabs * method.units_per_sample();
      const Index end = dy.rows * (slab % slabs + 1) / slabs * method.units_per_sample();
      std::fill_n(bias_sums.row(slab, 0), bias_sums.stride, 0.0F);
      for (Index unit = first; unit < end; unit += method.units_per_run()) {
        const Index count = std::min(method.units_per_run(), end - unit);
        const PixelRun pixels = pixels_of(method, slab / slabs, unit, count);
        const View nodes = spare.top(pixels.count);
        mixing.spread(conv, pixels, dy, nodes);
        add_rows(nodes, bias_sums.row(slab, 0));
        method(x, pixels.member, unit, count, nodes, sums.member(slab), unit == first, dx, scratch,
               after(pixels, conv, x, dy));
      }
    }
  });
  add_slabs(team, sums, slabs);
  add_slabs(team, bias_sums, slabs);
  for (Index m = 0; m < members; ++m) {
    method.write(sums.member(m * slabs), weight_gradient.member(m));
    std::copy_n(bias_sums.row(m * slabs, 0), cols, bias_gradient.row(m, 0));
  }
}

inline void convolve_gradient(Team& team, Precision precision, ConvolutionMemory& memory,
                              const Convolution& conv, const Mixing& mixing, ConstView x,
                              ConstView dy, View weight_gradient, View bias_gradient, View dx) {
  const auto by = [&](const auto& method) {
    convolve_gradient_by(method, team, memory, conv, mixing, x, dy, weight_gradient, bias_gradient,
                         dx);
  };
  // In float32, skipping the nodes that have no gradient gains more than the transforms do.
  if (precision != Precision::float32 && Winograd::suits(conv.window, conv.weights, precision)) {
    return by(WinogradGradient(team, precision, memory, conv, dx.data != nullptr));
  }
  by(DirectGradient(precision, memory, conv, dx.data != nullptr));
}

}  // namespace troupe::cpu
