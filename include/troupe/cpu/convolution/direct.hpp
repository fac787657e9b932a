#pragma once

// Any convolution and its gradient, as dense products over a few unfolded pixels.

#include <algorithm>

#include "troupe/cpu/convolution/lookahead.hpp"
#include "troupe/cpu/convolution/memory.hpp"
#include "troupe/cpu/convolution/patches.hpp"
#include "troupe/cpu/product/multiply.hpp"

namespace troupe::cpu {

/// What the two directions share.
class DirectBase {
 public:
  Index units_per_sample() const { return conv_.window.output(1).size(); }
  /// Enough to repay reading the weights, and few enough to stay in the second-level cache.
  static Index units_per_run() { return 128; }
  static Index first_pixel(Index pixel) { return pixel; }

  Index scratch_bytes() const {
    return Scratch::measure([&](Scratch& scratch) { return Room(*this, scratch); });
  }

 protected:
  DirectBase(const Convolution& conv, Precision precision) : conv_(conv), precision_(precision) {}

  struct Room {
    View patches;
    Precision precision;
    float* products;

    Room(const DirectBase& of, Scratch& scratch) : precision(of.precision_) {
      const ConstView weights = of.conv_.weights;
      // Unfolding writes a vector that starts at a row's last value.
      patches = scratch.take(units_per_run(), weights.rows, padded(weights.rows + simd::lanes - 1));
      const Index rows = std::max({units_per_run(), weights.rows, weights.cols});
      products = scratch.take(Multiplier::scratch_bytes(rows, precision) / Index{sizeof(float)});
    }

    void multiply(const Product& product, View out) const {
      Multiplier{reinterpret_cast<std::byte*>(products), precision}(product,
                                                                    Store{out.data, out.stride});
    }
  };

  void unfold_run(ConstView x, PixelRun pixels, View patches, Lookahead& ahead) const {
    constexpr Index part = 32;
    for (Index done = 0; done < pixels.count; done += part) {
      ahead.step(Lookahead::steps * part / units_per_run());
      const PixelRun some{pixels.member, pixels.first + done, std::min(part, pixels.count - done)};
      unfold(conv_.window, x, some, patches.middle_rows(done, some.count));
    }
  }

  Convolution conv_;
  Precision precision_;
};

/// Works out a convolution's nodes.
class Direct : public DirectBase {
 public:
  Direct(Precision precision, const Convolution& conv) : DirectBase(conv, precision) {}

  void operator()(ConstView x, Index member, Index first, Index count, View nodes, Scratch scratch,
                  Lookahead ahead) const {
    const Room room(*this, scratch);
    unfold_run(x, {member, first, count}, room.patches, ahead);
    room.multiply(
        {Factor::of(room.patches), Factor::of(conv_.weights, member), count, conv_.weights.rows,
         conv_.weights.cols, conv_.bias.row(member, 0), 0, conv_.relu},
        nodes);
  }
};

/// Sums the gradient of the weights or of their transpose, and adds to that of the input.
class DirectGradient : public DirectBase {
 public:
  DirectGradient(Precision precision, ConvolutionMemory& memory, const Convolution& conv,
                 bool to_input)
      : DirectBase(conv, precision),
        // Nodes that are off or left out have no gradient, and a turned product skips them.
        turned_(!takes_tall_tiles(conv.weights.rows)) {
    const ConstView weights = conv.weights;
    if (!to_input) return;
    transposed_ = matrices_in(memory.filters, weights.members, weights.cols, weights.rows);
    for (Index m = 0; m < weights.members; ++m) {
      transpose(weights.row(m, 0), weights.stride, weights.rows, weights.cols,
                transposed_.row(m, 0), transposed_.stride);
    }
  }

  Index sum_rows() const { return turned_ ? conv_.weights.cols : conv_.weights.rows; }
  Index sum_cols() const { return turned_ ? conv_.weights.rows : conv_.weights.cols; }

  /// Given the gradient of the `nodes` of `count` pixels. `fresh` sums start from zero.
  void operator()(ConstView x, Index member, Index first, Index count, ConstView nodes, View sums,
                  bool fresh, View dx, Scratch scratch, Lookahead ahead) const {
    const Room room(*this, scratch);
    const View patches = room.patches;
    unfold_run(x, {member, first, count}, patches, ahead);
    Product product{Factor::of(patches).transposed(), Factor::of(nodes), patches.cols, count,
                    nodes.cols};
    if (turned_) product = product.transposed();
    product.start = fresh ? nullptr : sums.data;
    product.start_stride = sums.stride;
    room.multiply(product, sums);

    if (!dx) return;
    room.multiply(
        {Factor::of(nodes), Factor::of(transposed_, member), count, nodes.cols, patches.cols},
        patches);
    fold_back(conv_.window, patches, {member, first, count}, dx);
  }

  void write(ConstView sums, View weights) const {
    const Factor upright = turned_ ? Factor::of(sums).transposed() : Factor::of(sums);
    for (Index r = 0; r < weights.rows; ++r) {
      for (Index c = 0; c < weights.cols; ++c) weights(0, r, c) = *upright.from(r, c).data;
    }
  }

 private:
  bool turned_;
  View transposed_;
};

}  // namespace troupe::cpu
