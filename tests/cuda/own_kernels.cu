#include "cuda/own_policies.hpp"
#include "troupe/cuda/policy_kernels.cuh"

template struct troupe::cuda::FormulaKernel<troupe::test::Softsign, 1>;
template struct troupe::cuda::SamplerKernels<troupe::test::Blend>;
template struct troupe::cuda::OptimizerKernel<troupe::test::Fading>;
