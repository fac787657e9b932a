// Convolution as batched products, over as many images at a time as `unfold_bytes` has room for.

#include <algorithm>
#include <initializer_list>

#include "parts.hpp"
#include "troupe/cuda/transforms.cuh"
#include "unfolding.hpp"

namespace troupe {
namespace {

using cuda::narrow;
using cuda::Planes;
using cuda::Tiles;
using cuda::Turned;
using cuda::Winograd;

/// With few channels or pixels, the transforms cost more than they save. They magnify rounding,
/// so the products between them do without TF32 or bfloat16.
bool suits_winograd(const Window& window, Precision precision) {
  const ImageShape output = window.output(1);
  return precision == Precision::float32 && window.size == 3 && window.stride == 1 &&
         window.input.channels >= 8 && std::min(output.height, output.width) >= 3;
}

/// Matrices without gaps.
View packed(Index count, Index rows, Index cols, float* data = nullptr) {
  return {data, count, rows, cols, rows * cols, cols};
}

/// Gives each its own part of the scratch memory.
void place(cuda::Scratch& scratch, std::initializer_list<View*> views) {
  const auto room = [](const View* view) { return round_up(view->size(), 64); };
  Index floats = 0;
  for (const View* view : views) floats += room(view);
  float* next = scratch.reserve(floats).data();
  for (View* view : views) view->data = next, next += room(view);
}

/// How a batch is cut up, and the planes that serve each piece in turn.
struct Layout {
  Tiles tiles;
  Index samples;
  Precision precision;
  Planes weights, inputs, nodes;
  /// The weights' gradient sums over all tiles, into matrices too small to fill a GPU. So each
  /// plane is multiplied as this many slabs of rows, whose products are then added.
  Index slabs = 1;

  Layout(const Convolution& conv, Index group, ConstView y, Index bytes, Precision chosen)
      : samples(y.rows), precision(chosen) {
    const bool winograd = suits_winograd(conv.window, precision);
    const Index side = winograd ? Winograd::side : 1;
    const int planes = winograd ? Winograd::points * Winograd::points : 1;
    const Index depth = winograd ? conv.window.input.channels : conv.window.values();
    const Index width = conv.weights.cols;
    const Index matrices = y.members * planes;
    const ImageShape output = conv.window.output(width / group);
    const Index down = divide_up(output.height, side);
    const Index across = divide_up(output.width, side);

    const Index image_bytes = matrices * down * across * (depth + width) * Index{sizeof(float)};
    const Index pieces = divide_up(samples, std::max<Index>(bytes / image_bytes, 1));
    const Index images = divide_up(samples, pieces);
    const Index rows = images * down * across;
    const Index blocks = matrices * divide_up(depth, block_side) * divide_up(width, block_side);
    slabs = std::max<Index>(std::min(wanted_blocks / blocks, rows / least_slab), 1);

    // Kernels count the values of a plane in 32 bits.
    const Index plane = round_up(rows, slabs) * std::max(depth, width);
    expect_size("Cuda", "the number of values in an unfolded image", plane);
    tiles = {winograd,
             narrow(output.height),
             narrow(output.width),
             narrow(output.channels),
             narrow(down),
             narrow(across),
             0,
             narrow(images)};
    weights = {packed(matrices, depth, width), planes};
    inputs = {packed(matrices, round_up(rows, slabs), depth), planes};
    nodes = {packed(matrices, round_up(rows, slabs), width), planes};
  }

  /// Calls `body(tiles)`.
  template <class Body>
  void for_each_piece(const Body& body) const {
    for (Tiles piece = tiles; piece.first_sample < samples; piece.first_sample += tiles.samples) {
      piece.samples = std::min(tiles.samples, static_cast<int>(samples - piece.first_sample));
      body(piece);
    }
  }

  cuda::Product product(Turned turned, ConstView a, ConstView b, View out) const {
    return {.turned = turned, .a = a, .b = b, .out = out, .precision = precision};
  }

  View in_slabs(const Planes& planes) const {
    const View all = planes.all;
    return packed(all.members * slabs, all.rows / slabs, all.cols, all.data);
  }

 private:
  /// About what a block of cuBLAS computes, and how many keep a large GPU busy.
  static constexpr Index block_side = 64;
  static constexpr Index wanted_blocks = 1152;
  static constexpr Index least_slab = 128;
};

/// `rows` packed matrices for each of `members`, each as one row.
View flattened(View matrices, Index members, Index rows) {
  return packed(members, rows, matrices.rows * matrices.cols, matrices.data);
}

}  // namespace

void Cuda::multiply_windows(const Convolution& conv, Index group, ConstView x, View y,
                            const NodeKernel& mix) {
  if (y.size() == 0) return;
  Layout work(conv, group, y, parts().options.unfold_bytes, parts().precision);
  const cuda::Format format = parts().blas.format_for(work.precision);
  place(parts().scratch, {&work.weights.all, &work.inputs.all, &work.nodes.all});
  cudaStream_t on = stream();
  cuda::unfold_weights(work.tiles.winograd, conv.weights, work.weights, on);
  work.for_each_piece([&](const Tiles& tiles) {
    cuda::unfold(conv.window, tiles, x, format, work.inputs, on);
    parts().blas.multiply(
        work.product(Turned::neither, work.inputs.all, work.weights.all, work.nodes.all),
        {.delicate = tiles.winograd, .a_ready = true});
    mix({tiles, work.nodes, conv.bias, conv.relu, conv.active}, on);
  });
}

void Cuda::multiply_windows_back(const Convolution& conv, Index group, ConstView x, ConstView dy,
                                 View weight_gradient, View bias_gradient, View dx,
                                 const NodeKernel& spread) {
  Layout work(conv, group, dy, parts().options.unfold_bytes, parts().precision);
  const cuda::Format format = parts().blas.format_for(work.precision);
  const bool winograd = work.tiles.winograd;
  const Index matrices = work.weights.all.members;
  Planes sums = work.weights;
  Planes input_gradient = dx ? work.inputs : Planes{};
  View products = packed(matrices * work.slabs, sums.all.rows, sums.all.cols);
  View bias_sums = packed(dy.members, work.slabs, sums.all.cols);
  place(parts().scratch, {&work.weights.all, &work.inputs.all, &work.nodes.all, &sums.all,
                          &input_gradient.all, &products, &bias_sums});
  cudaStream_t on = stream();
  if (dx) cuda::unfold_weights(winograd, conv.weights, work.weights, on);
  work.for_each_piece([&](const Tiles& tiles) {
    const bool adds = tiles.first_sample > 0;
    const auto to_weights = [&](cudaStream_t aside, cuda::Blas& blas) {
      cuda::unfold(conv.window, tiles, x, format, work.inputs, aside);
      blas.multiply(
          work.product(Turned::a, work.in_slabs(work.inputs), work.in_slabs(work.nodes), products),
          {.delicate = winograd, .a_ready = true});
      cuda::sum_rows(flattened(products, matrices, work.slabs), flattened(sums.all, matrices, 1),
                     adds, aside);
      if (tiles.first_sample + tiles.samples < dy.rows) return;
      cuda::fold_weights(winograd, sums, weight_gradient, aside);
    };
    const auto to_input_and_bias = [&] {
      if (dx) {
        parts().blas.multiply(
            work.product(Turned::b, work.nodes.all, work.weights.all, input_gradient.all),
            {.delicate = winograd, .a_ready = false});
        cuda::fold_back(conv.window, tiles, input_gradient, dx, on);
      }
      cuda::sum_rows(work.nodes.plane(winograd ? Winograd::sum_plane : 0), bias_sums, false, on);
      cuda::sum_rows(bias_sums, bias_gradient, adds, on);
    };
    spread({tiles, work.nodes, conv.bias, conv.relu, conv.active}, on);
    // One's product then overlaps the other's transform, which waits for memory.
    parts().branch.beside(on, to_weights, to_input_and_bias);
  });
}

}  // namespace troupe
