#pragma once

#include "troupe/core/view.hpp"
#include "troupe/cuda/launch.cuh"

namespace troupe::cuda {

/// The widest tile: 32 values for each lane of a warp.
inline constexpr int widest_span = warp_size * warp_size;

/// The part of a view that one warp works on: a few rows of one member, each padded to `span`
/// columns, or `widest_span` columns of a longer row. Its cells are numbered row by row, and the
/// warp visits 32 consecutive ones at a time, so accesses coalesce at any width and alignment.
template <int span>
class Tile {
 public:
  static constexpr int cells_per_lane = span < warp_size ? span : warp_size;
  static constexpr int lanes_per_row = span / cells_per_lane;
  static constexpr int rows = warp_size / lanes_per_row;

  static Index count(ConstView view) {
    return view.members * divide_up(view.rows, rows) * divide_up(view.cols, span);
  }

  /// The calling warp's tile. Warps after the last tile get an empty one.
  __device__ explicit Tile(ConstView view) {
    const unsigned index = blockIdx.x * (blockDim.x / warp_size) + threadIdx.x / warp_size;
    const auto across = static_cast<unsigned>(span < widest_span ? 1 : divide_up(view.cols, span));
    const auto down = static_cast<unsigned>(divide_up(view.rows, rows));
    member_ = index / across / down;
    row_ = static_cast<int>(index / across % down) * rows + lane_index() / span;
    col_ = static_cast<int>(index % across) * span + lane_index() % span;
  }

  /// Fills `cells` with this lane's cells of `view`, and with 0 where they are padding.
  template <class T, class Cell>
  __device__ void load(BasicView<const T> view, Cell (&cells)[cells_per_lane]) const {
    visit(view, [&](int i, const T* address, bool inside) { cells[i] = inside ? *address : T{}; });
  }

  /// Stores `value(i)` at each step `i`. All lanes call it, also for padding.
  template <class T, class Value>
  __device__ void store(BasicView<T> view, Value value) const {
    visit(view, [&](int i, T* address, bool inside) {
      const T stored = value(i);
      if (inside) *address = stored;
    });
  }

 private:
  template <class T, class Visit>
  __device__ void visit(BasicView<T> view, Visit visit_cell) const {
    // Worked out for each view anew, or the compiler keeps 32 conditions alive between visits.
    const int rows_left = member_ < view.members ? static_cast<int>(view.rows) - row_ : 0;
    const int cols_left = static_cast<int>(view.cols) - col_;
    T* row = view.row(member_, row_) + col_;
#pragma unroll
    for (int i = 0; i < cells_per_lane; ++i) {
      const int down = i * warp_size / span;
      const int across = i * warp_size % span;
      if (across == 0 && i > 0) row += divide_up(warp_size, span) * view.stride;
      visit_cell(i, row + across, down < rows_left && across < cols_left);
    }
  }

  // Of this lane's first cell.
  Index member_;
  int row_, col_;
};

}  // namespace troupe::cuda
