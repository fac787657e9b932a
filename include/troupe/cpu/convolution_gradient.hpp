#pragma once

#include <algorithm>

#include "troupe/cpu/convolution.hpp"

namespace troupe::cpu {

/// The gradients of a convolution's weights, bias and input, from one pass over its pixels.
///
/// The gradient of the weights sums over the whole batch. So that threads can share that sum and
/// not change it, the batch is cut into a fixed number of slabs, whose sums are added in order.
class ConvolutionGradient {
 public:
  /// `memory` grows to hold the slabs' sums.
  ConvolutionGradient(const Convolution& conv, Index samples, Buffer& memory)
      : conv_(conv),
        // Nodes that are off or left out have no gradient, and a turned product skips them.
        turned_(!takes_tall_tiles(conv.weights.rows)),
        slabs_(std::min(samples, divide_up(16, conv.weights.members + conv.members_elsewhere))) {
    const auto [terms, nodes] = std::pair(conv.weights.rows, conv.weights.cols);
    Index used = 0;
    const auto take = [&](Index members, Index rows, Index cols) {
      used += members * rows * padded(cols);
      return View{nullptr, members, rows, cols, rows * padded(cols), padded(cols)};
    };
    const Index count = conv.weights.members * slabs_;
    sums_ = turned_ ? take(count, nodes, terms) : take(count, terms, nodes);
    bias_sums_ = take(count, 1, nodes);
    transposed_ = take(conv.weights.members, nodes, terms);
    memory.reserve(used * Index{sizeof(float)});
    sums_.data = memory.as<float>();
    bias_sums_.data = sums_.row(count, 0);
    transposed_.data = bias_sums_.row(count, 0);
  }

  void sum_slabs(Team& team, Precision precision, const Mixing& mixing, ConstView x, ConstView dy,
                 View dx) const {
    const ConstView weights = conv_.weights;
    for (Index m = 0; dx && m < weights.members; ++m) {
      transpose(weights.row(m, 0), weights.stride, weights.rows, weights.cols,
                transposed_.row(m, 0), transposed_.stride);
    }
    const auto run = [&](PixelRun pixels, Index slab, bool first, std::byte* scratch) {
      const Unfolded work(scratch, weights, pixels.count, precision);
      mixing.spread(conv_, pixels, dy, work.nodes);
      add_run(work, pixels, slab, first, x, dx);
    };
    const Index area = conv_.window.output(1).size();
    const Work job{sums_.members, 2 * convolution_cost(conv_, dy),
                   Unfolded::bytes(weights, precision)};
    team.split(job, [&](Share share) {
      for (Index slab = share.begin; slab < share.end; ++slab) {
        const Index first = dy.rows * (slab % slabs_) / slabs_ * area;
        const Index end = dy.rows * (slab % slabs_ + 1) / slabs_ * area;
        for (Index pixel = first; pixel < end; pixel += Unfolded::most_pixels) {
          const Index count = std::min(Unfolded::most_pixels, end - pixel);
          run({slab / slabs_, pixel, count}, slab, pixel == first, share.scratch);
        }
      }
    });
  }

  void write(Team& team, View weight_gradient, View bias_gradient) const {
    add_slabs(team, sums_);
    add_slabs(team, bias_sums_);
    for (Index m = 0; m < weight_gradient.members; ++m) {
      const Factor sum = Factor::of(sums_, m * slabs_);
      const Factor upright = turned_ ? sum.transposed() : sum;
      for (Index r = 0; r < weight_gradient.rows; ++r) {
        for (Index c = 0; c < weight_gradient.cols; ++c)
          weight_gradient(m, r, c) = *upright.from(r, c).data;
      }
      std::copy_n(bias_sums_.row(m * slabs_, 0), bias_gradient.cols, bias_gradient.row(m, 0));
    }
  }

 private:
  /// Given the gradient of the nodes.
  void add_run(const Unfolded& work, PixelRun pixels, Index slab, bool first, ConstView x,
               View dx) const {
    const Factor nodes = Factor::of(work.nodes);
    const Factor patches = Factor::of(work.patches);
    simd::for_each_vector(work.nodes.cols, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      simd::Floats sum = first ? simd::Floats{} : simd::load(&bias_sums_(slab, 0, c));
      for (Index i = 0; i < pixels.count; ++i) sum += simd::load(&work.nodes(0, i, c), count);
      simd::store(&bias_sums_(slab, 0, c), sum);
    });

    unfold(conv_.window, x, pixels, work.patches);
    Product product{patches.transposed(), nodes, work.patches.cols, pixels.count, work.nodes.cols};
    if (turned_) product = product.transposed();
    product.start = first ? nullptr : sums_.row(slab, 0);
    product.start_stride = sums_.stride;
    work.multiply(product, sums_.member(slab));

    if (!dx) return;
    work.multiply({nodes, Factor::of(transposed_, pixels.member), pixels.count, work.nodes.cols,
                   work.patches.cols},
                  work.patches);
    fold_back(conv_.window, work.patches, pixels, dx);
  }

  /// Leaves each member's total in its first slab.
  void add_slabs(Team& team, View sums) const {
    const View totals{sums.data, sums.members / slabs_,       sums.rows,
                      sums.cols, sums.member_stride * slabs_, sums.stride};
    team.for_each_row(totals, 2 * slabs_, [&](Index m, Index r) {
      for (Index c = 0; c < sums.cols; c += simd::lanes) {
        simd::Floats total{};
        for (Index slab = 0; slab < slabs_; ++slab)
          total += simd::load(&sums(m * slabs_ + slab, r, c));
        simd::store(&totals(m, r, c), total);
      }
    });
  }

  Convolution conv_;
  bool turned_;
  Index slabs_;
  View sums_;
  View bias_sums_;
  View transposed_;
};

inline void convolve_gradient(Team& team, Precision precision, Buffer& memory,
                              const Convolution& conv, const Mixing& mixing, ConstView x,
                              ConstView dy, View weight_gradient, View bias_gradient, View dx) {
  const ConvolutionGradient gradient(conv, x.rows, memory);
  gradient.sum_slabs(team, precision, mixing, x, dy, dx);
  gradient.write(team, weight_gradient, bias_gradient);
}

}  // namespace troupe::cpu
