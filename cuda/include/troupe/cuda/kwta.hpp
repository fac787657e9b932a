#pragma once

#include <cuda_runtime.h>

#include "troupe/core/view.hpp"

namespace troupe::cuda {

// The views point to device memory. Both functions only queue work on `stream`: they neither
// allocate nor wait, so a graph can capture them.

/// Keeps the k largest values in each row of each member and sets the rest to 0. Ties go to the
/// lower index, -0 equals +0 and NaN ranks highest. `y` may be `x`, and `mask` may be empty.
void kwta(ConstView x, View y, MaskView mask, Index k, cudaStream_t stream);

/// Passes the gradient to the winners that `kwta` marked. `dx` may be `dy`.
void kwta_gradient(ConstMaskView mask, ConstView dy, View dx, cudaStream_t stream);

}  // namespace troupe::cuda
