// One training step: gathering the batch, forward, backward and the optimizer.

#include <benchmark/benchmark.h>

#include <cstdlib>
#include <string>
#include <utility>

#include "images.hpp"
#include "noise.hpp"
#include "precisions.hpp"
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
void time_steps(benchmark::State& state, Precision precision, const Network<Cpu>& network,
                const Dataset& data, const AnyOptimizer& optimizer, Index batch) {
  const Index steps = data.size() / batch;
  const Dataset whole = data.subset({data.rows().begin(), data.rows().begin() + steps * batch});
  while (state.KeepRunningBatch(5 * steps)) {
    state.PauseTiming();
    Trainer trainer(network, whole, optimizer,
                    {.epochs = 200, .batch = batch, .precision = precision});
    for (int epoch = 0; epoch < 6; ++epoch) {
      if (epoch == 1) state.ResumeTiming();
      trainer.start_epoch();
      while (trainer.steps_left() > 0) trainer.step();
      trainer.finish_epoch();
    }
  }
}

void time_ensemble(benchmark::State& state, Precision precision, const Dataset& data, Index members,
                   Index batch) {
  time_steps(state, precision, Ensemble{members, Sequential{Dense{100}, Relu{}}, Kwta{}}, data,
             Sgd{.rate = 0.1F, .momentum = 0.9F, .weight_decay = 1e-5F}, batch);
}

/// On noise with labels in turn, as in benchmarks/peers/cnn.py.
void add_cnn(const std::string& name, const Network<Cpu>& network, Adam optimizer, ImageShape image,
             int steps) {
  add_in_each_precision(name, [=](benchmark::State& state, Precision precision) {
    constexpr int batch = 128;
    const Eigen::VectorXi labels = labels_in_turn(Index{steps} * batch, 10);
    time_steps(state, precision, network,
               classification(images(normal(labels.size(), image.size()), image), labels),
               optimizer, batch);
  });
}

[[maybe_unused]] const bool registered = [] {
  using benchmark::State;
  add_in_each_precision("ensemble/fashion", [](State& state, Precision precision) {
    time_ensemble(state, precision, fashion(), 5, 100);
  });
  if (std::getenv("TROUPE_MNIST") != nullptr) {
    add_in_each_precision("ensemble/mnist", [](State& state, Precision precision) {
      static const Dataset data = first_images(std::getenv("TROUPE_MNIST"), 27'000);
      time_ensemble(state, precision, data, 5, 100);
    });
  }
  add_in_each_precision("ensemble/dense", [](State& state, Precision precision) {
    static const Dataset data = without_zeros(fashion());
    time_ensemble(state, precision, data, 5, 100);
  });
  add_in_each_precision("tabular", [](State& state, Precision precision) {
    time_ensemble(state, precision, quadrants(20'000, 30), 4, 40);
  });
  add_in_each_precision("bagging", [](State& state, Precision precision) {
    const Bagged layer{Dense{128}, SingleOut{.group = 4}};
    time_steps(state, precision, Sequential{layer, layer}, fashion(), Adam{}, 128);
  });
  constexpr ProbablyOut pairs{.group = 2};
  constexpr ImageShape colour{32, 32, 3};
  for (const auto& [width, steps] : {std::pair{0.25, 8}, {0.5, 4}, {1.0, 2}}) {
    add_cnn(message("cnn/", width), cnn(width, pairs), Adam{}, colour, steps);
    add_cnn(message("cnn/plain/", width), cnn(width), Adam{.rate = rate_on_noise}, colour, steps);
  }
  add_cnn("cnn/grey", cnn(0.25, pairs), Adam{}, {28, 28, 1}, 8);
  return true;
}();

}  // namespace
}  // namespace troupe::bench::step_benchmark
