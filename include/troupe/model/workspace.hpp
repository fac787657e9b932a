#pragma once

#include <utility>

#include "troupe/model/blocks.hpp"

namespace troupe {

/// The device and memory that a model predicts with, for one thread at a time. It grows to fit, so
/// later calls on the same model and no more rows allocate nothing.
template <class Device>
class WorkspaceOn {
 public:
  explicit WorkspaceOn(Device device = Device()) : device_(std::move(device)) {}

 private:
  friend class Model;

  Device device_;
  Blocks<Device> blocks_;
};

using Workspace = WorkspaceOn<Cpu>;

}  // namespace troupe
