#pragma once

#include <cstddef>
#include <span>

#include "troupe/core/buffer.hpp"
#include "troupe/core/view.hpp"
#include "troupe/cpu/simd.hpp"

namespace troupe::cpu {

/// What a device's convolutions share. Each part grows to fit.
struct ConvolutionMemory {
  Buffer transformed, filters, sums, bias_sums;
};

/// Matrices one after another, with rows of whole vectors.
inline View matrices_in(Buffer& memory, Index count, Index rows, Index cols) {
  const Index stride = round_up(cols, simd::lanes);
  memory.reserve(count * rows * stride * Index{sizeof(float)});
  return {memory.as<float>(), count, rows, cols, rows * stride, stride};
}

/// Hands out a thread's scratch memory.
class Scratch {
 public:
  explicit Scratch(std::byte* memory) : memory_(memory) {}

  /// The bytes that `use(scratch)` takes.
  template <class Use>
  static Index measure(const Use& use) {
    Scratch none(nullptr);
    use(none);
    return none.used_;
  }

  float* take(Index floats) {
    std::byte* start = memory_ == nullptr ? nullptr : memory_ + used_;
    used_ += round_up(floats, 16) * Index{sizeof(float)};
    return reinterpret_cast<float*>(start);
  }

  /// With room for a vector that starts at the last value.
  View take(Index rows, Index cols, Index stride) {
    return View::matrix(take(rows * stride + simd::lanes), rows, cols, stride);
  }

 private:
  std::byte* memory_;
  Index used_ = 0;
};

/// Brings what the next run of pixels needs into the second-level cache, a little at a time, while
/// the processor is busy with this run's products.
class Lookahead {
 public:
  /// `count` of the `area` equal parts of each sample, from part `first` of the whole batch.
  template <class T>
  void add(BasicView<T> view, Index member, Index area, Index first, Index count) {
    if (!view || first / area >= view.rows) return;
    const Index each = view.cols / area;
    ranges_[size_++] = {reinterpret_cast<const char*>(view.row(member, first / area)),
                        first % area * each * Index{sizeof(T)},
                        divide_up(count * each * Index{sizeof(T)}, steps * 64)};
  }

  void step() {
    if (++taken_ > steps) return;
    for (Range& range : std::span(ranges_, size_)) {
      for (Index i = 0; i < range.lines; ++i, range.offset += 64) {
        simd::prefetch(range.start, range.offset);
      }
    }
  }

 private:
  static constexpr Index steps = 32;

  struct Range {
    const char* start;
    Index offset;
    /// In each step.
    Index lines;
  };

  Range ranges_[3]{};
  std::size_t size_ = 0;
  Index taken_ = 0;
};

}  // namespace troupe::cpu
