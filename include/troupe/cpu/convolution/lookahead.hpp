#pragma once

#include <span>

#include "troupe/cpu/simd.hpp"

namespace troupe::cpu {

/// Brings what the next run of pixels needs into the second-level cache, a little at a time, while
/// the processor is busy with this run's products.
class Lookahead {
 public:
  /// That fetch all of it.
  static constexpr Index steps = 32;

  /// `count` values, from `first` on. They need not exist. At most three times.
  template <class T>
  void add(const T* base, Index first, Index count) {
    constexpr Index size = sizeof(T);
    ranges_[size_++] = {base, first * size, divide_up(count * size, steps * 64)};
  }

  void step(Index count = 1) {
    if ((taken_ += count) > steps) return;
    for (Range& range : std::span(ranges_, size_)) {
      for (Index i = 0; i < count * range.lines; ++i, range.offset += 64) {
        simd::prefetch(range.base, range.offset);
      }
    }
  }

 private:
  struct Range {
    const void* base;
    Index offset;
    /// In each step.
    Index lines;
  };

  Range ranges_[3]{};
  std::size_t size_ = 0;
  Index taken_ = 0;
};

}  // namespace troupe::cpu
