#pragma once

// kWTA on rows wider than shared memory. A block reads its row once for each 12 bits that it needs
// to find the last winner, and once more to write the result.

#include "troupe/core/ranking.hpp"
#include "troupe/core/view.hpp"
#include "troupe/cuda/kwta/groups.cuh"

namespace troupe::cuda {

template <int threads>
class StreamedRow {
 public:
  static constexpr int digit_bits = 12;
  static constexpr unsigned bins = 1U << digit_bits;

  /// The bin that holds the last winner, with how many values contend there for how many places.
  struct Cut {
    unsigned bin;
    int contenders;
    int places;
  };

  struct Shared {
    int group[BlockGroup::shared_ints];
    int counts[bins];
    Cut cut;
  };

  __device__ StreamedRow(const float* values, int width) : values_(values), end_(width) {}

  /// 0 for the best value, counting up.
  __device__ static unsigned standing(float value) {
    return static_cast<unsigned>(rank_key(__float_as_int(value))) ^ 0x7fffffffU;
  }

  /// Calls `visit(column, value)` for this thread's share of the columns that remain.
  template <class Visit>
  __device__ void for_each(Visit visit) const {
    constexpr int batch = 8;  // Loads in flight.
    int c = begin_ + BlockGroup::rank();
    for (; c + (batch - 1) * threads < end_; c += batch * threads) {
      float loaded[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) loaded[i] = (values_ + c)[Index{i} * threads];
#pragma unroll
      for (int i = 0; i < batch; ++i) visit(c + i * threads, loaded[i]);
    }
    for (; c < end_; c += threads) visit(c, values_[c]);
  }

  /// Values win if they stand before `standing`, or at it in a column before `column`.
  struct Limit {
    unsigned standing;
    int column;
  };

  __device__ Limit select(int k) && {
    unsigned first = 0;
    Cut cut{0, end_, k};
    int shift = 32;
    while (shift > 0 && cut.contenders > cut.places) {
      shift = max(shift - digit_bits, 0);
      // Those that have already won wrap around, to bins after all that still contend.
      cut = find_cut(cut.places,
                     [=](int, float value) { return (standing(value) - first) >> shift; });
      first += cut.bin << shift;
    }
    const unsigned last = first + (shift == 32 ? ~0U : (1U << shift) - 1);

    // Only ties remain, if anything does. Each round narrows the columns that the next must read.
    shift = 32 - __clz(end_ - 1);
    while (cut.contenders > cut.places) {
      shift = max(shift - digit_bits, 0);
      cut = find_cut(cut.places, [=, begin = begin_](int c, float value) {
        return standing(value) == last ? static_cast<unsigned>(c - begin) >> shift : bins;
      });
      begin_ += static_cast<int>(cut.bin << shift);
      end_ = min(end_, begin_ + (1 << shift));
    }
    return {last, end_};
  }

 private:
  /// Counts the values by `bin_of(column, value)`, which is `bins` or more to leave one out, and
  /// gives `places` to the lowest bins.
  template <class BinOf>
  __device__ Cut find_cut(int places, BinOf bin_of) {
    constexpr int bins_each = bins / threads;
    Shared& shared = *shared_memory<Shared>();
    const int own = BlockGroup::rank() * bins_each;
    for (int i = 0; i < bins_each; ++i) shared.counts[own + i] = 0;
    __syncthreads();
    for_each([&](int c, float value) {
      const unsigned bin = bin_of(c, value);
      if (bin < bins) atomicAdd(&shared.counts[bin], 1);
    });
    __syncthreads();

    int total = 0;
    for (int i = 0; i < bins_each; ++i) total += shared.counts[own + i];
    places -= group_.sum_before(total);
    for (int i = 0; i < bins_each; ++i) {
      const int count = shared.counts[own + i];
      if (places > 0 && places <= count)
        shared.cut = {static_cast<unsigned>(own + i), count, places};
      places -= count;
    }
    __syncthreads();
    return shared.cut;
  }

  const float* values_;
  int begin_ = 0;
  int end_;
  BlockGroup group_;
};

/// A block for each row.
template <int threads>
__global__ void __launch_bounds__(threads)
    kwta_streamed(ConstView x, View y, MaskView mask, int k) {
  using Row = StreamedRow<threads>;
  const Index m = blockIdx.x / static_cast<unsigned>(x.rows);
  const Index r = blockIdx.x % static_cast<unsigned>(x.rows);
  const Row row(x.row(m, r), static_cast<int>(x.cols));
  const auto limit = Row(row).select(k);
  row.for_each([&](int c, float value) {
    const unsigned standing = Row::standing(value);
    const bool won = standing < limit.standing || (standing == limit.standing && c < limit.column);
    y(m, r, c) = won ? value : 0.F;
    if (mask) mask(m, r, c) = won ? 1 : 0;
  });
}

}  // namespace troupe::cuda
