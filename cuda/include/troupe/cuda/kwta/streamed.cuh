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

/// How many low bits to drop from the numbers 0 to `last`, so that each has a bin.
__device__ inline int bin_bits(int last) { return max(32 - __clz(last) - digit_bits, 0); }

/// Even parts of the range from `low` to `high` of one field of the entries.
template <class T, class Field>
class Bins {
 public:
  __device__ Bins(T& low, T& high, Field field)
      : low_(low), high_(high), field_(field), shift_(bin_bits(static_cast<int>(high - low))) {}

  /// Returns how many of the entries each bin has, in shared memory.
  template <class Source>
  __device__ const int* count(Source& source) const {
    int* counts = shared_memory<Shared>()->counts;
    for (unsigned bin = threadIdx.x; bin <= bins; bin += threads) counts[bin] = 0;
    __syncthreads();
    source.for_each([&](Entry entry, auto... /*value*/) {
      // An entry before the range wraps around, to a bin after all of those in it.
      atomicAdd(&counts[min(static_cast<unsigned>(field_(entry) - low_) >> shift_, bins)], 1);
    });
    __syncthreads();
    return counts;
  }

  /// Shrinks the range to one bin.
  __device__ void keep(unsigned bin) const {
    low_ += static_cast<T>(bin << shift_);
    high_ = min(high_, low_ + ((T{1} << shift_) - 1));
  }

 private:
  T& low_;
  T& high_;
  Field field_;
  int shift_;
};

/// The range of entries that holds the last winner. Every thread has the same copy.
class Search {
 public:
  __device__ Search(int width, int k) : last_{~0U, width - 1}, cut_{0, width, k} {}

  __device__ bool settled() const { return cut_.contenders == cut_.places; }
  __device__ bool crowded() const { return !settled() && cut_.contenders > shortlist_size; }
  __device__ bool has_won(Entry entry) const { return precedes(entry, first_); }
  __device__ bool has_lost(Entry entry) const { return precedes(last_, entry); }

  // The standing alone decides for most entries, and is quicker to test.
  __device__ bool is_ahead(unsigned standing) const { return standing < first_.standing; }
  __device__ bool is_level(unsigned standing) const {
    return !is_ahead(standing) && standing <= last_.standing;
  }

  /// Splits the range into bins, and keeps the one with the last winner.
  template <class Source>
  __device__ void narrow(Source& source) {
    with_bins([&](auto parts) { parts.keep(find_cut(parts.count(source))); });
  }

  // The two halves of `narrow`, for counts that several blocks add up in between.

  template <class Source>
  __device__ void count(Source& source) {
    with_bins([&](auto parts) { parts.count(source); });
  }

  __device__ void narrow_by(const int* counts) {
    with_bins([&](auto parts) { parts.keep(find_cut(counts)); });
  }

 private:
  __device__ static bool precedes(Entry a, Entry b) {
    return a.standing < b.standing || (a.standing == b.standing && a.column < b.column);
  }

  /// Bins go by standing, or among ties by column.
  template <class Action>
  __device__ void with_bins(Action action) {
    if (first_.standing < last_.standing) {
      action(Bins(first_.standing, last_.standing, [](Entry entry) { return entry.standing; }));
    } else {
      action(Bins(first_.column, last_.column, [tie = last_.standing](Entry entry) {
        return entry.standing == tie ? entry.column : -1;
      }));
    }
  }

  /// Gives the places to the lowest bins, and returns the last that gets any.
  __device__ unsigned find_cut(const int* counts) {
    constexpr unsigned bins_each = bins / threads;
    Shared& shared = *shared_memory<Shared>();
    const unsigned own = threadIdx.x * bins_each;
    int total = 0;
    for (unsigned i = 0; i < bins_each; ++i) total += counts[own + i];
    int places = cut_.places - group_.sum_before(total);
    for (unsigned i = 0; i < bins_each; ++i) {
      const int count = counts[own + i];
      if (places > 0 && places <= count) shared.cut = {own + i, count, places};
      places -= count;
    }
    __syncthreads();
    cut_ = shared.cut;
    return cut_.bin;
  }

  Entry first_{0, 0};
  Entry last_;
  Cut cut_;
  BlockGroup group_;
};

/// The result for one row.
template <bool masked>
struct Output {
  View y;
  MaskView mask;
  Index m, r;

  /// Writes the entries of `source`. Those that still contend are kept, and join the shortlist.
  template <class Source>
  __device__ void write(Source& source, const Search& search) const {
    source.template for_each<true>([&](Entry entry, float value) {
      bool wins = search.is_ahead(entry.standing);
      if (search.is_level(entry.standing)) {
        wins = !search.has_lost(entry);
        if (wins && !search.settled() && !search.has_won(entry)) Shortlist::add(entry);
      }
      store(entry.column, value, wins);
    });
  }

  /// Once the shortlist has all of the row's contenders, takes back those that lose.
  __device__ void settle(Search& search) const {
    if (search.settled()) return;
    const Shortlist shortlist;
    while (!search.settled()) search.narrow(shortlist);
    Shortlist::for_each([&](Entry entry) {
      if (search.has_lost(entry)) store(entry.column, 0, false);
    });
  }

  __device__ void store(int c, float value, bool wins) const {
    __stcs(&y(m, r, c), wins ? value : 0.F);
    if constexpr (masked) mask(m, r, c) = wins ? 1 : 0;
  }
};

/// A block takes a multiprocessor's registers, and results bypass the cache where they can. Both
/// leave room there for the rows that will be read again.
template <bool masked>
__global__ void __launch_bounds__(threads, 1) kwta(ConstView x, View y, MaskView mask, int k) {
  const Index m = blockIdx.x / static_cast<unsigned>(x.rows);
  const Index r = blockIdx.x % static_cast<unsigned>(x.rows);
  Row row(x.row(m, r), static_cast<int>(x.cols));
  Search search(static_cast<int>(x.cols), k);
  if (threadIdx.x == 0) shared_memory<Shared>()->listed = 0;
  do {
    search.narrow(row);
  } while (search.crowded());

  const Output<masked> output{y, mask, m, r};
  output.write(row, search);
  output.settle(search);
}

}  // namespace troupe::cuda::streamed
