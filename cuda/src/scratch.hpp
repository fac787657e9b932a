#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "troupe/cuda/memory.hpp"

namespace troupe::cuda {

/// Working memory that each operation on a stream may use for itself.
class Scratch {
 public:
  /// What it outgrows is kept, since a recorded step may use it. So it at least doubles.
  std::span<float> reserve(Index floats) {
    if (floats == 0) return {};
    const Index bytes = floats * Index{sizeof(float)};
    const Index held = blocks_.empty() ? 0 : blocks_.back().bytes();
    if (bytes > held) blocks_.emplace_back(std::max(bytes, 2 * held));
    return {blocks_.back().as<float>(), static_cast<std::size_t>(floats)};
  }

 private:
  std::vector<Memory> blocks_;
};

}  // namespace troupe::cuda
