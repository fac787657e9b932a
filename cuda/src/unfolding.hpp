#pragma once

// From a convolution's images and weights to planes, and back for their gradients.

#include <cuda_runtime.h>

#include "rounding.hpp"
#include "troupe/core/window.hpp"
#include "troupe/cuda/convolution.hpp"

namespace troupe::cuda {

/// Winograd's tiles are always in float32.
void unfold(const Window& window, const Tiles& tiles, ConstView x, Format format, Planes out,
            cudaStream_t stream);

/// Writes the rows of `dx` that `tiles` cover.
void fold_back(const Window& window, const Tiles& tiles, Planes gradient, View dx,
               cudaStream_t stream);

void unfold_weights(bool winograd, ConstView weights, Planes out, cudaStream_t stream);
void fold_weights(bool winograd, Planes gradient, View out, cudaStream_t stream);

/// Each row of `out` takes the sum of as many rows of `in`, and keeps what it held if `adds`.
void sum_rows(ConstView in, View out, bool adds, cudaStream_t stream);

}  // namespace troupe::cuda
