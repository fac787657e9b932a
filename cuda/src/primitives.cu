// Formulas that are data, look-ups, and the standardising of rows.

#include <algorithm>

#include "interpreter.cuh"
#include "parts.hpp"
#include "troupe/cuda/elementwise.cuh"
#include "warp.cuh"

namespace troupe {
namespace cuda {
namespace {

struct Interpreted {
  Program program;
  ConstView inputs[Program::most_inputs];
  View out;
};

__global__ void __launch_bounds__(elementwise_threads)
    interpret_values(const __grid_constant__ Interpreted task) {
  await_earlier_kernels();
  const View out = task.out;
  const Index step = Index{gridDim.x} * elementwise_threads;
#pragma unroll 1
  for (Index i = Index{blockIdx.x} * elementwise_threads + threadIdx.x; i < out.size(); i += step) {
    const Index c = i % out.cols;
    const Index m = i / out.cols % out.members;
    const Index r = i / out.cols / out.members;
    out(m, r, c) = interpret(task.program, [&](int number) {
      const ConstView& input = task.inputs[number];
      return input(m, r, input.cols == 1 ? 0 : c);
    });
  }
}

struct PickColumns {
  ConstView x, columns;
  View y;

  template <class Columns, class Values = typename Columns::Values>
  __device__ void at(Index m, Index r, Columns cols) const {
    await_earlier_kernels();
    const Values from = cols.load(columns.row(m, 0));
    const auto picked = [&](int i) { return x(m, r, static_cast<Index>(from.lane[i])); };
    cols.store(y.row(m, r), Values::of(picked));
  }
};

constexpr int scale_threads = 256;

/// Gives the values of a row a mean of 0 and a deviation of 1. A whole block works it out.
struct RowScale {
  const float* row;
  Index width;
  float mean;
  float scale;

  __device__ RowScale(const float* values, Index count, float epsilon) : row(values), width(count) {
    mean = mean_of([&](Index c) { return row[c]; });
    scale =
        1 / sqrtf(mean_of([&](Index c) { return (row[c] - mean) * (row[c] - mean); }) + epsilon);
  }

  __device__ float operator()(Index c) const { return (row[c] - mean) * scale; }

  /// Sums are doubles, which makes a blank image exactly zero.
  template <class Value>
  __device__ float mean_of(const Value& value) const {
    double sum = 0;
    for (Index c = threadIdx.x; c < width; c += scale_threads) sum += value(c);
    sum = sum_of_block(sum);
    __syncthreads();
    return static_cast<float>(sum / static_cast<double>(width));
  }
};

__global__ void __launch_bounds__(scale_threads) standardise(ConstView x, float epsilon, View y) {
  const Index m = blockIdx.x / y.rows;
  const Index r = blockIdx.x % y.rows;
  await_earlier_kernels();
  const RowScale scaled(x.row(m, r), x.cols, epsilon);
  for (Index c = threadIdx.x; c < x.cols; c += scale_threads) y(m, r, c) = scaled(c);
}

__global__ void __launch_bounds__(scale_threads)
    standardise_back(ConstView x, float epsilon, ConstView dy, View dx) {
  const Index m = blockIdx.x / dx.rows;
  const Index r = blockIdx.x % dx.rows;
  await_earlier_kernels();
  const RowScale scaled(x.row(m, r), x.cols, epsilon);
  const float* d = dy.row(m, r);
  const float shift = scaled.mean_of([&](Index c) { return d[c]; });
  const float stretch = scaled.mean_of([&](Index c) { return d[c] * scaled(c); });
  for (Index c = threadIdx.x; c < x.cols; c += scale_threads) {
    dx(m, r, c) = (d[c] - shift - scaled(c) * stretch) * scaled.scale;
  }
}

}  // namespace
}  // namespace cuda

void Cuda::interpret(const Program& program, std::span<const ConstView> inputs, View out) {
  if (out.size() == 0) return;
  cuda::Interpreted task{program, {}, out};
  std::copy(inputs.begin(), inputs.end(), task.inputs);
  const Index blocks = std::min<Index>(divide_up(out.size(), cuda::elementwise_threads), 1 << 20);
  cuda::launch_early(cuda::interpret_values, static_cast<unsigned>(blocks),
                     cuda::elementwise_threads, 0, stream_for(inputs, out), task);
}

void Cuda::look_up(ConstView x, ConstView columns, View y) {
  cuda::for_each_pack(cuda::PickColumns{x, columns, y}, y, cuda::aligned(columns), stream());
}

void Cuda::standardise_rows(ConstView x, float epsilon, View y) {
  if (y.size() == 0) return;
  cuda::launch_early(cuda::standardise, static_cast<unsigned>(y.members * y.rows),
                     cuda::scale_threads, cuda::block_sum_bytes, stream_for({&x, 1}, y), x, epsilon,
                     y);
}

void Cuda::standardise_rows_gradient(ConstView x, float epsilon, ConstView dy, View dx) {
  if (dx.size() == 0) return;
  cuda::launch_early(cuda::standardise_back, static_cast<unsigned>(dx.members * dx.rows),
                     cuda::scale_threads, cuda::block_sum_bytes, stream_for({{x, dy}}, dx), x,
                     epsilon, dy, dx);
}

}  // namespace troupe
