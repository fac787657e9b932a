// A model's operations, compiled for the GPU's kernels.

#include "troupe/operations.hpp"

#include "troupe/cuda/device.hpp"

namespace troupe {

void Cuda::apply(const Operation& operation, Tensors tensors, ConstView x, View y) {
  if (visit_built_in(operation, [&](const auto& known) { known.apply(*this, tensors, x, y); })) {
    return;
  }
  fail("predict", "the operation \"", operation.name(),
       "\" is not built in, so it cannot run on a GPU; predict on the CPU");
}

}  // namespace troupe
