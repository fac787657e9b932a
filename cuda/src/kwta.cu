#include "troupe/cuda/kwta.hpp"

#include <string_view>
#include <type_traits>

#include "troupe/core/ranking.hpp"
#include "troupe/cuda/kwta/split.hpp"
#include "troupe/cuda/kwta/streamed.cuh"
#include "troupe/cuda/kwta/tiled.cuh"

namespace troupe::cuda {
namespace {

constexpr int tiles_per_block = 4;
constexpr int tile_threads = tiles_per_block * warp_size;
constexpr int most_threads = 1024;

template <class T>
void expect_like(std::string_view operation, const char* name, BasicView<T> view, ConstView like) {
  if (view.members != like.members || view.rows != like.rows || view.cols != like.cols) {
    fail(operation, name, " is ", view.members, " x ", view.rows, " x ", view.cols, "; expected ",
         like.members, " x ", like.rows, " x ", like.cols);
  }
  if (!view && view.size() != 0) fail(operation, name, " is null; expected device memory");
}

/// Kernels count rows, columns and tiles in 32 bits.
void expect_countable(std::string_view operation, ConstView view) {
  expect_size(operation, "the width", view.cols);
  expect_size(operation, "the number of members", view.members);
  expect_size(operation, "the number of rows", view.rows);
  expect_size(operation, "the number of rows in all members", view.members * view.rows);
}

/// Calls `action` with the narrowest span that holds `width` columns, or else the widest.
template <int span = 4, class Action>
void with_span(Index width, const Action& action) {
  if constexpr (span < widest_span) {
    if (width > span) return with_span<2 * span>(width, action);
  }
  action(std::integral_constant<int, span>{});
}

template <int span>
unsigned tile_blocks(ConstView view) {
  return static_cast<unsigned>(divide_up(Tile<span>::count(view), tiles_per_block));
}

Index pieces(ConstView x) {
  return split::pieces(x.members * x.rows, x.cols,
                       device_attribute(cudaDevAttrMultiProcessorCount));
}

}  // namespace

Index kwta_scratch_floats(ConstView x) {
  return pieces(x) > 1 ? x.members * x.rows * split::ledger_floats : 0;
}

void kwta(ConstView x, View y, MaskView mask, Index k, cudaStream_t stream,
          std::span<float> scratch) {
  expect_winners("kwta", k, x.cols);
  expect_like("kwta", "x", x, x);
  expect_like("kwta", "y", y, x);
  if (mask) expect_like("kwta", "the mask", mask, x);
  if (x.size() == 0) return;
  expect_countable("kwta", x);
  if (!scratch.empty() && std::ssize(scratch) < kwta_scratch_floats(x)) {
    fail("kwta", "the scratch has ", scratch.size(), " floats; expected none, or at least ",
         kwta_scratch_floats(x));
  }

  const auto run = [&](auto kernel, Index blocks, Index threads, std::size_t shared_bytes) {
    launch(kernel, static_cast<unsigned>(blocks), static_cast<unsigned>(threads), shared_bytes,
           stream, x, y, mask, static_cast<int>(k));
  };
  if (x.cols <= widest_span) {
    return with_span(x.cols, [&](auto constant) {
      constexpr int span = decltype(constant)::value;
      run(kwta_tiled<span, LaneGroup<Tile<span>::lanes_per_row>, tile_threads>,
          tile_blocks<span>(x), tile_threads, tiled_shared_bytes<span>(tiles_per_block));
    });
  }
  const Index rows = x.members * x.rows;
  const Index threads = divide_up(x.cols, widest_span) * warp_size;
  const std::size_t bytes = tiled_shared_bytes<widest_span>(threads / warp_size);
  const std::size_t most_bytes = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  if (threads <= most_threads && bytes <= most_bytes) {
    return run(kwta_tiled<widest_span, BlockGroup, most_threads>, rows, threads, bytes);
  }
  if (const Index count = pieces(x); count > 1 && (y.data != x.data || !scratch.empty())) {
    return split::kwta(x, y, mask, k, count, scratch, stream);
  }
  run(mask ? streamed::kwta<true> : streamed::kwta<false>, rows, streamed::threads,
      sizeof(streamed::Shared));
}

void kwta_gradient(ConstMaskView mask, ConstView dy, View dx, cudaStream_t stream) {
  expect_like("kwta_gradient", "the mask", mask, dy);
  expect_like("kwta_gradient", "dy", dy, dy);
  expect_like("kwta_gradient", "dx", dx, dy);
  if (dy.size() == 0) return;
  expect_countable("kwta_gradient", dy);
  with_span(dy.cols, [&](auto constant) {
    constexpr int span = decltype(constant)::value;
    launch(kwta_gradient_tiled<span>, tile_blocks<span>(dy), tile_threads, 0, stream, mask, dy, dx);
  });
}

}  // namespace troupe::cuda
