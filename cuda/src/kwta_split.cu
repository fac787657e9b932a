// The search of streamed.cuh, with a launch for each pass over the rows. No block waits for another
// or reads what another writes in the same launch: they only add to their row's ledger.
//
// The ledger may lie in the first columns of the result. So those are written last, by the one
// block that finishes the row, after it has read all that it needs.

#include <cstddef>

#include "troupe/cuda/kwta/split.hpp"
#include "troupe/cuda/kwta/streamed.cuh"

namespace troupe::cuda::split {
namespace {

using namespace streamed;

/// Enough histograms for any row: three find the last winner's standing, and two more leave fewer
/// of its ties than a shortlist holds. The host cannot know how many a row needs, so it launches
/// all, and blocks with nothing to count leave without reading the row.
constexpr int rounds = 5;
static_assert(3 * digit_bits >= 32 && 1 << (31 - 2 * digit_bits) <= shortlist_size);

struct Ledger {
  int counts[rounds][bins];
  int listed;
  Entry shortlist[shortlist_size];
};

static_assert(sizeof(Ledger) <= ledger_floats * sizeof(float));

/// A block's share of the columns of a row from `start` on.
class Piece {
 public:
  __device__ Piece(const float* row, int start, int width)
      : first_(border(start, width, blockIdx.y)),
        values_(row + first_, border(start, width, blockIdx.y + 1) - first_) {}

  template <bool last = false, class Visit>
  __device__ void for_each(Visit visit) {
    values_.for_each<last>([&](Entry entry, float value) {
      visit(Entry{entry.standing, first_ + entry.column}, value);
    });
  }

 private:
  /// On a multiple of the warp size, so that a piece is as well aligned as its row.
  __device__ static int border(int start, int width, unsigned piece) {
    const int each = (width - start - 1) / static_cast<int>(gridDim.y) + 1;
    return static_cast<int>(min(start + round_up(each, warp_size) * piece, Index{width}));
  }

  int first_;
  Row values_;
};

/// What all launches share. The grid has the rows along x and their pieces along y.
struct Task {
  ConstView x;
  View y;
  MaskView mask;
  View ledgers;
  int k;

  __device__ Index m() const { return blockIdx.x / static_cast<unsigned>(x.rows); }
  __device__ Index r() const { return blockIdx.x % static_cast<unsigned>(x.rows); }
  __device__ int width() const { return static_cast<int>(x.cols); }
  __device__ const float* row() const { return x.row(m(), r()); }
  __device__ Ledger& ledger() const { return *reinterpret_cast<Ledger*>(ledgers.row(m(), r())); }

  /// Each block works this out from the ledger for itself, which saves a launch in each round.
  __device__ Search search_after(int done) const {
    Search search(width(), k);
    for (int round = 0; round < done && search.crowded(); ++round) {
      search.narrow_by(ledger().counts[round]);
    }
    return search;
  }
};

__device__ void copy_entries(const Entry* from, int count, Entry* to) {
  for (int i = BlockGroup::rank(); i < count; i += threads) to[i] = from[i];
}

__global__ void __launch_bounds__(threads, 1) clear_ledgers(Task task) {
  Ledger& ledger = task.ledger();
  for (auto& counts : ledger.counts) {
    for (unsigned bin = threadIdx.x; bin < bins; bin += threads) counts[bin] = 0;
  }
  if (threadIdx.x == 0) ledger.listed = 0;
}

__global__ void __launch_bounds__(threads, 1) count_pieces(Task task, int round) {
  Search search = task.search_after(round);
  if (!search.crowded()) return;
  Piece piece(task.row(), 0, task.width());
  search.count(piece);
  int* totals = task.ledger().counts[round];
  for (unsigned bin = threadIdx.x; bin < bins; bin += threads) {
    const int count = shared_memory<Shared>()->counts[bin];
    if (count != 0) atomicAdd(&totals[bin], count);
  }
}

template <bool masked>
__global__ void __launch_bounds__(threads, 1) write_pieces(Task task) {
  Shared& shared = *shared_memory<Shared>();
  if (threadIdx.x == 0) shared.listed = 0;
  const Search search = task.search_after(rounds);
  Piece piece(task.row(), ledger_floats, task.width());
  Output<masked>{task.y, task.mask, task.m(), task.r()}.write(piece, search);
  __syncthreads();

  Ledger& ledger = task.ledger();
  const int first =
      BlockGroup().sum(threadIdx.x == 0 ? atomicAdd(&ledger.listed, shared.listed) : 0);
  copy_entries(shared.shortlist, shared.listed, ledger.shortlist + first);
}

template <bool masked>
__global__ void __launch_bounds__(threads, 1) finish_rows(Task task) {
  Shared& shared = *shared_memory<Shared>();
  const Ledger& ledger = task.ledger();
  Search search = task.search_after(rounds);
  copy_entries(ledger.shortlist, ledger.listed, shared.shortlist);
  if (threadIdx.x == 0) shared.listed = ledger.listed;
  __syncthreads();

  Row first_columns(task.row(), ledger_floats);
  const Output<masked> output{task.y, task.mask, task.m(), task.r()};
  output.write(first_columns, search);
  output.settle(search);
}

}  // namespace

void kwta(ConstView x, View y, MaskView mask, Index k, Index pieces, std::span<float> scratch,
          cudaStream_t stream) {
  const View given =
      side_by_side(scratch.data(), x.members, x.rows, ledger_floats, x.members * ledger_floats);
  const Task task{x, y, mask, scratch.empty() ? y : given, static_cast<int>(k)};
  const dim3 rows(static_cast<unsigned>(x.members * x.rows));
  const dim3 all(rows.x, static_cast<unsigned>(pieces));
  launch(clear_ledgers, rows, threads, 0, stream, task);
  for (int round = 0; round < rounds; ++round) {
    launch(count_pieces, all, threads, offsetof(Shared, shortlist), stream, task, round);
  }
  launch(mask ? write_pieces<true> : write_pieces<false>, all, threads, sizeof(Shared), stream,
         task);
  launch(mask ? finish_rows<true> : finish_rows<false>, rows, threads, sizeof(Shared), stream,
         task);
}

}  // namespace troupe::cuda::split
