#pragma once

#include <algorithm>
#include <cstddef>

#include "troupe/core/buffer.hpp"
#include "troupe/core/error.hpp"
#include "troupe/core/view.hpp"
#include "troupe/cpu/machine.hpp"
#include "troupe/cpu/pool.hpp"

namespace troupe::cpu {

/// One thread's part of a job: items [begin, end), and scratch memory of its own.
struct Share {
  Index begin;
  Index end;
  std::byte* scratch;
  Index number = 0;
};

/// What a job asks of a team.
struct Work {
  Index items;
  /// Roughly how many vector instructions the whole job takes. Small jobs stay on one thread.
  Index cost;
  Index scratch_bytes = 0;
};

/// Whether a kernel finds so many floats in the second-level cache, and need not fetch ahead.
constexpr bool stays_in_cache(Index floats) { return floats <= 1 << 18; }

/// The threads and scratch memory that kernels may use. One thread at a time uses a team.
///
/// Kernels split their outputs, never a sum, so no result depends on the number of threads.
class Team {
 public:
  /// 0 threads means as many as this process can keep running.
  explicit Team(int threads = 0) : threads_(threads == 0 ? default_threads() : threads) {
    expect(threads >= 0 && threads <= 1024, "Cpu", "threads", threads, "1 to 1024, or 0 for all");
  }

  /// The cost of a job that is worth a thread for each item.
  static constexpr Index worth_all = Index{1} << 40;

  int threads() const { return threads_; }

  /// How many threads a job of this cost is worth.
  Index shares(Index cost) const { return std::clamp<Index>(cost / least_share, 1, threads_); }

  /// Calls `body(Share)` on even runs of the items. It must not throw.
  template <class Body>
  void split(Work work, const Body& body) {
    const Index count = std::min(shares(work.cost), work.items);
    // The gap keeps one core's prefetcher out of the next one's scratch.
    const Index stride = work.scratch_bytes == 0 ? 0 : round_up(work.scratch_bytes, 128) + 32768;
    scratch_.reserve(count * stride);
    const auto run = [=, &body, scratch = scratch_.as<std::byte>()](Index share) {
      body(Share{work.items * share / count, work.items * (share + 1) / count,
                 scratch + share * stride, share});
    };
    const Pool::Job job = [](const void* context, int share) noexcept {
      (*static_cast<decltype(&run)>(context))(share);
    };
    if (count == 1) job(&run, 0);
    if (count > 1) pool_(static_cast<int>(count), job, &run);
  }

  /// Calls `body(member, row)` for each row of a view. Threads take whole members where they can,
  /// as products do, so that a thread mostly reads what it wrote.
  template <class Body>
  void for_each_row(ConstView view, Index cost_per_vector, const Body& body) {
    const Index rows = view.members * view.rows;
    split({rows, rows * divide_up(view.cols, simd::lanes) * cost_per_vector}, [&](Share share) {
      Index member = share.begin / view.rows;
      Index row = share.begin % view.rows;
      for (Index i = share.begin; i < share.end; ++i) {
        body(member, row);
        if (++row == view.rows) row = 0, ++member;
      }
    });
  }

 private:
  /// A few microseconds of work: less does not pay for moving its data to another core.
  static constexpr Index least_share = 20'000;

  int threads_;
  Buffer scratch_;
  /// The kernels of `troupe::compiled` have a copy of every function, but must use this pool.
  decltype(&Pool::run) pool_ = Pool::run;
};

}  // namespace troupe::cpu
