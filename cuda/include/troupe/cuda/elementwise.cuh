#pragma once

// Kernels that visit each value once. They are bound by memory, so wherever the views allow it a
// thread takes four neighbours in one access.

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

/// Whether every row starts on a `Pack<4>`.
inline bool aligned(ConstView view) {
  return reinterpret_cast<std::uintptr_t>(view.data) % sizeof(Pack<4>) == 0 &&
         view.stride % 4 == 0 && view.member_stride % 4 == 0;
}

inline constexpr int elementwise_threads = 256;

template <int count, class Task>
__global__ void __launch_bounds__(elementwise_threads) each_pack(Task task, ConstView shape) {
  await_earlier_kernels();
  const Index r = Index{blockIdx.x} * blockDim.y + threadIdx.y;
  const Index first = (Index{blockIdx.y} * blockDim.x + threadIdx.x) * count;
  const Index step = Index{gridDim.y} * blockDim.x * count;
  if (r >= shape.rows) return;
    // The loops go round again only beyond the largest grid.
#pragma unroll 1
  for (Index m = blockIdx.z; m < shape.members; m += gridDim.z) {
#pragma unroll 1
    for (Index c = first; c < shape.cols; c += step) task.template at<Pack<count>>(m, r, c);
  }
}

/// Calls `task.at<Values>(member, row, column)` for each pack of values in `shape`.
/// `others_aligned` tells whether the task's other views are.
template <class Task>
void for_each_pack(const Task& task, ConstView shape, bool others_aligned, cudaStream_t stream) {
  if (shape.size() == 0) return;
  const bool wide = others_aligned && aligned(shape) && shape.cols % 4 == 0;
  const Index packs = wide ? shape.cols / 4 : shape.cols;
  const Index across = std::min<Index>(packs, elementwise_threads);
  const Index down = elementwise_threads / across;
  const auto capped = [](Index blocks) {
    return static_cast<unsigned>(std::min<Index>(blocks, 65535));
  };
  const dim3 grid(static_cast<unsigned>(divide_up(shape.rows, down)),
                  capped(divide_up(packs, across)), capped(shape.members));
  launch_early(wide ? each_pack<4, Task> : each_pack<1, Task>, grid,
               dim3(static_cast<unsigned>(across), static_cast<unsigned>(down)), 0, stream, task,
               shape);
}

}  // namespace troupe::cuda
