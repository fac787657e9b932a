#pragma once

// Kernels over all the values of a view that need no policy.

#include <cuda_runtime.h>

#include "troupe/core/step.hpp"

namespace troupe::cuda {

/// The training data, and where a step wants its rows of it.
struct Batch {
  SampleView inputs;
  float scale;
  /// Classes travel as the bits that they are.
  ConstView all_targets, all_weights;
  const int* order;
  /// Where the batch starts in `order`.
  const Index* first;
  View x;
  View targets, weights;
};

void gather(const Batch& batch, cudaStream_t stream);

void sum_groups(ConstView nodes, float scale, View out, cudaStream_t stream);
void average_groups(View nodes, Index group, cudaStream_t stream);

/// Adds `bias` to every row, then applies a ReLU if `relu`.
void add_bias(ConstView bias, bool relu, View y, cudaStream_t stream);

inline constexpr int clip_blocks = 256;

/// `squares` is room for `clip_blocks` sums.
void clip(ParameterRun run, float limit, double* squares, cudaStream_t stream);

}  // namespace troupe::cuda
