#pragma once

// The kernels that depend on a policy's formula. The library holds them for its own policies. For
// one of yours, include troupe/cuda/policy_kernels.cuh in a .cu file and instantiate its struct:
//
//     template struct troupe::cuda::FormulaKernel<Swish, 1>;
//     template struct troupe::cuda::SamplerKernels<MyMasks>;
//     template struct troupe::cuda::OptimizerKernel<Lion>;

#include <cuda_runtime.h>

#include <cstddef>
#include <span>

#include "troupe/core/random.hpp"
#include "troupe/core/step.hpp"
#include "troupe/cuda/convolution.hpp"

namespace troupe::cuda {

/// For `Cuda::map` with that many inputs.
template <class Formula, std::size_t inputs>
struct FormulaKernel {
  static void map(Formula formula, View out, std::span<const ConstView, inputs> in,
                  cudaStream_t stream);
};

/// What a layer's masks are drawn from. The pointers lead to device memory.
struct MaskSource {
  Stream layer;
  const Tick* tick;
  const float* quantiles;
};

template <class Masks>
struct SamplerKernels {
  static void sample(Masks sampler, MaskSource source, ConstView nodes, View y,
                     cudaStream_t stream);
  static void gradient(Masks sampler, MaskSource source, ConstView dy, View nodes,
                       cudaStream_t stream);

  // The same for a convolution.
  static void mix(Masks sampler, MaskSource source, const Nodes& nodes, View y,
                  cudaStream_t stream);
  static void spread(Masks sampler, MaskSource source, const Nodes& nodes, ConstView dy,
                     cudaStream_t stream);
};

template <class Optimizer>
struct OptimizerKernel {
  static void update(Optimizer optimizer, const Tick* tick, ParameterRun run, cudaStream_t stream);
  static void update_paced(Optimizer optimizer, const Tick* tick, const PacedParameter& paced,
                           cudaStream_t stream);
};

}  // namespace troupe::cuda
