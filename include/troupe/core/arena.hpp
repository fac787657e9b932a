#pragma once

#include <cmath>
#include <optional>

#include "troupe/core/error.hpp"
#include "troupe/core/step.hpp"

namespace troupe {

/// All the memory of a training run, in one allocation.
///
/// A network is built twice. The first time the arena only adds up what is asked of it, so that a
/// network too large for the device is refused before anything is allocated.
template <class Device>
class Arena {
 public:
  /// In their order: weights whose update a device may fuse into their gradient, parameters whose
  /// gradient is always stored, those with a pace of their own, and those that do not learn.
  /// Optimizer state and gradients repeat that layout.
  enum Region { weights, others, paced, fixed, scratch };

  bool allocated() const { return memory_.has_value(); }

  /// Room for `count` floats, or null before `allocate`.
  float* take(Region region, double count) {
    const double offset = used_[region];
    used_[region] += std::ceil(count / 16) * 16;
    return allocated() ? start_[region] + static_cast<Index>(offset) : nullptr;
  }

  /// Allocates what has been taken so far, and starts again from the beginning.
  void allocate(Device& device, int state_slots) {
    // The extra five cache lines keep a weight and its state out of the same cache set.
    const double pitch = used_[weights] + used_[others] + used_[paced] + used_[fixed] + 80;
    const double bytes = (pitch * (state_slots + 2) + used_[scratch]) * sizeof(float);
    if (bytes > device.capacity()) {
      fail("Trainer", "the network needs ", bytes / 1e9, " GB; the device has ",
           device.capacity() / 1e9, " GB");
    }
    memory_.emplace(device.allocate(static_cast<Index>(bytes)));
    pitch_ = static_cast<Index>(pitch);
    to_gradient_ = pitch_ * (state_slots + 1);
    start_[weights] = memory_->template as<float>();
    for (int i = others; i <= fixed; ++i)
      start_[i] = start_[i - 1] + static_cast<Index>(used_[i - 1]);
    start_[scratch] = start_[weights] + to_gradient_ + pitch_;
    for (double& used : used_) used = 0;
  }

  /// Where the gradient of these values is.
  View gradient_of(View values) const {
    values.data += to_gradient_;
    return values;
  }

  /// The values themselves for 0, and from 1 up each of an optimizer's slots for them.
  Panels slot_of(Panels values, Index slot) const {
    values.whole.data += slot * pitch_;
    return values;
  }

  Index pitch() const { return pitch_; }

  /// The parameters from the start of one region to that of another.
  ParameterRun run(Region first, Region end) const {
    return {start_[first], start_[first] + to_gradient_, start_[end] - start_[first], pitch_};
  }

 private:
  std::optional<typename Device::Memory> memory_;
  // Counted in doubles, which cannot overflow and are exact for any size that fits.
  double used_[scratch + 1] = {};
  float* start_[scratch + 1] = {};
  Index pitch_ = 0;
  Index to_gradient_ = 0;
};

}  // namespace troupe
