#include <algorithm>
#include <bit>
#include <cfloat>

#include "rounding.cuh"
#include "tiles.hpp"
#include "troupe/core/formulas.hpp"
#include "troupe/cuda/elementwise.cuh"
#include "warp.cuh"

namespace troupe::cuda {
namespace {

// A warp sums some of the terms of one tile, in rounds. It fetches a round's terms while it works
// on those before, which lie in shared memory. Each of its crews covers the whole tile and takes a
// quarter of the round. At the end the crews of all the tile's warps add up their sums.
constexpr int tile_rows = 16;
constexpr int tile_cols = 32;
constexpr int round_terms = 16;
/// A thread has two fours of rows and two of columns, half a tile apart.
constexpr int thread_side = 8;
constexpr int thread_fours = thread_side * thread_side / 4;
constexpr int col_lanes = tile_cols / thread_side;
constexpr int crew_size = tile_rows / thread_side * col_lanes;
constexpr int warp_crews = warp_size / crew_size;
constexpr int block_warps = 8;
constexpr int threads = block_warps * warp_size;
/// A warp's shared memory holds its terms, and later its sums.
constexpr int warp_fours = warp_size * thread_fours;

/// How a product is shared among blocks.
struct Tiling {
  Compact<const float> a, b, bias;
  Compact<float> out;
  bool relu;
  bool bfloat16;
  bool aligned_factors;
  bool aligned_out;
  int terms;
  int row_tiles;
  int col_tiles;
  /// Each tile has 2 to this power warps.
  int shift;
};

struct Launch {
  /// The first block of each product, and after them that of the losses.
  int starts[most_products + 1];
  int count;
  Tiling tilings[most_products];
  AddLosses add;
};

/// A thread's place in a product.
struct Place {
  /// Among those of its tile.
  int warp;
  int member;
  /// Where its tile starts.
  int row;
  int col;

  __device__ Place(const Tiling& tiling, int block) {
    const unsigned warps_before = block * block_warps + threadIdx.x / warp_size;
    const unsigned tile = warps_before >> tiling.shift;
    const unsigned band = tile / tiling.col_tiles;
    warp = static_cast<int>(warps_before - (tile << tiling.shift));
    member = static_cast<int>(band / tiling.row_tiles);
    row = static_cast<int>(band % tiling.row_tiles) * tile_rows;
    col = static_cast<int>(tile % tiling.col_tiles) * tile_cols;
  }

  __device__ static int crew() { return lane_index() / crew_size; }
  /// Where the thread's first fours are in the tile.
  __device__ static int own_row() { return lane_index() % crew_size / col_lanes * 4; }
  __device__ static int own_col() { return lane_index() % col_lanes * 4; }
};

/// Carries a round's terms of a tile's rows of `a` or columns of `b`, here called lines, to shared
/// memory. There term t of all lines is row `t % 4 * 4 + t / 4`, which with `pitch` avoids
/// conflicts.
template <bool terms_adjacent, int lines>
class Strip {
 public:
  static constexpr int pitch = terms_adjacent ? lines + 8 : lines | 16;
  static constexpr int floats = round_terms * pitch;

  /// The tile starts at line `first` of the `count` in `data`. Lines beyond them hold other values,
  /// and their sums are dropped.
  __device__ Strip(const float* data, int stride, int first, int count) : stride_(stride) {
#pragma unroll
    for (int i = 0; i < loads; ++i) {
      starts_[i] = terms_adjacent
                       ? data + Index{min(first + line(i), count - 1)} * stride + term(i)
                       : data + Index{term(i)} * stride + min(first + line(i), (count - 1) & ~3);
    }
  }

  /// The round from term `first`, which is aligned and has all its terms.
  __device__ void fetch_whole(int first) {
#pragma unroll
    for (int i = 0; i < loads; ++i) held_[i] = Four::load(from(i, first));
  }

  /// Any round. Terms from `end` on are zero.
  __device__ void fetch(int first, int end) {
#pragma unroll
    for (int i = 0; i < loads; ++i) {
      const int left = end - first - term(i);
      held_[i] = Four::of(
          [&](int j) { return (terms_adjacent ? j : 0) < left ? from(i, first)[j] : 0.0F; });
    }
  }

  __device__ void to_bfloat16() {
#pragma unroll
    for (int i = 0; i < loads; ++i) held_[i] = rounded(held_[i]);
  }

  __device__ void put(float* shared) const {
#pragma unroll
    for (int i = 0; i < loads; ++i) {
      if constexpr (terms_adjacent) {
        for (int j = 0; j < 4; ++j)
          shared[(4 * j + term(i) / 4) * pitch + line(i)] = held_[i].lane[j];
      } else {
        held_[i].store(shared + (lane_index() / across + i * down) * pitch + line(0));
      }
    }
  }

  /// The thread's values of its crew's t-th term.
  __device__ static Pack<thread_side> take(const float* shared, int t, int first) {
    const float* from = shared + (4 * t + Place::crew()) * pitch + first;
    const Four halves[] = {Four::load(from), Four::load(from + lines / 2)};
    return Pack<thread_side>::of([&](int i) { return halves[i / 4].lane[i % 4]; });
  }

 private:
  static constexpr int loads = lines * round_terms / 4 / warp_size;
  /// The lanes along memory, and across it.
  static constexpr int across = (terms_adjacent ? round_terms : lines) / 4;
  static constexpr int down = warp_size / across;

  // Where a thread's i-th load starts.
  __device__ static int line(int i) {
    return terms_adjacent ? lane_index() / across + i * down : lane_index() % across * 4;
  }
  __device__ static int term(int i) {
    const int row = lane_index() / across;
    return terms_adjacent ? lane_index() % across * 4 : row % 4 * 4 + row / 4 + i * down / 4;
  }

  __device__ const float* from(int i, int first) const {
    if (terms_adjacent) return starts_[i] + first;
    return starts_[0] + Index{first + i * down / 4} * stride_;
  }

  const float* starts_[loads];
  int stride_;
  Four held_[loads];
};

/// Leaves the thread's sums in its warp's `shared` memory.
template <Turned turned>
__device__ void sum_terms(const Tiling& tiling, Place place, Four* shared) {
  using Rows = Strip<turned != Turned::a, tile_rows>;
  using Cols = Strip<turned == Turned::b, tile_cols>;
  static_assert(Rows::floats + Cols::floats <= 4 * warp_fours);
  Rows a(tiling.a.row(place.member, 0), tiling.a.stride, place.row, tiling.out.rows);
  Cols b(tiling.b.row(place.member, 0), tiling.b.stride, place.col, tiling.out.cols);
  auto* shared_a = reinterpret_cast<float*>(shared);
  float* shared_b = shared_a + Rows::floats;
  const int terms = tiling.terms;
  const int whole_terms = tiling.aligned_factors ? terms : 0;
  const int step = round_terms << tiling.shift;
  float sums[thread_side][thread_side] = {};

  const auto fetch = [&](int first) {
    if (first + round_terms <= whole_terms) {
      a.fetch_whole(first);
      b.fetch_whole(first);
    } else if (first < terms) {
      a.fetch(first, terms);
      b.fetch(first, terms);
    }
  };
  await_earlier_kernels();
  fetch(place.warp * round_terms);
#pragma unroll 1
  for (int term = place.warp * round_terms; term < terms; term += step) {
    if (tiling.bfloat16) a.to_bfloat16(), b.to_bfloat16();
    a.put(shared_a);
    b.put(shared_b);
    __syncwarp();
    fetch(term + step);
#pragma unroll
    for (int t = 0; t < round_terms / warp_crews; ++t) {
      const auto x = Rows::take(shared_a, t, Place::own_row());
      const auto w = Cols::take(shared_b, t, Place::own_col());
#pragma unroll
      for (int r = 0; r < thread_side; ++r) {
        for (int c = 0; c < thread_side; ++c) sums[r][c] += x.lane[r] * w.lane[c];
      }
    }
    __syncwarp();
  }
#pragma unroll
  for (int i = 0; i < thread_fours; ++i) {
    const Four four = Four::of([&](int j) { return sums[i / 2][i % 2 * 4 + j]; });
    four.store(shared[i * warp_size + lane_index()].lane);
  }
}

/// Adds up a share of the sums that the tile's warps left in `shared`, and stores it.
__device__ void finish(const Tiling& tiling, Place place, const Four* shared) {
  const Compact<float> out = tiling.out;
  const int warps = 1 << tiling.shift;
#pragma unroll 1
  for (int i = place.warp * warp_crews + Place::crew(); i < thread_fours; i += warps * warp_crews) {
    const int r = place.row + Place::own_row() + i / 8 * tile_rows / 2 + i / 2 % 4;
    const int c = place.col + Place::own_col() + i % 2 * tile_cols / 2;
    if (r >= out.rows || c >= out.cols) continue;
    Four bias{};
    if (tiling.bias.data != nullptr) {
      bias = Four::of([from = tiling.bias.row(place.member, 0) + c](int j) { return from[j]; });
    }
    Four sum{};
    const Four* shares = shared + i * warp_size + lane_index() % crew_size;
#pragma unroll 2
    for (int warp = 0; warp < warps; ++warp) {
      for (int crew = 0; crew < warp_crews; ++crew) {
        const Four share = Four::load(shares[warp * warp_fours + crew * crew_size].lane);
        sum = Four::of([&](int j) { return sum.lane[j] + share.lane[j]; });
      }
    }
    sum = Four::of([&](int j) { return sum.lane[j] + bias.lane[j]; });
    if (tiling.relu) sum = Four::of([&](int j) { return Rectify{}(sum.lane[j]); });
    float* to = out.row(place.member, r) + c;
    if (tiling.aligned_out && c + 4 <= out.cols) {
      sum.store(to);
    } else {
      for (int j = 0; j < 4; ++j) {
        if (c + j < out.cols) to[j] = sum.lane[j];
      }
    }
  }
}

__device__ void add_losses(const AddLosses& add) {
  double sum = 0;
  for (Index r = threadIdx.x; r < add.losses.rows; r += threads) {
    for (Index m = 0; m < add.losses.members; ++m) sum += add.losses(m, r, 0);
  }
  sum = sum_of_block(sum);
  if (threadIdx.x != 0) return;
  add.tally->loss += sum;
  const bool finite = fabs(sum) <= DBL_MAX;
  if (!finite && add.tally->diverged_at < 0) add.tally->diverged_at = add.tick->step;
}

/// Fewer registers would let a second block share a multiprocessor while others stand idle.
template <Turned turned>
__global__ void __launch_bounds__(threads, 1) multiply_tiles(const __grid_constant__ Launch work) {
  const int block = static_cast<int>(blockIdx.x);
  int which = 0;
  if constexpr (turned == Turned::a) {
#pragma unroll
    for (int i = 1; i <= int{most_products}; ++i)
      which += i <= work.count && block >= work.starts[i] ? 1 : 0;
    if (which == work.count) {
      await_earlier_kernels();
      return add_losses(work.add);
    }
  }
  const Tiling& tiling = work.tilings[which];
  const Place place(tiling, block - work.starts[which]);
  const bool present = place.member < tiling.out.members;
  Four* own = shared_memory<Four>() + threadIdx.x / warp_size * warp_fours;
  if (present) sum_terms<turned>(tiling, place, own);
  __syncthreads();
  if (present) finish(tiling, place, own - place.warp * warp_fours);
}

/// With enough warps, if there can be, that none has more than `rounds`.
Tiling tile(const Product& product, Index rounds) {
  const auto& [turned, a, b, out, bias, relu, precision] = product;
  const Index terms = product.terms();
  const bool whole = aligned(a) && aligned(b);
  // A misaligned round takes about twice as long.
  const Index all_rounds = divide_up(terms, round_terms);
  const Index warps =
      std::min({divide_up(all_rounds * (whole ? 1 : 2), rounds), all_rounds, Index{block_warps}});
  return {.a = a,
          .b = b,
          .bias = bias,
          .out = out,
          .relu = relu,
          .bfloat16 = precision == Precision::bfloat16,
          .aligned_factors = whole,
          .aligned_out = aligned(out),
          .terms = narrow(terms),
          .row_tiles = narrow(divide_up(out.rows, tile_rows)),
          .col_tiles = narrow(divide_up(out.cols, tile_cols)),
          .shift = std::countr_zero(std::bit_ceil(static_cast<unsigned>(warps)))};
}

}  // namespace

void launch_tiles(std::span<const Product> products, const AddLosses& add, cudaStream_t stream) {
  Launch work{{}, static_cast<int>(products.size()), {}, add};
  // Terms are split as finely as they can be while all blocks still run at once.
  const int processors = device_attribute(cudaDevAttrMultiProcessorCount);
  int blocks = 0;
  bool split = true;
  for (Index rounds = 1; split && (blocks == 0 || blocks > processors); rounds *= 2) {
    blocks = 0;
    split = false;
    for (int i = 0; i < work.count; ++i) {
      const Tiling& tiling = work.tilings[i] = tile(products[i], rounds);
      const Index tiles = Index{tiling.out.members} * tiling.row_tiles * tiling.col_tiles;
      work.starts[i + 1] = blocks += narrow(divide_up(tiles << tiling.shift, block_warps));
      split = split || tiling.shift > 0;
    }
    if (add.losses) ++blocks;
  }
  if (blocks == 0) return;
  const Turned turned = products.empty() ? Turned::a : products[0].turned;
  const auto kernel = turned == Turned::a   ? multiply_tiles<Turned::a>
                      : turned == Turned::b ? multiply_tiles<Turned::b>
                                            : multiply_tiles<Turned::neither>;
  launch_early(kernel, blocks, threads, block_warps * warp_fours * sizeof(Four), stream, work);
}

}  // namespace troupe::cuda
