// A model's operations, compiled for the GPU's kernels.

#include "troupe/operations.hpp"

#include <utility>

#include "parts.hpp"

namespace troupe {

void Cuda::apply(const Operation& operation, Tensors tensors, Operation::Views inputs, View y) {
  // Prediction is in float32, also on a device that trains.
  const struct Restore {
    Precision& precision;
    Precision before = std::exchange(precision, Precision::float32);
    ~Restore() { precision = before; }
  } restore{parts_->precision};
  const auto run = [&](const auto& known) {
    Operation::apply_as(known, *this, tensors, inputs, y);
  };
  if (visit_primitive(operation, run)) return;
  fail("predict", "the operation \"", operation.name(),
       "\" is not built in, so it cannot run on a GPU; predict on the CPU");
}

}  // namespace troupe
