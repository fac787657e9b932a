#pragma once

#include <algorithm>
#include <cstdint>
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

  template <class Values>
  __device__ void at(Index m, Index r, Index c) const {
    const Values x[] = {Values::load(&in[input](m, r, c))...};
    Values::of([&](int i) { return formula(x[input].lane[i]...); }).store(&out(m, r, c));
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

/// The masks of neighbouring groups in one row.
template <class Masks>
struct RowMasks {
  Masks sampler;
  Draws<float> first;

  __device__ RowMasks(Masks masks, MaskSource source, Index member, Index position)
      : sampler(masks),
        first{mask_stream(source.layer, source.tick->step, member),
              static_cast<std::uint32_t>(position), source.quantiles} {}

  __device__ float operator()(int lane, int node) const {
    Draws<float> draws = first;
    draws.position += lane;
    return sampler.mask(draws, node);
  }
};

template <class Masks>
struct SampleGroups {
  Masks sampler;
  MaskSource source;
  ConstView nodes;
  View y;

  template <class Values>
  __device__ void at(Index m, Index r, Index c) const {
    const RowMasks<Masks> mask(sampler, source, m, r * y.cols + c);
    Values sum{};
#pragma unroll 4
    for (int j = 0; j < sampler.nodes(); ++j) {
      const Values x = Values::load(&nodes(m, r, j * y.cols + c));
      sum = Values::of([&](int i) { return sum.lane[i] + mask(i, j) * x.lane[i]; });
    }
    sum.store(&y(m, r, c));
  }
};

template <class Masks>
struct SpreadGradient {
  Masks sampler;
  MaskSource source;
  ConstView dy;
  View nodes;

  template <class Values>
  __device__ void at(Index m, Index r, Index c) const {
    const Values gradient = Values::load(&dy(m, r, c));
    const RowMasks<Masks> mask(sampler, source, m, r * dy.cols + c);
    for (int j = 0; j < sampler.nodes(); ++j) {
      const Values share = Values::of([&](int i) { return mask(i, j) * gradient.lane[i]; });
      share.store(&nodes(m, r, j * dy.cols + c));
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
struct UpdateWeights {
  static constexpr int slots = Optimizer::slots;

  Optimizer optimizer;
  const Tick* tick;
  ParameterRun run;

  template <class Values>
  __device__ void at(Index /*member*/, Index /*row*/, Index c) const {
    // The weights, then each slot of their state.
    Values kept[1 + slots];
    for (int s = 0; s <= slots; ++s) kept[s] = Values::load(run.values + s * run.pitch + c);
    const Values gradient = Values::load(run.gradients + c);
    const auto rule = optimizer.at(*tick);
    kept[0] = Values::of([&](int i) {
      float weight = kept[0].lane[i];
      State<float, slots> state{};
      for (int s = 1; s <= slots; ++s) state[s - 1] = kept[s].lane[i];
      rule(weight, gradient.lane[i], state);
      for (int s = 1; s <= slots; ++s) kept[s].lane[i] = state[s - 1];
      return weight;
    });
    for (int s = 0; s <= slots; ++s) kept[s].store(run.values + s * run.pitch + c);
  }
};

template <class Optimizer>
void OptimizerKernel<Optimizer>::update(Optimizer optimizer, const Tick* tick, ParameterRun run,
                                        cudaStream_t stream) {
  for_each_pack(UpdateWeights<Optimizer>{optimizer, tick, run},
                View::matrix(run.values, 1, run.size, run.size), true, stream);
}

}  // namespace troupe::cuda
