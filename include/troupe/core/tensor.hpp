#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include "troupe/core/buffer.hpp"
#include "troupe/core/panels.hpp"

namespace troupe {

/// A model's learned values: one matrix for each member, side by side in host memory. It never
/// changes, so copies share it.
class Tensor {
 public:
  /// `fill(View)` writes the values.
  template <class Fill>
  Tensor(Index members, Index rows, Index cols, const Fill& fill) {
    // Narrow matrices gain nothing from padding, and a model file must not unpack to many times
    // its size.
    const Index stride = members * cols < 16 ? members * cols : padded(members * cols);
    memory_ = std::make_shared<Buffer>(rows * stride * Index{sizeof(float)});
    const View values = side_by_side(memory_->as<float>(), members, rows, cols, stride);
    fill(values);
    view_ = values;
  }

  ConstView view() const { return view_; }

 private:
  std::shared_ptr<const Buffer> memory_;
  ConstView view_;
};

/// A tensor of one row.
inline Tensor row_tensor(std::span<const float> values) {
  return {1, 1, std::ssize(values), [&](View to) { std::ranges::copy(values, to.data); }};
}

/// An operation's tensors, where the device can read them.
using Tensors = std::span<const ConstView>;

/// Copies values from a device.
template <class Device>
Tensor snapshot(Device& device, ConstPanels values) {
  const ConstView sizes = values.whole;
  return {sizes.members, sizes.rows, sizes.cols, [&](View to) { device.download(values, to); }};
}

}  // namespace troupe
