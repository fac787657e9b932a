#pragma once

// The threads that share a row. All of them call `sum` and `all` together, and get the same result.

#include "troupe/cuda/kwta/tile.cuh"

namespace troupe::cuda {

/// Neighbouring lanes of a warp. The warp's groups keep in step with each other.
template <int lanes>
struct LaneGroup {
  __device__ static int size() { return lanes; }
  __device__ static int rank() { return lane_index() % lanes; }

  __device__ static int sum(int value) {
#if __CUDA_ARCH__ >= 800
    if (size() == warp_size) return __reduce_add_sync(whole_warp, value);
#endif
#pragma unroll
    for (int flip = 1; flip < lanes; flip *= 2) value += __shfl_xor_sync(whole_warp, value, flip);
    return value;
  }

  /// Whether something that each group agrees on holds in all that keep in step.
  __device__ static bool all(bool holds) { return __all_sync(whole_warp, holds ? 1 : 0) != 0; }
};

using WarpGroup = LaneGroup<warp_size>;

/// A whole block, which needs the first `shared_ints` of its shared memory.
class BlockGroup {
 public:
  static constexpr int shared_ints = 2 * warp_size;

  __device__ static int size() { return static_cast<int>(blockDim.x); }
  __device__ static int rank() { return static_cast<int>(threadIdx.x); }

  __device__ int sum(int value) { return sum_of_warps(WarpGroup::sum(value), size() / warp_size); }

  __device__ static bool all(bool holds) { return holds; }

  /// The sum of the values of all threads before this one.
  __device__ int sum_before(int value) {
    int running = value;
#pragma unroll
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const int earlier = __shfl_up_sync(whole_warp, running, distance);
      if (lane_index() >= distance) running += earlier;
    }
    return sum_of_warps(running, warp_index()) + running - value;
  }

 private:
  /// Adds up what the last lane holds in each of the first `warps` warps.
  __device__ int sum_of_warps(int value, int warps) {
    // Calls alternate between two arrays, so that one barrier each is enough.
    half_ ^= warp_size;
    int* totals = shared_memory<int>() + half_;
    if (lane_index() == warp_size - 1) totals[warp_index()] = value;
    __syncthreads();
    return WarpGroup::sum(lane_index() < warps ? totals[lane_index()] : 0);
  }

  int half_ = 0;
};

}  // namespace troupe::cuda
