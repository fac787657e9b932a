#pragma once

#include <algorithm>
#include <cstdint>
#include <new>
#include <utility>

#include "troupe/cuda/convolution.cuh"
#include "troupe/cuda/elementwise.cuh"
#include "troupe/cuda/policy_kernels.hpp"

namespace troupe::cuda {

template <class Formula, class Inputs>
struct MapValues;

template <class Formula, std::size_t... input>
struct MapValues<Formula, std::index_sequence<input...>> {
  Formula formula;
  View out;
  ConstView in[sizeof...(input)];

  template <class Columns, class Values = typename Columns::Values>
  __device__ void at(Index m, Index r, Columns cols) const {
    await_earlier_kernels();
    const Values x[] = {cols.load(in[input].row(m, r))...};
    cols.store(out.row(m, r), Values::of([&](int i) { return formula(x[input].lane[i]...); }));
  }
};

template <class Formula, std::size_t inputs>
void FormulaKernel<Formula, inputs>::map(Formula formula, View out,
                                         std::span<const ConstView, inputs> in,
                                         cudaStream_t stream) {
  MapValues<Formula, std::make_index_sequence<inputs>> task{formula, out, {}};
  std::copy(in.begin(), in.end(), task.in);
  for_each_pack(task, out, std::all_of(in.begin(), in.end(), aligned), stream);
}

/// The masks of the groups in one row.
template <class Masks>
struct RowMasks {
  Masks sampler;
  Draws<float> first;

  __device__ RowMasks(Masks masks, MaskSource source, Index member, Index position)
      : sampler(masks),
        first{mask_stream(source.layer, source.tick->step, member),
              static_cast<std::uint32_t>(position), source.quantiles} {}

  __device__ float operator()(Index group, int node) const {
    Draws<float> draws = first;
    draws.position += static_cast<std::uint32_t>(group);
    return sampler.mask(draws, node);
  }
};

template <class Masks>
struct SampleGroups {
  Masks sampler;
  MaskSource source;
  ConstView nodes;
  View y;

  template <class Columns, class Values = typename Columns::Values>
  __device__ void at(Index m, Index r, Columns cols) const {
    const RowMasks<Masks> mask(sampler, source, m, r * y.cols);
    await_earlier_kernels();
    Values sum{};
    // Loads that wait together cost as much as one.
    constexpr int together = 4;
    for (int first = 0; first < sampler.nodes(); first += together) {
      const int count = sampler.nodes() - first;
      Values x[together] = {};
#pragma unroll
      for (int j = 0; j < together; ++j) {
        if (j < count) x[j] = cols.load(&nodes(m, r, (first + j) * y.cols));
      }
#pragma unroll
      for (int j = 0; j < together; ++j) {
        const auto add = [&](int i) {
          return sum.lane[i] + mask(cols[i], first + j) * x[j].lane[i];
        };
        if (j < count) sum = Values::of(add);
      }
    }
    cols.store(y.row(m, r), sum);
  }
};

template <class Masks>
struct SpreadGradient {
  Masks sampler;
  MaskSource source;
  ConstView dy;
  View nodes;

  template <class Columns, class Values = typename Columns::Values>
  __device__ void at(Index m, Index r, Columns cols) const {
    const RowMasks<Masks> mask(sampler, source, m, r * dy.cols);
    await_earlier_kernels();
    const Values gradient = cols.load(dy.row(m, r));
    for (int j = 0; j < sampler.nodes(); ++j) {
      const Values share = Values::of([&](int i) { return mask(cols[i], j) * gradient.lane[i]; });
      cols.store(&nodes(m, r, j * dy.cols), share);
    }
  }
};

template <class Masks>
void SamplerKernels<Masks>::sample(Masks sampler, MaskSource source, ConstView nodes, View y,
                                   cudaStream_t stream) {
  for_each_pack(SampleGroups<Masks>{sampler, source, nodes, y}, y, aligned(nodes), stream);
}

template <class Masks>
void SamplerKernels<Masks>::gradient(Masks sampler, MaskSource source, ConstView dy, View nodes,
                                     cudaStream_t stream) {
  for_each_pack(SpreadGradient<Masks>{sampler, source, dy, nodes}, dy, aligned(nodes), stream);
}

template <class Optimizer>
using RuleOf = decltype(std::declval<const Optimizer&>().at(Tick{}));

template <class Optimizer>
__global__ void __launch_bounds__(elementwise_threads)
    update_weights(Optimizer optimizer, const Tick* tick, ParameterRun run) {
  constexpr int slots = Optimizer::slots;
  // Working out a rule may cost more than applying it, so one thread does that for the block.
  auto* shared_rule = shared_memory<RuleOf<Optimizer>>();
  if (threadIdx.x == 0) new (shared_rule) RuleOf<Optimizer>(optimizer.at(*tick));
  __syncthreads();
  const RuleOf<Optimizer> rule = *shared_rule;
  await_earlier_kernels();

  const Index first = (Index{blockIdx.x} * elementwise_threads + threadIdx.x) * 4;
  if (first >= run.size) return;
  // The weights, then each slot of their state.
  Four kept[1 + slots];
  for (int s = 0; s <= slots; ++s) kept[s] = Four::load(run.values + s * run.pitch + first);
  const Four gradient = Four::load(run.gradients + first);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    State<float, slots> state{};
    for (int s = 1; s <= slots; ++s) state[s - 1] = kept[s].lane[i];
    rule(kept[0].lane[i], gradient.lane[i], state);
    for (int s = 1; s <= slots; ++s) kept[s].lane[i] = state[s - 1];
  }
  for (int s = 0; s <= slots; ++s) kept[s].store(run.values + s * run.pitch + first);
}

template <class Optimizer>
void OptimizerKernel<Optimizer>::update(Optimizer optimizer, const Tick* tick, ParameterRun run,
                                        cudaStream_t stream) {
  if (run.size == 0) return;
  launch_early(update_weights<Optimizer>,
               static_cast<unsigned>(divide_up(run.size / 4, elementwise_threads)),
               elementwise_threads, sizeof(RuleOf<Optimizer>), stream, optimizer, tick, run);
}

/// A row of blocks takes a member.
template <class Optimizer>
__global__ void __launch_bounds__(elementwise_threads)
    update_members(Optimizer optimizer, const Tick* tick, PacedParameter paced, unsigned blocks) {
  await_earlier_kernels();
  const Index m = blockIdx.x / blocks;
  auto* rule = shared_memory<RuleOf<Optimizer>>();
  if (threadIdx.x == 0) new (rule) RuleOf<Optimizer>(optimizer.at(paced.tick_of(m, *tick)));
  __syncthreads();
  const View values = paced.parameter.value;
  const Index i = Index{blockIdx.x % blocks} * elementwise_threads + threadIdx.x;
  if (i >= values.rows * values.cols) return;
  float* at = &values(m, i / values.cols, i % values.cols);
  State<float, Optimizer::slots> state{};
  for (int s = 1; s <= Optimizer::slots; ++s) state[s - 1] = at[s * paced.pitch];
  (*rule)(*at, paced.parameter.gradient(m, i / values.cols, i % values.cols), state);
  for (int s = 1; s <= Optimizer::slots; ++s) at[s * paced.pitch] = state[s - 1];
}

template <class Optimizer>
void OptimizerKernel<Optimizer>::update_paced(Optimizer optimizer, const Tick* tick,
                                              const PacedParameter& paced, cudaStream_t stream) {
  const View values = paced.parameter.value;
  const Index blocks = divide_up(values.rows * values.cols, elementwise_threads);
  launch_early(update_members<Optimizer>, static_cast<unsigned>(values.members * blocks),
               elementwise_threads, sizeof(RuleOf<Optimizer>), stream, optimizer, tick, paced,
               static_cast<unsigned>(blocks));
}

}  // namespace troupe::cuda
