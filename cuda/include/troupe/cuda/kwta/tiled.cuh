#pragma once

// kWTA on rows that fit on the chip, so that each value is read once and written once.

#include "troupe/cuda/kwta/select.cuh"
#include "troupe/cuda/kwta/tile.cuh"

namespace troupe::cuda {

/// Where a cell of a tile waits in shared memory. Each lane selects among consecutive cells, and a
/// gap after them puts the lanes on different banks.
template <int span>
__host__ __device__ constexpr int staged_at(int cell) {
  return cell + cell / Tile<span>::cells_per_lane;
}

template <int span>
inline constexpr int staged_floats = staged_at<span>(warp_size* Tile<span>::cells_per_lane);

template <int span>
constexpr std::size_t tiled_shared_bytes(Index warps) {
  return BlockGroup::shared_ints * sizeof(int) + warps * staged_floats<span> * sizeof(float);
}

/// Each warp takes a tile, and each `Group` a row: one lane, several, or the whole block.
template <int span, class Group, int most_threads>
__global__ void __launch_bounds__(most_threads)
    kwta_tiled(ConstView x, View y, MaskView mask, int k) {
  constexpr int cells = Tile<span>::cells_per_lane;
  const Tile<span> tile(x);
  float* staged =
      shared_memory<float>() + BlockGroup::shared_ints + warp_index() * staged_floats<span>;
  const auto visited = [first = staged + staged_at<span>(lane_index())](int i) -> float& {
    return first[staged_at<span>(i * warp_size)];
  };

  float values[cells];
  tile.load(x, values);
#pragma unroll
  for (int i = 0; i < cells; ++i) visited(i) = values[i];
  __syncwarp();

  float* own = staged + staged_at<span>(lane_index() * cells);
  const auto width = static_cast<int>(x.cols);
  unsigned winners = 0;
  if constexpr (span < warp_size) {
    winners = select_by_counting<span>(own, width, k);
  } else {
    winners = select_by_bits<Group>(own, width, k);
  }

#pragma unroll
  for (int i = 0; i < cells; ++i) {
    if ((winners & 1U << i) == 0) own[i] = 0;
  }
  __syncwarp();
  tile.store(y, visited);
  if (!mask) return;
  tile.store(mask, [&](int i) {
    const int owner = i * (warp_size / cells) + lane_index() / cells;
    return (__shfl_sync(whole_warp, winners, owner) >> lane_index() % cells & 1) != 0;
  });
}

template <int span>
__global__ void kwta_gradient_tiled(ConstMaskView mask, ConstView dy, View dx) {
  const Tile<span> tile(dy);
  unsigned won[Tile<span>::cells_per_lane];
  float values[Tile<span>::cells_per_lane];
  tile.load(mask, won);
  tile.load(dy, values);
  tile.store(dx, [&](int i) { return won[i] != 0 ? values[i] : 0.F; });
}

}  // namespace troupe::cuda
