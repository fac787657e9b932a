#include <algorithm>
#include <bit>
#include <cfloat>

#include "tiles.hpp"
#include "troupe/core/formulas.hpp"
#include "troupe/cuda/elementwise.cuh"
#include "warp.cuh"

namespace troupe::cuda {
namespace {

// A crew of threads sums some of the terms of one tile, four terms at a time, straight from the
// cache. The crews of a tile then add up their sums in shared memory, half of the columns at a
// time.
constexpr int tile_rows = 16;
constexpr int half_cols = 16;
constexpr int tile_cols = 2 * half_cols;
constexpr int half_cells = tile_rows * half_cols;
constexpr int thread_rows = 8;
constexpr int thread_cols = 8;
constexpr int col_lanes = tile_cols / thread_cols;
constexpr int row_lanes = tile_rows / thread_rows;
constexpr int crew_size = row_lanes * col_lanes;
constexpr int block_crews = 32;
constexpr int threads = block_crews * crew_size;

using Four = Pack<4>;

/// How a product is shared among blocks.
struct Tiling {
  Product product;
  bool aligned;
  int row_tiles;
  int col_tiles;
  /// For each tile; a power of two.
  int crews;

  int blocks() const {
    return static_cast<int>(
        divide_up(product.out.members * row_tiles * col_tiles * crews, block_crews));
  }
};

struct Launch {
  int count;
  /// The block after the last of each product.
  int ends[most_products];
  Tiling tilings[most_products];
  AddLosses add;
};

/// A thread's rows of `a` or columns of `b`, here called lines. They come in fours, `gap` apart.
/// Lines beyond the matrix repeat others, and their sums are dropped.
template <bool terms_adjacent, int count, int gap>
struct Lines {
  const float* data;
  Index stride;
  int first;
  int lines;

  /// Four terms of each line. Unless they are `whole`, any of them may be missing or misaligned.
  template <bool whole>
  __device__ void fetch(int term, int terms, float (&values)[count][4]) const {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const int start = first + i / 4 * gap;
      if constexpr (terms_adjacent) {
        const int line = min(start + i % 4, lines - 1);
        const Four four = load<whole>(data + line * stride + term, terms - term);
        for (int t = 0; t < 4; ++t) values[i][t] = four.lane[t];
      } else {
        const int line = min(start, (lines - 1) & ~3);
        const int t = i % 4;
        const Four four =
            load<whole>(data + (term + t) * stride + line, term + t < terms ? lines - line : 0);
        for (int j = 0; j < 4; ++j) values[i / 4 * 4 + j][t] = four.lane[j];
      }
    }
  }

  template <bool whole>
  __device__ static Four load(const float* from, int present) {
    if constexpr (whole) {
      return Four::load(from);
    } else {
      return Four::of([&](int i) { return i < present ? from[i] : 0.0F; });
    }
  }
};

struct Sums {
  float cell[thread_rows][thread_cols] = {};

  template <bool whole, class Rows, class Cols>
  __device__ void add(const Rows& rows, const Cols& cols, int term, int terms) {
    float a[thread_rows][4];
    float b[thread_cols][4];
    rows.template fetch<whole>(term, terms, a);
    cols.template fetch<whole>(term, terms, b);
#pragma unroll
    for (int t = 0; t < 4; ++t) {
#pragma unroll
      for (int r = 0; r < thread_rows; ++r) {
#pragma unroll
        for (int c = 0; c < thread_cols; ++c) cell[r][c] += a[r][t] * b[c][t];
      }
    }
  }
};

/// A thread's place in a product.
struct Place {
  /// Among the threads of its tile.
  int rank;
  int member;
  int row;
  int col;

  __device__ Place(const Tiling& tiling, int block) {
    const int team = tiling.crews * crew_size;
    const int thread = static_cast<int>(threadIdx.x);
    const int tile = block * (threads / team) + thread / team;
    rank = thread % team;
    member = tile / tiling.col_tiles / tiling.row_tiles;
    row = tile / tiling.col_tiles % tiling.row_tiles * tile_rows;
    col = tile % tiling.col_tiles * tile_cols;
  }
};

template <Turned turned>
__device__ Sums sum_terms(const Tiling& tiling, Place place) {
  const Product& product = tiling.product;
  const int lane = place.rank % crew_size;
  const Lines<turned != Turned::a, thread_rows, 4> rows{
      product.a.row(place.member, 0), product.a.stride, place.row + lane / col_lanes * thread_rows,
      static_cast<int>(product.out.rows)};
  const Lines<turned == Turned::b, thread_cols, half_cols> cols{
      product.b.row(place.member, 0), product.b.stride, place.col + lane % col_lanes * 4,
      static_cast<int>(product.out.cols)};
  const int terms = place.member < product.out.members ? static_cast<int>(product.terms()) : 0;
  const int whole_terms = tiling.aligned ? terms & ~3 : 0;
  const int step = 4 * tiling.crews;
  int term = place.rank / crew_size * 4;
  Sums sums;
#pragma unroll 1
  for (; term < whole_terms; term += step) sums.add<true>(rows, cols, term, terms);
#pragma unroll 1
  for (; term < terms; term += step) sums.add<false>(rows, cols, term, terms);
  return sums;
}

/// Adds up what the tile's crews left in `shares` for the columns from `first_col`, and stores it.
__device__ void finish(const Tiling& tiling, Place place, int first_col, const float* shares) {
  const Product& product = tiling.product;
  const View out = product.out;
  const int crews = tiling.crews;
  if (place.member >= out.members) return;
  for (int cell = place.rank; cell < half_cells; cell += crews * crew_size) {
    const int line = cell / half_cols;
    const int r = place.row + line % row_lanes * thread_rows + line / row_lanes;
    const int c = first_col + cell % half_cols;
    if (r >= out.rows || c >= out.cols) continue;
    const float bias = product.bias ? product.bias(place.member, 0, c) : 0;
    float sum = 0;
#pragma unroll 4
    for (int crew = 0; crew < crews; ++crew) sum += shares[crew * half_cells + cell];
    out(place.member, r, c) = product.relu ? Rectify{}(sum + bias) : sum + bias;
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

template <Turned turned>
__global__ void __launch_bounds__(threads, 1) multiply_tiles(const __grid_constant__ Launch work) {
  const int block = static_cast<int>(blockIdx.x);
  int which = 0;
  while (which < work.count && block >= work.ends[which]) ++which;
  if (which == work.count) {
    await_earlier_kernels();
    return add_losses(work.add);
  }
  const Tiling& tiling = work.tilings[which];
  const Place place(tiling, which == 0 ? block : block - work.ends[which - 1]);
  await_earlier_kernels();
  const Sums sums = sum_terms<turned>(tiling, place);

  float* shares = shared_memory<float>() + (threadIdx.x - place.rank) / crew_size * half_cells;
  float* own = shares + place.rank / crew_size * half_cells + place.rank % crew_size * 4;
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    if (half > 0) __syncthreads();
#pragma unroll
    for (int r = 0; r < thread_rows; ++r) {
      Four::of([&](int c) { return sums.cell[r][half * 4 + c]; }).store(own + r * crew_size * 4);
    }
    __syncthreads();
    finish(tiling, place, place.col + half * half_cols, shares);
  }
}

/// With enough crews, if there can be, that none has more than `share` terms.
Tiling tile(const Product& product, Index share) {
  const bool whole = aligned(product.a) && aligned(product.b);
  const Index wanted = divide_up(product.terms() * (whole ? 1 : 2), share);
  const Index crews = std::min({wanted, divide_up(product.terms(), 4), Index{block_crews}});
  return {product, whole, static_cast<int>(divide_up(product.out.rows, tile_rows)),
          static_cast<int>(divide_up(product.out.cols, tile_cols)),
          static_cast<int>(std::bit_ceil(static_cast<unsigned>(crews)))};
}

}  // namespace

void launch_tiles(std::span<const Product> products, const AddLosses& add, cudaStream_t stream) {
  Launch work{static_cast<int>(products.size()), {}, {}, add};
  // Terms are split as finely as they can be while all blocks still run at once.
  const int processors = device_attribute(cudaDevAttrMultiProcessorCount);
  int blocks = 0;
  bool split = true;
  for (Index share = 4; split && (blocks == 0 || blocks > processors); share *= 2) {
    blocks = 0;
    split = false;
    for (int i = 0; i < work.count; ++i) {
      work.tilings[i] = tile(products[i], share);
      work.ends[i] = blocks += work.tilings[i].blocks();
      split = split || work.tilings[i].crews > 1;
    }
    if (add.losses) ++blocks;
  }
  if (blocks == 0) return;
  const Turned turned = products.empty() ? Turned::a : products[0].turned;
  const auto kernel = turned == Turned::a   ? multiply_tiles<Turned::a>
                      : turned == Turned::b ? multiply_tiles<Turned::b>
                                            : multiply_tiles<Turned::neither>;
  launch_early(kernel, blocks, threads, block_crews * half_cells * sizeof(float), stream, work);
}

}  // namespace troupe::cuda
