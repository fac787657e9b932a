#pragma once

// kWTA on rows too few to occupy a GPU, each cut into pieces with a block for each.

#include <cuda_runtime.h>

#include <span>

#include "troupe/core/view.hpp"

namespace troupe::cuda::split {

/// The memory through which the blocks of one row pass their counts.
inline constexpr int ledger_floats = 1 << 15;

/// How many blocks a row should get: its share of the multiprocessors, or 1.
constexpr Index pieces(Index rows, Index width, Index multiprocessors) {
  // The further launches must be a small part of the time that one block would take.
  const bool wide = width > 1 << 20;
  // With more rows than this, their blocks already use much of the memory's bandwidth.
  const bool few = rows > 0 && 4 * rows <= multiprocessors;
  return wide && few ? multiprocessors / rows : 1;
}

/// For rows wider than `ledger_floats`. `scratch` has that many floats for each row, or is empty if
/// `y` is not `x`.
void kwta(ConstView x, View y, MaskView mask, Index k, Index pieces, std::span<float> scratch,
          cudaStream_t stream);

}  // namespace troupe::cuda::split
