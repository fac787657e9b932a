// The kernels of troupe's own policies.

#include "troupe/core/formulas.hpp"
#include "troupe/cuda/policy_kernels.cuh"
#include "troupe/layers/dropout.hpp"
#include "troupe/optimizers/adam.hpp"
#include "troupe/optimizers/sgd.hpp"
#include "troupe/samplers/probably_out.hpp"
#include "troupe/samplers/scale_out.hpp"
#include "troupe/samplers/single_out.hpp"

namespace troupe::cuda {

template struct FormulaKernel<Rectify, 1>;
template struct FormulaKernel<RectifyGradient, 2>;
template struct FormulaKernel<Times, 1>;
template struct FormulaKernel<Add, 2>;
template struct FormulaKernel<Multiply, 2>;
template struct FormulaKernel<MultiplyAdd, 3>;

template struct SamplerKernels<Dropout>;
template struct SamplerKernels<GroupMean>;
template struct SamplerKernels<ProbablyOut>;
template struct SamplerKernels<ScaleOut>;
template struct SamplerKernels<SingleOut>;

template struct OptimizerKernel<Adam>;
template struct OptimizerKernel<Sgd>;

}  // namespace troupe::cuda
