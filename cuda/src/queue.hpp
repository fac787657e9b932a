#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "rows.hpp"
#include "tiles.hpp"

namespace troupe::cuda {

/// The memory that a kernel reads through a view of constants, or writes through any other.
struct Access {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  /// The bytes from one row to the next, if only the batch's row of that number uses each.
  Index pitch = 0;
  bool writes = false;

  template <class T>
  Access(BasicView<T> view) : writes(!std::is_const_v<T>) {  // NOLINT(google-explicit-constructor)
    if (!view || view.size() == 0) return;
    begin = reinterpret_cast<std::uintptr_t>(view.data);
    end = reinterpret_cast<std::uintptr_t>(view.row(view.members - 1, view.rows - 1) + view.cols);
    if (view.side_by_side()) pitch = view.stride * Index{sizeof(T)};
  }

  /// For values that every row uses, such as weights.
  static Access whole(Access access) {
    access.pitch = 0;
    return access;
  }

  bool conflicts(const Access& other) const {
    return (writes || other.writes) && begin < other.end && other.begin < end;
  }

  bool conflicts_across_rows(const Access& other) const {
    return conflicts(other) && (pitch == 0 || pitch != other.pitch || begin != other.begin);
  }
};

using Accesses = std::vector<Access>;

/// Saves launches, which are most of the time of a small step. Row tasks wait, to run as one
/// kernel. Sums down the rows, which only the optimizer needs, wait to run as another after that.
/// Neither waits past work that depends on it or that it must come before.
class Queue {
 public:
  explicit Queue(cudaStream_t stream) : stream_(stream) {}

  /// Work waits only during `body`.
  template <class Body>
  void fusing(const Body& body) {
    fusing_ = true;
    try {
      body();
      fusing_ = false;
      flush();
    } catch (...) {
      *this = Queue(stream_);
      throw;
    }
  }

  void add(const RowTask& task, Index rows, const Accesses& accesses) {
    if (any(accesses, by_sums_, &Access::conflicts)) flush();
    if (rows != rows_ || tasks_.size() == most_row_tasks ||
        any(accesses, by_tasks_, &Access::conflicts_across_rows)) {
      flush_tasks();
    }
    rows_ = rows;
    tasks_.push_back(task);
    note(accesses, by_tasks_);
  }

  /// A product that turns `a`.
  void add_sum(const Product& sum) {
    const Accesses accesses{sum.a, sum.b, sum.out};
    if (sums_.size() == most_products || any(accesses, by_sums_, &Access::conflicts)) flush();
    sums_.push_back(sum);
    note(accesses, by_sums_);
  }

  void add_sum(const AddLosses& sum) {
    if (losses_.losses || any({sum.losses}, by_sums_, &Access::conflicts)) flush();
    losses_ = sum;
    note({sum.losses}, by_sums_);
  }

  /// The stream, ready for a kernel that makes these accesses.
  cudaStream_t ready_for(const Accesses& accesses) {
    if (any(accesses, by_sums_, &Access::conflicts)) return flush();
    flush_tasks();
    return stream_;
  }

  /// The stream, ready for anything.
  cudaStream_t flush() {
    flush_tasks();
    by_sums_.clear();
    if (sums_.empty() && !losses_.losses) return stream_;
    launch_tiles(std::exchange(sums_, {}), std::exchange(losses_, {}), stream_);
    return stream_;
  }

 private:
  static bool any(const Accesses& some, const Accesses& others,
                  bool (Access::*related)(const Access&) const) {
    return std::ranges::any_of(some, [&](const Access& one) {
      return std::ranges::any_of(others,
                                 [&](const Access& other) { return (one.*related)(other); });
    });
  }

  void note(const Accesses& accesses, Accesses& waiting) {
    waiting.insert(waiting.end(), accesses.begin(), accesses.end());
    if (!fusing_) flush();
  }

  void flush_tasks() {
    by_tasks_.clear();
    launch_rows(std::exchange(tasks_, {}), rows_, stream_);
  }

  cudaStream_t stream_;
  bool fusing_ = false;
  std::vector<RowTask> tasks_;
  Index rows_ = 0;
  Accesses by_tasks_;
  std::vector<Product> sums_;
  AddLosses losses_;
  Accesses by_sums_;
};

}  // namespace troupe::cuda
