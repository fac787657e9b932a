// Group sampling, averaging and folding in bytes a second, read and written, beside a memory copy;
// and what the zeros of an activation save the layer after it.

#include <benchmark/benchmark.h>

#include <cstring>

#include "troupe/troupe.hpp"

namespace troupe::bench::groups_benchmark {
namespace {

/// Normal values, laid out as a batch is.
struct Values {
  Buffer memory;
  View view;

  Values(Index rows, Index cols)
      : memory(rows * padded(cols) * Index{sizeof(float)}),
        view(View::matrix(memory.as<float>(), rows, cols, padded(cols))) {
    Draws<float> draws{Stream(0).fork(rows), 0, normal_quantiles().data()};
    for (Index i = 0; i < view.size(); ++i, ++draws.position)
      view(0, i / cols, i % cols) = draws.normal();
  }
};

/// What a kernel over groups works on.
struct Groups {
  Cpu cpu;
  int group;
  View nodes;
  View outputs;
};

/// Registers a kernel, which returns how many floats it read and wrote.
void add(const char* name, Index (*kernel)(Groups&)) {
  const auto run = [kernel](benchmark::State& state) {
    const Values nodes(state.range(0), state.range(1) * state.range(2));
    const Values outputs(state.range(0), state.range(1));
    Groups groups{Cpu(), static_cast<int>(state.range(2)), nodes.view, outputs.view};
    Index floats = 0;
    for ([[maybe_unused]] auto iteration : state) {
      floats += kernel(groups);
      benchmark::ClobberMemory();
    }
    state.SetBytesProcessed(floats * Index{sizeof(float)});
  };
  auto* benchmark = benchmark::RegisterBenchmark(name, run);
  benchmark->ArgNames({"rows", "width", "group"})->UseRealTime()->Unit(benchmark::kMicrosecond);
  benchmark->Args({128, 32, 4})->Args({128, 128, 4})->Args({128, 1000, 2})->Args({16384, 256, 4});
}

/// The nodes that a sampler trains: all of them or, in scale out, one a group.
View trained(const Groups& groups, const auto& sampler) {
  return groups.nodes.middle_cols(0, groups.outputs.cols * sampler.nodes());
}

template <class Masks>
Index sample(Groups& groups) {
  const Masks sampler{.group = groups.group};
  groups.cpu.sample(sampler, Stream(1), trained(groups, sampler), groups.outputs);
  return trained(groups, sampler).size() + groups.outputs.size();
}

template <class Masks>
Index sample_gradient(Groups& groups) {
  const Masks sampler{.group = groups.group};
  groups.cpu.sample_gradient(sampler, Stream(1), groups.outputs, trained(groups, sampler));
  return trained(groups, sampler).size() + groups.outputs.size();
}

/// The forward product of a square layer, on the output of `activation`.
void time_layer_after(benchmark::State& state, const auto& activation) {
  const Index width = state.range(0);
  const Values x(128, width);
  const Values weights(width, width);
  const Values bias(1, width);
  const Values y(128, width);
  Cpu cpu;
  activation.apply(cpu, {}, x.view, x.view);
  for ([[maybe_unused]] auto iteration : state) {
    cpu.affine(x.view, weights.view, bias.view, false, y.view);
    benchmark::ClobberMemory();
  }
}

[[maybe_unused]] const bool registered = [] {
  add("groups/probably_out", sample<ProbablyOut>);
  add("groups/single_out", sample<SingleOut>);
  add("groups/scale_out", sample<ScaleOut>);
  add("groups/probably_out_gradient", sample_gradient<ProbablyOut>);
  add("groups/single_out_gradient", sample_gradient<SingleOut>);
  add("groups/scale_out_gradient", sample_gradient<ScaleOut>);
  add("groups/average", [](Groups& groups) {
    groups.cpu.average_groups(groups.nodes, groups.group);
    return 2 * groups.nodes.size();
  });
  add("groups/fold", [](Groups& groups) {
    groups.cpu.sum_groups(groups.nodes, 0.25F, groups.outputs);
    return groups.nodes.size() + groups.outputs.size();
  });
  add("groups/memcpy", [](Groups& groups) {
    const Index half = groups.nodes.size() / 2;
    std::memcpy(groups.nodes.data, groups.nodes.data + half, half * sizeof(float));
    return 2 * half;
  });

  const auto add_layer = [](const char* name, auto activation) {
    benchmark::RegisterBenchmark(
        name, [=](benchmark::State& state) { time_layer_after(state, activation); })
        ->ArgName("width")
        ->Arg(256)
        ->Arg(1024)
        ->UseRealTime()
        ->Unit(benchmark::kMicrosecond);
  };
  add_layer("dense_after/relu", Relu{});
  add_layer("dense_after/kwinners", KWinners{.keep = 0.1});
  return true;
}();

}  // namespace
}  // namespace troupe::bench::groups_benchmark
