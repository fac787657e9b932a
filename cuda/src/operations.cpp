// A model's operations, compiled for the GPU's kernels.

#include "troupe/operations.hpp"

#include "troupe/cuda/device.hpp"

namespace troupe {

void Cuda::apply(const Operation& operation, Tensors tensors, Operation::Views inputs, View y) {
  const auto run = [&](const auto& known) {
    Operation::apply_as(known, *this, tensors, inputs, y);
  };
  if (visit_primitive(operation, run)) return;
  fail("predict", "the operation \"", operation.name(),
       "\" is not built in, so it cannot run on a GPU; predict on the CPU");
}

}  // namespace troupe
