#pragma once

// Whole training set-ups as plain data, for programs that choose one at run time.

#include <algorithm>
#include <optional>
#include <variant>
#include <vector>

#include "troupe/combiners/average.hpp"
#include "troupe/combiners/gated_argmax.hpp"
#include "troupe/combiners/kwta.hpp"
#include "troupe/layers/bagged.hpp"
#include "troupe/layers/dropout.hpp"
#include "troupe/layers/relu.hpp"
#include "troupe/optimizers/adam.hpp"
#include "troupe/optimizers/sgd.hpp"
#include "troupe/samplers/probably_out.hpp"
#include "troupe/samplers/scale_out.hpp"
#include "troupe/samplers/single_out.hpp"
#include "troupe/train/fit.hpp"

namespace troupe {

struct Recipe {
  using Samplers = std::variant<ProbablyOut, SingleOut, ScaleOut>;

  Index members = 1;
  std::variant<Independent, Average, Kwta, GatedArgmax> combiner{};
  /// The width of each hidden layer of ReLUs.
  std::vector<Index> hidden{};
  /// Bags every hidden layer.
  std::optional<Samplers> bagging{};
  std::optional<int> average_every{};
  /// After every hidden layer.
  float dropout = 0;
  std::variant<Sgd, Adam> optimizer{};
  FitOptions options{};
};

/// From Agarap and Azcarraga, "k-Winners-Take-All Ensemble Neural Network".
inline Recipe kwta_paper() {
  return {.members = 5,
          .combiner = Kwta{.keep = 0.75},
          .hidden = {100},
          .optimizer = Sgd{.rate = 0.1F, .momentum = 0.9F, .weight_decay = 1e-5F},
          .options = {.epochs = 20, .batch = 100, .validation = 0.1, .schedule = Plateau{}}};
}

/// From Yi, "Internal node bagging", on MNIST.
inline Recipe bagging_paper() {
  return {.hidden = {128, 128},
          .bagging = SingleOut{.group = 4},
          .optimizer = Adam{.rate = 1e-3F},
          .options = {.epochs = 200,
                      .batch = 128,
                      .validation = 0,
                      .schedule = Phases{{1, 0.1F}},
                      .initialization = Initialization::xavier}};
}

template <class Device = Cpu>
Model fit(const Recipe& recipe, const Dataset& data, Device device = Device()) {
  expect_below_one("Recipe", "dropout", recipe.dropout);
  std::vector<AnyLayerOn<Device>> layers;
  for (const Index width : recipe.hidden) {
    if (recipe.bagging) {
      std::visit(
          [&](auto sampler) {
            layers.emplace_back(Bagged{Dense{width}, sampler, recipe.average_every});
          },
          *recipe.bagging);
    } else {
      layers.insert(layers.end(), {Dense{width}, Relu{}});
    }
    if (recipe.dropout > 0) layers.emplace_back(Dropout{recipe.dropout});
  }
  const auto combiner =
      std::visit([](auto c) { return AnyCombinerOn<Device>(c); }, recipe.combiner);
  const auto optimizer =
      std::visit([](auto o) { return AnyOptimizerOn<Device>(o); }, recipe.optimizer);
  return fit(Ensemble{recipe.members, Sequential{layers}, combiner}, data, optimizer,
             recipe.options, std::move(device));
}

}  // namespace troupe
