#pragma once

// Only device.cpp compiles what runs on a device, which keeps the build short.

#include "commands.hpp"

namespace troupe {
struct AnyDevice;
struct AnyPredictor;
}  // namespace troupe

namespace troupe::cli {

/// These throw if the device is not there, and warn if this build is slow.
AnyDevice open_device(const DeviceOptions& options);
AnyPredictor open_predictor(const DeviceOptions& options);

}  // namespace troupe::cli
