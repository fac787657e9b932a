#pragma once

// All that runs on a device. Only device.cpp compiles training, which keeps the build short.

#include "commands.hpp"
#include "troupe/model.hpp"

namespace troupe {
class Dataset;
struct Recipe;
}  // namespace troupe

namespace troupe::cli {

/// The device that the options name.
class Device {
 public:
  /// Throws if it is not there, and warns if this build is slow.
  explicit Device(DeviceOptions options);

  /// The same, with this many threads if it is the CPU.
  Device on_threads(int threads) const {
    Device other = *this;
    other.options_.threads = threads;
    return other;
  }

  Model fit(const Recipe& recipe, const Dataset& data) const;
  Matrix predict(const Model& model, SampleView x) const;
  PredictedWithMembers predict_with_members(const Model& model, SampleView x) const;
  Eigen::VectorXi experts(const Model& model, SampleView x) const;

 private:
  DeviceOptions options_;
};

}  // namespace troupe::cli
