#pragma once

#include <algorithm>
#include <span>

#include "troupe/core/buffer.hpp"
#include "troupe/cpu/elementwise.hpp"

namespace troupe::cpu {

/// An input, and copies of it for the threads after the first.
struct Copies {
  ConstView original;
  float* copies = nullptr;
  Index count = 0;

  ConstView of(Index share) const {
    ConstView view = original;
    if (share > 0 && share <= count) view.data = copies + (share - 1) * view.rows * view.stride;
    return view;
  }
};

/// A step's input. Threads that share a layer by columns each read all of it, and gathering it
/// again from the data set costs them less than fetching it from the core that did. So if the last
/// step was shared in that way, each thread gathers a copy of its own.
class Batch {
 public:
  /// Where this step's input `x` and its copies go.
  Copies start(View x) {
    const Index size = x.rows * x.stride * Index{sizeof(float)};
    return x_ = {x, memory_.as<float>(), std::min(readers_ - 1, memory_.bytes() / size)};
  }

  /// `x` with its copies, if it is this step's input.
  Copies find(ConstView x) const { return x.data == x_.original.data ? x_ : Copies{x}; }

  /// Notes that this many threads each read all of `x`.
  void note_readers(ConstView x, Index readers) {
    const Index size = x.rows * x.stride * Index{sizeof(float)};
    if (x.data != x_.original.data || size > largest) return;
    readers_ = std::max(readers_, readers);
    if (memory_.bytes() < (readers_ - 1) * size) {
      memory_ = Buffer((readers_ - 1) * size);
      x_.count = 0;
    }
  }

 private:
  /// A larger batch does not stay in its core's cache anyway.
  static constexpr Index largest = 1 << 20;

  Copies x_;
  Buffer memory_;
  Index readers_ = 1;
};

inline void gather_copies(Team& team, SampleView from, std::span<const int> rows, float scale,
                          Copies x) {
  const auto place = [&](Index share) {
    const ConstView copy = x.of(share);
    return View::matrix(const_cast<float*>(copy.data), copy.rows, copy.cols, copy.stride);
  };
  if (x.count == 0) return gather(team, from, rows, scale, place(0));
  team.split({x.count + 1, Team::worth_all}, [&](Share share) {
    Team alone(1);
    gather(alone, from, rows, scale, place(share.number));
  });
}

}  // namespace troupe::cpu
