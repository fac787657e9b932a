#pragma once

#include <cuda_runtime.h>

#include <array>
#include <functional>
#include <memory>
#include <span>

#include "troupe/core/formula/trace.hpp"
#include "troupe/core/objective.hpp"
#include "troupe/core/operation.hpp"
#include "troupe/core/window.hpp"
#include "troupe/cuda/memory.hpp"
#include "troupe/cuda/policy_kernels.hpp"

namespace troupe {

struct CudaOptions {
  /// Lets cuBLAS round its factors to 10 bits of mantissa, for the tensor cores of sm_80 and later.
  bool tf32 = false;
  /// Products of at least this many multiply-adds go to cuBLAS. Smaller ones are quicker in
  /// troupe's own kernels, which run several in one launch.
  double cublas_from = 4e8;
  /// A convolution unfolds as many images at a time as fit in about this, and at least one.
  Index unfold_bytes = Index{1} << 28;
};

/// A GPU as a device: the one that is current when this is made. Its members mean what those of
/// `Cpu` do.
///
/// Views point into memory from `allocate`, and weights are never cut into panels. Steps only queue
/// work: the host waits for them at the end of the epoch, or to copy. A device serves one thread at
/// a time, and using it makes its GPU that thread's current one.
class Cuda {
 public:
  /// Throws if there is no GPU, no driver for it or no cuBLAS.
  Cuda() : Cuda(CudaOptions{}) {}
  explicit Cuda(CudaOptions options);

  Cuda another() const;
  static int threads() { return 0; }

  /// For a kernel of your own, which then follows all that the device was asked to do so far. Ask
  /// again for each launch.
  cudaStream_t stream();

  // Memory

  using Memory = cuda::Memory;

  /// The bytes that are still free.
  double capacity() const;
  Memory allocate(Index bytes);
  void upload(ConstView from, Panels to);
  void download(ConstPanels from, View to);

  // Training runs

  /// Copies the data to the GPU. Bytes stay bytes.
  void load(SampleView inputs, float scale, const Targets& targets);
  /// Of the factors of products and convolutions, but for those of `apply`. Set it between epochs.
  void set_precision(Precision precision);
  void start_epoch(std::span<const int> order);
  void resume(std::int64_t steps, Tally tally);

  /// Runs `body` only to record it, when an epoch starts or the number of rows changes. Memory that
  /// it uses must last until the host next waits.
  template <class Body>
  void step(Index rows, float rate, const Body& body) {
    replay(rows, rate, std::cref(body));
  }

  Tally rehearse(const std::function<void()>& body);
  Tally finish_epoch();
  void gather(View x, const BatchTargets& targets);
  void tally(ConstView losses);

  // Optimizers

  struct Update {
    std::function<void(const Tick*, ParameterRun, cudaStream_t)> run;
    std::function<void(const Tick*, const PacedParameter&, cudaStream_t)> paced;
  };

  template <class Optimizer>
  static Update compile(Optimizer optimizer) {
    using Kernel = cuda::OptimizerKernel<Optimizer>;
    return {std::bind_front(Kernel::update, optimizer),
            std::bind_front(Kernel::update_paced, optimizer)};
  }

  void update(ParameterRun run, const Update& rule);
  void update(const PacedParameter& paced, const Update& rule);
  void clip(ParameterRun run, float limit);

  static constexpr bool fuses_update = false;

  // Linear layers

  void affine(ConstView x, ConstPanels weights, ConstView bias, bool relu, View y);
  void bias_gradient(ConstView y, View dy, View gradient);
  void input_gradient(ConstView dy, ConstPanels weights, View dx);
  void weight_gradient(ConstView x, ConstView dy, Panels gradient);

  // Values and groups

  template <class Formula, class... Inputs>
  void map(Formula formula, View out, Inputs... inputs) {
    const std::array<ConstView, sizeof...(Inputs)> in{inputs...};
    cuda::FormulaKernel<Formula, sizeof...(Inputs)>::map(formula, out, in, stream_for(in, out));
  }

  template <class Formula, class... Inputs>
  void compute(Formula formula, View out, Inputs... inputs) {
    const std::array<ConstView, sizeof...(Inputs)> in{inputs...};
    interpret(trace<sizeof...(Inputs)>(formula), in, out);
  }

  void interpret(const Program& program, std::span<const ConstView> inputs, View out);
  void look_up(ConstView x, ConstView columns, View y);
  void standardise_rows(ConstView x, float epsilon, View y);
  void standardise_rows_gradient(ConstView x, float epsilon, ConstView dy, View dx);

  void kwta(ConstView x, View y, MaskView mask, Index k);
  void kwta_gradient(ConstMaskView mask, ConstView dy, View dx);

  template <class Masks>
  void sample(Masks sampler, Stream stream, ConstView nodes, View y) {
    cuda::SamplerKernels<Masks>::sample(sampler, mask_source(stream), nodes, y,
                                        stream_for({&nodes, 1}, y));
  }

  template <class Masks>
  void sample_gradient(Masks sampler, Stream stream, ConstView dy, View nodes) {
    cuda::SamplerKernels<Masks>::gradient(sampler, mask_source(stream), dy, nodes,
                                          stream_for({&dy, 1}, nodes));
  }

  void sum_groups(ConstPanels nodes, float scale, View out);
  void average_groups(Panels nodes, Index group);

  // Images

  template <class Masks>
  void convolve(const Convolution& conv, Masks sampler, Stream stream, ConstView x, View y) {
    const cuda::MaskSource source = mask_source(stream);
    multiply_windows(conv, sampler.nodes(), x, y, [&](const cuda::Nodes& nodes, cudaStream_t on) {
      cuda::SamplerKernels<Masks>::mix(sampler, source, nodes, y, on);
    });
  }

  template <class Masks>
  void convolve_gradient(const Convolution& conv, Masks sampler, Stream stream, ConstView x,
                         ConstView dy, View weight_gradient, View bias_gradient, View dx) {
    const cuda::MaskSource source = mask_source(stream);
    multiply_windows_back(conv, sampler.nodes(), x, dy, weight_gradient, bias_gradient, dx,
                          [&](const cuda::Nodes& nodes, cudaStream_t on) {
                            cuda::SamplerKernels<Masks>::spread(sampler, source, nodes, dy, on);
                          });
  }

  void max_pool(const Window& window, ConstView x, View y, View choices);
  void max_pool_gradient(const Window& window, ConstView choices, ConstView dy, View dx);
  void jitter(ImageShape image, Index shift, bool flips, Stream masks, ConstView x, View y);

  // Outputs

  void softmax(ConstView x, View y);
  void loss(const Objective& objective, ConstView outputs, const Targets& targets, View losses,
            View gradient);
  void expert_shares(ConstView scores, ConstView weights, View shares);
  void weigh_experts(const Gating& gating, View losses, View df, View gradient);

  // Prediction

  /// Throws unless the operation is one of the `Primitives`.
  void apply(const Operation& operation, Tensors tensors, Operation::Views inputs, View y);

 private:
  struct Parts;
  struct Destroy {
    void operator()(Parts* parts) const;
  };

  /// Makes their GPU the current one.
  Parts& parts() const;

  void replay(Index rows, float rate, const std::function<void()>& body);
  /// Like `stream`, for a kernel that uses only these views.
  cudaStream_t stream_for(std::span<const ConstView> in, View out);
  cuda::MaskSource mask_source(Stream layer);

  /// The parts of a convolution and its gradient that are the same for every sampler.
  using NodeKernel = std::function<void(const cuda::Nodes&, cudaStream_t)>;
  void multiply_windows(const Convolution& conv, Index group, ConstView x, View y,
                        const NodeKernel& mix);
  void multiply_windows_back(const Convolution& conv, Index group, ConstView x, ConstView dy,
                             View weight_gradient, View bias_gradient, View dx,
                             const NodeKernel& spread);

  std::unique_ptr<Parts, Destroy> parts_;
};

}  // namespace troupe
