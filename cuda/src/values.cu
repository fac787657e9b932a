#include <algorithm>
#include <cmath>

#include "troupe/core/formulas.hpp"
#include "troupe/cuda/elementwise.cuh"
#include "values.hpp"
#include "warp.cuh"

namespace troupe::cuda {
namespace {

/// Writes each group's sum, times `scale`, to each of its places in `out`, which may be `nodes`.
struct SumGroups {
  ConstView nodes;
  Index width;
  float scale;
  View out;

  template <class Columns, class Values = typename Columns::Values>
  __device__ void at(Index m, Index r, Columns cols) const {
    const float* row = nodes.row(m, r);
    await_earlier_kernels();
    Values sum{};
#pragma unroll 4
    for (int j = 0; j < group; ++j) {
      const Values x = cols.load(row + j * width);
      sum = Values::of([&](int i) { return sum.lane[i] + x.lane[i]; });
    }
    sum = Values::of([&](int i) { return sum.lane[i] * scale; });
#pragma unroll 1
    for (Index node = 0; node < out.cols; node += width) cols.store(&out(m, r, node), sum);
  }

  void launch(cudaStream_t stream) const {
    for_each_pack(*this, out.middle_cols(0, width), aligned(nodes), stream);
  }

  int group = static_cast<int>(nodes.cols / width);
};

struct AddBias {
  ConstView bias;
  bool relu;
  View y;

  template <class Columns, class Values = typename Columns::Values>
  __device__ void at(Index m, Index r, Columns cols) const {
    await_earlier_kernels();
    const Values x = cols.load(y.row(m, r));
    const Values offset = cols.load(bias.row(m, 0));
    const auto finished = [&](int i) {
      const float sum = x.lane[i] + offset.lane[i];
      return relu ? Rectify{}(sum) : sum;
    };
    cols.store(y.row(m, r), Values::of(finished));
  }
};

/// A block takes a row. No kernel writes the data, so its first values are read while the last step
/// still runs.
__global__ void __launch_bounds__(elementwise_threads) gather_rows(Batch batch) {
  const Index r = blockIdx.x;
  const Index row = batch.order[*batch.first + r];
  const Index inputs = batch.x.cols;
  const Index weighed = inputs + batch.targets.cols;
  const Index cols = weighed + batch.weights.cols;
  for (Index first = threadIdx.x; first < cols; first += Index{4} * elementwise_threads) {
    const Four values = Four::of([&](Index i) {
      const Index c = first + i * elementwise_threads;
      if (c >= weighed) return c < cols ? batch.all_weights(0, row, c - weighed) : 0.0F;
      if (c >= inputs) return batch.all_targets(0, row, c - inputs);
      const SampleView& x = batch.inputs;
      return x.bytes ? static_cast<float>(x.bytes(0, row, c)) : x.floats(0, row, c);
    });
    await_earlier_kernels();
#pragma unroll
    for (Index i = 0; i < 4; ++i) {
      const Index c = first + i * elementwise_threads;
      if (c < inputs) {
        batch.x(0, r, c) = values.lane[i] * batch.scale;
      } else if (c < cols) {
        (c < weighed ? batch.targets(0, r, c - inputs) : batch.weights(0, r, c - weighed)) =
            values.lane[i];
      }
    }
  }
}

constexpr int clip_threads = clip_blocks;

template <class Body>
__device__ void for_each_gradient(ParameterRun run, const Body& body) {
  const Index step = Index{gridDim.x} * clip_threads * 4;
  for (Index i = (Index{blockIdx.x} * clip_threads + threadIdx.x) * 4; i < run.size; i += step) {
    body(Four::load(run.gradients + i), run.gradients + i);
  }
}

__global__ void __launch_bounds__(clip_threads) sum_squares(ParameterRun run, double* squares) {
  await_earlier_kernels();
  float sum = 0;
  for_each_gradient(run, [&](const Four& gradient, float* /*place*/) {
    for (const float value : gradient.lane) sum += value * value;
  });
  const double total = sum_of_block(sum);
  if (threadIdx.x == 0) squares[blockIdx.x] = total;
}

__global__ void __launch_bounds__(clip_threads)
    scale_down(ParameterRun run, float limit, const double* squares) {
  await_earlier_kernels();
  const double total = sum_of_block(threadIdx.x < gridDim.x ? squares[threadIdx.x] : 0);
  const auto scale = static_cast<float>(limit / sqrt(total));
  if (!(scale < 1)) return;
  for_each_gradient(run, [&](const Four& gradient, float* place) {
    Four::of([&](int i) { return gradient.lane[i] * scale; }).store(place);
  });
}

}  // namespace

void gather(const Batch& batch, cudaStream_t stream) {
  launch_early(gather_rows, static_cast<unsigned>(batch.x.rows), elementwise_threads, 0, stream,
               batch);
}

void sum_groups(ConstView nodes, float scale, View out, cudaStream_t stream) {
  SumGroups{nodes, out.cols, scale, out}.launch(stream);
}

void average_groups(View nodes, Index group, cudaStream_t stream) {
  SumGroups{nodes, nodes.cols / group, 1 / static_cast<float>(group), nodes}.launch(stream);
}

void add_bias(ConstView bias, bool relu, View y, cudaStream_t stream) {
  for_each_pack(AddBias{bias, relu, y}, y, aligned(bias), stream);
}

void clip(ParameterRun run, float limit, double* squares, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(
      std::clamp<Index>(divide_up(run.size, Index{clip_threads} * 4), 1, clip_blocks));
  launch_early(sum_squares, blocks, clip_threads, block_sum_bytes, stream, run, squares);
  launch_early(scale_down, blocks, clip_threads, block_sum_bytes, stream, run, limit, squares);
}

}  // namespace troupe::cuda
