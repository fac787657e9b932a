#pragma once

// Products that are too small for cuBLAS to fill a GPU with. The terms of each tile are shared
// among threads instead, and several products share a launch.

#include <cuda_runtime.h>

#include <cstddef>
#include <span>

#include "product.hpp"
#include "troupe/core/step.hpp"

namespace troupe::cuda {

inline constexpr std::size_t most_products = 12;

/// Adds all of `losses` to `tally`, unless they are empty.
struct AddLosses {
  ConstView losses{};
  const Tick* tick = nullptr;
  Tally* tally = nullptr;
};

/// Runs one product, or at most `most_products` independent ones that turn `a`, and `add` beside
/// them.
void launch_tiles(std::span<const Product> products, const AddLosses& add, cudaStream_t stream);

}  // namespace troupe::cuda
