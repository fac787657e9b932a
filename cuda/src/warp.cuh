#pragma once

// Reductions in a fixed order, so that a run can be repeated to the bit.

#include "troupe/cuda/launch.cuh"

namespace troupe::cuda {

/// Combines the values of each `lanes` neighbours, a power of two. The whole warp must call it.
template <class T, class Combine>
__device__ T across_lanes(T value, const Combine& combine, int lanes = warp_size) {
  for (int flip = 1; flip < lanes; flip *= 2) {
    value = combine(value, __shfl_xor_sync(whole_warp, value, flip));
  }
  return value;
}

template <class T>
__device__ T sum_of_lanes(T value, int lanes = warp_size) {
  const auto add = [](T a, T b) { return a + b; };
  return across_lanes(value, add, lanes);
}

inline constexpr std::size_t block_sum_bytes = warp_size * sizeof(double);

/// Needs `block_sum_bytes` of shared memory, and a barrier before it is called again.
__device__ inline double sum_of_block(double value) {
  auto* sums = shared_memory<double>();
  const unsigned lane = threadIdx.x % warp_size;
  value = sum_of_lanes(value);
  if (lane == 0) sums[threadIdx.x / warp_size] = value;
  __syncthreads();
  return sum_of_lanes(lane < blockDim.x / warp_size ? sums[lane] : 0);
}

}  // namespace troupe::cuda
