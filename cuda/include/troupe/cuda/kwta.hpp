#pragma once

#include <cuda_runtime.h>

#include <span>

#include "troupe/core/view.hpp"

namespace troupe::cuda {

// The views point to device memory. The functions only queue work on `stream`: they neither
// allocate nor wait, so a graph can capture them, and they keep nothing that streams would share.

/// Keeps the k largest values in each row of each member and sets the rest to 0. Ties go to the
/// lower index, -0 equals +0 and NaN ranks highest. `y` may be `x`, and `mask` may be empty.
///
/// A few very wide rows get several blocks each, which keep their counts in `scratch` or else in
/// `y`. In place and without scratch they get one each, which is slower but gives the same bits.
void kwta(ConstView x, View y, MaskView mask, Index k, cudaStream_t stream,
          std::span<float> scratch = {});

/// How much scratch `kwta` can use for this shape on the current GPU; for most shapes none. It may
/// hold anything, and serves one call at a time.
Index kwta_scratch_floats(ConstView x);

/// Passes the gradient to the winners that `kwta` marked. `dx` may be `dy`.
void kwta_gradient(ConstMaskView mask, ConstView dy, View dx, cudaStream_t stream);

}  // namespace troupe::cuda
