#pragma once

#include <cstddef>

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

}  // namespace troupe::cpu
