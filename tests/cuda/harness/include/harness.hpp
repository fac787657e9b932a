#pragma once

// Runs CUDA source on the host, for tests. The other headers in this folder stand in for the
// toolkit's. Each thread of a block is a fiber that runs until it has to wait for another, so a
// missing barrier gives a wrong result instead of a rare one.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace troupe::harness {

/// The order in which blocks, warps, lanes and a graph's parallel branches take their turns.
enum class Order { forward, backward, shuffled };

inline Order order = Order::shuffled;

/// Clear it to see what `cudaGetDeviceCount` does on a machine without a GPU.
inline bool has_device = true;

/// What the GPU seems to be and kernels to be compiled for, and the CUDA version of the driver.
inline int architecture = 75;
inline int driver_version = 13000;

/// Few, so that kernels which size their grid by them loop on small inputs too.
inline int multiprocessors = 2;

/// Fills fresh device memory and shared memory. It reads as NaN, or as -1.
inline constexpr unsigned char poison = 0xff;

/// What has run since the process began, directly or from a graph.
struct Tally {
  long kernels = 0;
  long early_launches = 0;
  long products = 0;
  /// Those of them whose factors have two bytes.
  long bfloat16_products = 0;
  long allocations = 0;
  /// Calls that make the host wait for the device.
  long waits = 0;
};

inline Tally tally;

using LaneValues = std::array<std::uint64_t, 32>;

// For the intrinsics. `line` tells call sites apart: threads must meet at the same one.

unsigned lane();

/// Waits for the lanes in `mask` and returns the value that each brought.
const LaneValues& meet_warp(unsigned mask, std::uint64_t value, int line);

/// Waits for the whole block.
void meet_block(int line);

using Work = std::function<void()>;

}  // namespace troupe::harness
