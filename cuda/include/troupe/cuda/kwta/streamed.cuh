#pragma once

// kWTA on rows wider than shared memory, with a block for each row. Histograms of the row, usually
// just one, narrow down the values that contend for the last places until those fit on a shortlist.
// The pass that writes the result keeps and lists them. The list then tells which to take back.

#include "troupe/core/ranking.hpp"
#include "troupe/core/view.hpp"
#include "troupe/cuda/kwta/groups.cuh"

namespace troupe::cuda::streamed {

inline constexpr int threads = 1024;
inline constexpr int digit_bits = 12;
inline constexpr unsigned bins = 1U << digit_bits;
inline constexpr int shortlist_size = 6000;

/// Entries win in order of standing, then of column.
struct Entry {
  unsigned standing;
  int column;
};

/// The bin that holds the last winner, with how many values contend there for how many places.
struct Cut {
  unsigned bin;
  int contenders;
  int places;
};

struct Shared {
  int group[BlockGroup::shared_ints];
  /// The last is for values that are out of contention, which saves a branch.
  int counts[bins + 1];
  Cut cut;
  int listed;
  Entry shortlist[shortlist_size];
};

static_assert(sizeof(Shared) <= 64 << 10, "sm_75 has no more");

/// A row in device memory.
class Row {
 public:
  __device__ Row(const float* values, int width) : values_(values), width_(width) {}

  /// Calls `visit(entry, value)` for this thread's share. A `last` pass lets the cache forget.
  template <bool last = false, class Visit>
  __device__ void for_each(Visit visit) {
    const int batches = (width_ - 1) / (batch * threads) + 1;
    for (int b = 0; b < batches; ++b) {
      const int first = (backward_ ? batches - 1 - b : b) * batch * threads + BlockGroup::rank();
      const int count = (width_ - first + threads - 1) / threads;
      // With a constant count the tests on it vanish.
      if (count >= batch) {
        visit_batch<last>(first, batch, visit);
      } else {
        visit_batch<last>(first, count, visit);
      }
    }
    // The next pass starts where this one ended, on values that may still be in the cache.
    backward_ = !backward_;
  }

 private:
  /// How many loads each thread keeps in flight.
  static constexpr int batch = 16;

  template <bool last, class Visit>
  __device__ __forceinline__ void visit_batch(int first, int count, Visit visit) const {
    float loaded[batch] = {};
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      const float* address = values_ + first + Index{i} * threads;
      if (i < count) loaded[i] = last ? __ldcs(address) : *address;
    }
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (i >= count) break;
      const auto key = static_cast<unsigned>(rank_key(__float_as_int(loaded[i])));
      visit(Entry{0x7fffffffU - key, first + i * threads}, loaded[i]);
    }
  }

  const float* values_;
  int width_;
  bool backward_ = false;
};

/// Entries in shared memory, in no order.
struct Shortlist {
  __device__ static void add(Entry entry) {
    Shared& shared = *shared_memory<Shared>();
    shared.shortlist[atomicAdd(&shared.listed, 1)] = entry;
  }

  template <class Visit>
  __device__ static void for_each(Visit visit) {
    const Shared& shared = *shared_memory<Shared>();
    for (int i = BlockGroup::rank(); i < shared.listed; i += threads) visit(shared.shortlist[i]);
  }
};

/// The range of entries that holds the last winner. Every thread has the same copy.
class Search {
 public:
  __device__ Search(int width, int k) : last_{~0U, width - 1}, cut_{0, width, k} {}

  __device__ bool settled() const { return cut_.contenders == cut_.places; }
  __device__ int contenders() const { return cut_.contenders; }
  __device__ bool has_won(Entry entry) const { return precedes(entry, first_); }
  __device__ bool has_lost(Entry entry) const { return precedes(last_, entry); }

  // The standing alone decides for most entries, and is quicker to test.
  __device__ bool is_ahead(unsigned standing) const { return standing < first_.standing; }
  __device__ bool is_level(unsigned standing) const {
    return !is_ahead(standing) && standing <= last_.standing;
  }

  /// Splits the range into bins, by standing or among ties by column, and keeps one of them.
  template <class Source>
  __device__ void narrow(Source& source) {
    // An entry before the range wraps around, to a bin after all of those in it.
    if (first_.standing < last_.standing) {
      narrow(first_.standing, last_.standing, source, [](Entry entry) { return entry.standing; });
    } else {
      narrow(first_.column, last_.column, source, [tie = last_.standing](Entry entry) {
        return entry.standing == tie ? entry.column : -1;
      });
    }
  }

 private:
  __device__ static bool precedes(Entry a, Entry b) {
    return a.standing < b.standing || (a.standing == b.standing && a.column < b.column);
  }

  template <class T, class Source, class Field>
  __device__ void narrow(T& low, T& high, Source& source, Field field) {
    const int shift = max(32 - __clz(static_cast<int>(high - low)) - digit_bits, 0);
    int* counts = shared_memory<Shared>()->counts;
    for (unsigned bin = threadIdx.x; bin <= bins; bin += threads) counts[bin] = 0;
    __syncthreads();
    source.for_each([&](Entry entry, auto... /*value*/) {
      atomicAdd(&counts[min(static_cast<unsigned>(field(entry) - low) >> shift, bins)], 1);
    });
    __syncthreads();
    find_cut();
    low += static_cast<T>(cut_.bin << shift);
    high = min(high, low + ((T{1} << shift) - 1));
  }

  /// Gives the places to the lowest bins.
  __device__ void find_cut() {
    constexpr unsigned bins_each = bins / threads;
    Shared& shared = *shared_memory<Shared>();
    const unsigned own = threadIdx.x * bins_each;
    int total = 0;
    for (unsigned i = 0; i < bins_each; ++i) total += shared.counts[own + i];
    int places = cut_.places - group_.sum_before(total);
    for (unsigned i = 0; i < bins_each; ++i) {
      const int count = shared.counts[own + i];
      if (places > 0 && places <= count) shared.cut = {own + i, count, places};
      places -= count;
    }
    __syncthreads();
    cut_ = shared.cut;
  }

  Entry first_{0, 0};
  Entry last_;
  Cut cut_;
  BlockGroup group_;
};

/// A block takes a multiprocessor's registers, and results bypass the cache where they can. Both
/// leave room there for the rows that will be read again.
template <bool masked>
__global__ void __launch_bounds__(threads, 1) kwta(ConstView x, View y, MaskView mask, int k) {
  const Index m = blockIdx.x / static_cast<unsigned>(x.rows);
  const Index r = blockIdx.x % static_cast<unsigned>(x.rows);
  const auto write = [&](int c, float value, bool wins) {
    __stcs(&y(m, r, c), wins ? value : 0.F);
    if constexpr (masked) mask(m, r, c) = wins ? 1 : 0;
  };

  Row row(x.row(m, r), static_cast<int>(x.cols));
  Search search(static_cast<int>(x.cols), k);
  if (threadIdx.x == 0) shared_memory<Shared>()->listed = 0;
  do {
    search.narrow(row);
  } while (!search.settled() && search.contenders() > shortlist_size);

  row.for_each<true>([&](Entry entry, float value) {
    bool wins = search.is_ahead(entry.standing);
    if (search.is_level(entry.standing)) {
      wins = !search.has_lost(entry);
      if (wins && !search.settled() && !search.has_won(entry)) Shortlist::add(entry);
    }
    write(entry.column, value, wins);
  });
  if (search.settled()) return;

  const Shortlist shortlist;
  while (!search.settled()) search.narrow(shortlist);
  Shortlist::for_each([&](Entry entry) {
    if (search.has_lost(entry)) write(entry.column, 0, false);
  });
}

}  // namespace troupe::cuda::streamed
