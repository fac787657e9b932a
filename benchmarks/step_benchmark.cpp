// One training step: gathering the batch, forward, backward and the optimizer.

#include <benchmark/benchmark.h>

#include <cstdlib>

#include "images.hpp"
#include "noise.hpp"
#include "troupe/troupe.hpp"

namespace troupe::bench::step_benchmark {
namespace {

/// Images as floats, one grey level brighter.
Dataset without_zeros(const Dataset& data) {
  const auto pixels = data.inputs().view().bytes;
  const Eigen::Map<const ByteMatrix> x(pixels.data, data.size(), pixels.cols);
  return classification((x.cast<float>().array() + 1) / 255,
                        Eigen::VectorXi::Map(data.classes().data(), data.size()));
}

Dataset quadrants(Index rows, Index features) {
  const Matrix x = normal(rows, features);
  return classification(x, (x.col(0).array() * x.col(1).array() > 0).cast<int>());
}

/// Times whole batches in the second to sixth epochs of a run, as the peers' scripts do.
void time_steps(benchmark::State& state, const Network<Cpu>& network, const Dataset& data,
                const AnyOptimizer& optimizer, Index batch) {
  const Index steps = data.size() / batch;
  const Dataset whole = data.subset({data.rows().begin(), data.rows().begin() + steps * batch});
  while (state.KeepRunningBatch(5 * steps)) {
    state.PauseTiming();
    Trainer trainer(network, whole, optimizer, {.epochs = 200, .batch = batch});
    for (int epoch = 0; epoch < 6; ++epoch) {
      if (epoch == 1) state.ResumeTiming();
      trainer.start_epoch();
      while (trainer.steps_left() > 0) trainer.step();
      trainer.finish_epoch();
    }
  }
}

void time_ensemble(benchmark::State& state, const Dataset& data, Index members, Index batch) {
  time_steps(state, Ensemble{members, Sequential{Dense{100}, Relu{}}, Kwta{}}, data,
             Sgd{.rate = 0.1F, .momentum = 0.9F, .weight_decay = 1e-5F}, batch);
}

/// On noise with labels in turn, as in benchmarks/peers/cnn.py.
void time_cnn(benchmark::State& state, double width, ImageShape image, int steps) {
  constexpr int batch = 128;
  const Eigen::VectorXi labels = labels_in_turn(Index{steps} * batch, 10);
  time_steps(state, cnn(width, ProbablyOut{.group = 2}),
             classification(images(normal(labels.size(), image.size()), image), labels), Adam{},
             batch);
}

void add(const char* name, void (*run)(benchmark::State&)) {
  benchmark::RegisterBenchmark(name, run)->UseRealTime()->Unit(benchmark::kMicrosecond);
}

[[maybe_unused]] const bool registered = [] {
  using benchmark::State;
  add("ensemble/fashion", [](State& state) { time_ensemble(state, fashion(), 5, 100); });
  if (std::getenv("TROUPE_MNIST") != nullptr) {
    add("ensemble/mnist", [](State& state) {
      static const Dataset data = first_images(std::getenv("TROUPE_MNIST"), 27'000);
      time_ensemble(state, data, 5, 100);
    });
  }
  add("ensemble/dense", [](State& state) {
    static const Dataset data = without_zeros(fashion());
    time_ensemble(state, data, 5, 100);
  });
  add("tabular", [](State& state) { time_ensemble(state, quadrants(20'000, 30), 4, 40); });
  add("bagging", [](State& state) {
    const Bagged layer{Dense{128}, SingleOut{.group = 4}};
    time_steps(state, Sequential{layer, layer}, fashion(), Adam{}, 128);
  });
  add("cnn/0.25", [](State& state) { time_cnn(state, 0.25, {32, 32, 3}, 8); });
  add("cnn/0.5", [](State& state) { time_cnn(state, 0.5, {32, 32, 3}, 4); });
  add("cnn/1", [](State& state) { time_cnn(state, 1, {32, 32, 3}, 2); });
  add("cnn/grey", [](State& state) { time_cnn(state, 0.25, {28, 28, 1}, 8); });
  return true;
}();

}  // namespace
}  // namespace troupe::bench::step_benchmark
