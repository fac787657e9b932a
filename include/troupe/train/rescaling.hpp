#pragma once

#include <algorithm>
#include <vector>

#include "troupe/cpu/device.hpp"
#include "troupe/operations/elementwise.hpp"

namespace troupe {

/// The operation that multiplies each column by its scale, and adds its offset.
inline Operation rescaling(const std::vector<float>& scales, const std::vector<float>& offsets) {
  const auto tensor = [](const std::vector<float>& row) {
    return Tensor(1, 1, std::ssize(row), [&](View to) { std::ranges::copy(row, to.data); });
  };
  return Operation(Rescale{}, {tensor(scales), tensor(offsets)});
}

}  // namespace troupe
