#pragma once

// Kernels that visit each value once. Large ones are bound by memory, so a thread takes four
// values, and wherever the views allow it takes them in one access.

#include <algorithm>
#include <cstdint>

#include "troupe/core/view.hpp"
#include "troupe/cuda/launch.cuh"

namespace troupe::cuda {

template <int count>
struct alignas(count * sizeof(float)) Pack {
  float lane[count];

  __device__ static Pack load(const float* from) { return *reinterpret_cast<const Pack*>(from); }
  __device__ void store(float* to) const { *reinterpret_cast<Pack*>(to) = *this; }

  /// Of `value(lane)`.
  template <class Value>
  __device__ static Pack of(const Value& value) {
    Pack pack;
#pragma unroll
    for (int i = 0; i < count; ++i) pack.lane[i] = value(i);
    return pack;
  }
};

using Four = Pack<4>;

/// Whether every row starts on a `Four`.
inline bool aligned(ConstView view) {
  return reinterpret_cast<std::uintptr_t>(view.data) % sizeof(Four) == 0 && view.stride % 4 == 0 &&
         view.member_stride % 4 == 0;
}

/// A thread's columns, if they are neighbours.
struct Adjacent {
  using Values = Four;

  Index first;

  __device__ Adjacent(Index pack, Index /*packs*/, Index /*cols*/) : first(4 * pack) {}

  __device__ Index operator[](int i) const { return first + i; }
  __device__ Values load(const float* row) const { return Values::load(row + first); }
  __device__ void store(float* row, const Values& values) const {
    // The compiler may split an assignment into four stores, but not this.
    const auto [x, y, z, w] = values.lane;
    __stwb(reinterpret_cast<float4*>(row + first), float4{x, y, z, w});
  }
};

/// A thread's columns, spread evenly over a row of any width and alignment.
template <int count>
struct Apart {
  using Values = Pack<count>;

  Index first, gap, end;

  __device__ Index operator[](int i) const { return first + i * gap; }

  __device__ Values load(const float* row) const {
    return Values::of([&](int i) { return i == 0 || (*this)[i] < end ? row[(*this)[i]] : 0.0F; });
  }

  __device__ void store(float* row, const Values& values) const {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      if (i == 0 || (*this)[i] < end) row[(*this)[i]] = values.lane[i];
    }
  }
};

inline constexpr int elementwise_threads = 256;

template <class Columns, class Task>
__global__ void __launch_bounds__(elementwise_threads)
    each_pack(Task task, ConstView shape, Index packs) {
  const Index r = Index{blockIdx.x} * blockDim.y + threadIdx.y;
  const Index first = Index{blockIdx.y} * blockDim.x + threadIdx.x;
  if (r >= shape.rows) return;
    // The loops go round again only beyond the largest grid.
#pragma unroll 1
  for (Index m = blockIdx.z; m < shape.members; m += gridDim.z) {
#pragma unroll 1
    for (Index pack = first; pack < packs; pack += Index{gridDim.y} * blockDim.x) {
      task.at(m, r, Columns{pack, packs, shape.cols});
    }
  }
}

/// Calls `task.at(member, row, columns)` until all values of `shape` are covered. That must call
/// `await_earlier_kernels`. `others_aligned` tells whether the task's other views are.
template <class Task>
void for_each_pack(const Task& task, ConstView shape, bool others_aligned, cudaStream_t stream) {
  if (shape.size() == 0) return;
  // A thread for each value finishes a small task sooner.
  const bool small = shape.size() < 1 << 15;
  const bool adjacent = others_aligned && aligned(shape) && shape.cols % 4 == 0;
  const auto kernel = small      ? each_pack<Apart<1>, Task>
                      : adjacent ? each_pack<Adjacent, Task>
                                 : each_pack<Apart<4>, Task>;
  const Index packs = small ? shape.cols : divide_up(shape.cols, 4);
  const Index across = std::min<Index>(packs, elementwise_threads);
  const Index down = elementwise_threads / across;
  const auto capped = [](Index blocks) {
    return static_cast<unsigned>(std::min<Index>(blocks, 65535));
  };
  const dim3 grid(static_cast<unsigned>(divide_up(shape.rows, down)),
                  capped(divide_up(packs, across)), capped(shape.members));
  launch_early(kernel, grid, dim3(static_cast<unsigned>(across), static_cast<unsigned>(down)), 0,
               stream, task, shape, packs);
}

}  // namespace troupe::cuda
