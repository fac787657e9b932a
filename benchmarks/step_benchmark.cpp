// One training step: gathering the batch, forward, backward and the optimizer.

#include <benchmark/benchmark.h>

#include <cstdlib>
#include <numeric>
#include <vector>

#include "troupe/io/image_folder.hpp"
#include "troupe/troupe.hpp"

namespace troupe::bench {
namespace {

/// The first images of a folder's training set.
Dataset images(const char* folder, int count) {
  std::vector<int> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return read_labelled(find_image_files(folder).train.value()).dataset().subset(rows);
}

const Dataset& fashion() {
  const char* folder = std::getenv("TROUPE_FASHION_MNIST");
  static const Dataset data = images(folder ? folder : "/usr/share/datasets/fashion-mnist", 27'000);
  return data;
}

/// The same images as floats, one grey level brighter.
Dataset without_zeros(const Dataset& data) {
  const auto pixels = data.inputs().view().bytes;
  const Eigen::Map<const ByteMatrix> x(pixels.data, data.size(), pixels.cols);
  return classification((x.cast<float>().array() + 1) / 255,
                        data.targets().col(0).head(data.size()).cast<int>());
}

Dataset quadrants(Index rows, Index features) {
  Matrix x(rows, features);
  Draws<float> draws{Stream(0), 0, normal_quantiles().data()};
  for (; draws.position < x.size(); ++draws.position) x.data()[draws.position] = draws.normal();
  return classification(x, (x.col(0).array() * x.col(1).array() > 0).cast<int>());
}

/// Times whole batches only, after one epoch that warms the caches.
void time_steps(benchmark::State& state, const Network<Cpu>& network, const Dataset& data,
                const AnyOptimizer& optimizer, Index batch) {
  const auto whole = data.rows().begin() + data.size() / batch * batch;
  Trainer trainer(network, data.subset({data.rows().begin(), whole}), optimizer, {.batch = batch});
  trainer.start_epoch();
  while (trainer.steps_left() > 0) trainer.step();
  for ([[maybe_unused]] auto iteration : state) {
    if (trainer.steps_left() == 0) {
      trainer.finish_epoch();
      trainer.start_epoch();
    }
    trainer.step();
  }
}

void time_ensemble(benchmark::State& state, const Dataset& data, Index members, Index batch) {
  time_steps(state, Ensemble{members, Sequential{Dense{100}, Relu{}}, Kwta{}}, data,
             Sgd{.rate = 0.1F, .momentum = 0.9F, .weight_decay = 1e-5F}, batch);
}

void add(const char* name, void (*run)(benchmark::State&)) {
  benchmark::RegisterBenchmark(name, run)->UseRealTime()->Unit(benchmark::kMicrosecond);
}

[[maybe_unused]] const bool registered = [] {
  using benchmark::State;
  add("ensemble/fashion", [](State& state) { time_ensemble(state, fashion(), 5, 100); });
  if (std::getenv("TROUPE_MNIST") != nullptr) {
    add("ensemble/mnist", [](State& state) {
      static const Dataset data = images(std::getenv("TROUPE_MNIST"), 27'000);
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
  return true;
}();

}  // namespace
}  // namespace troupe::bench
