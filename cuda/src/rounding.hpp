#pragma once

// Factors of products in bfloat16.

#include <cuda_runtime.h>

#include "troupe/core/view.hpp"

namespace troupe::cuda {

/// What a view of a factor holds.
enum class Format {
  float32,
  /// Floats whose lower halves are zero, for a GPU whose tensor cores lack bfloat16.
  widened,
  /// Values of two bytes, which the view's sizes and strides then count.
  bfloat16
};

/// The rows of `to` must be aligned.
void copy_as(Format format, ConstView from, View to, cudaStream_t stream);

}  // namespace troupe::cuda
