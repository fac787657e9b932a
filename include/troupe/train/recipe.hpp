#pragma once

// Whole training set-ups as plain data, for programs that choose one at run time.

#include <algorithm>
#include <optional>
#include <variant>
#include <vector>

#include "troupe/combiners/average.hpp"
#include "troupe/combiners/gated_argmax.hpp"
#include "troupe/combiners/kwta.hpp"
#include "troupe/layers/augment.hpp"
#include "troupe/layers/bagged.hpp"
#include "troupe/layers/cnn.hpp"
#include "troupe/layers/dropout.hpp"
#include "troupe/layers/relu.hpp"
#include "troupe/layers/standardise_image.hpp"
#include "troupe/optimizers/adam.hpp"
#include "troupe/optimizers/sgd.hpp"
#include "troupe/samplers/probably_out.hpp"
#include "troupe/samplers/scale_out.hpp"
#include "troupe/samplers/single_out.hpp"
#include "troupe/train/refit.hpp"
#include "troupe/train/standardising.hpp"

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
  /// Before the first layer. Members share its mask.
  float input_dropout = 0;
  /// Standardises an array's columns by the training rows. The model does the same.
  bool standardise = false;
  /// The most ramps for each of a table's columns of numbers. With 0 they are standardised.
  Index bins = 0;
  /// Above 0, the run with validation only finds how long to train. The model comes from a second
  /// run on all rows, of this many times the best epoch, and at most `options.epochs`.
  double refit = 0;
  /// The width of a `cnn` before the hidden layers. Its convolutions count as hidden layers too.
  std::optional<double> cnn{};
  /// Standardises each image by its own mean and deviation.
  bool standardise_image = false;
  Augment augment{.shift = 0};
  /// Whether a table's dates give their hour, weekday and season beside their trend.
  bool calendar = true;
  /// Among more than 16 categories, those in fewer training rows than this count as unseen.
  Index rare = 0;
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

/// From the same paper, on CIFAR-10 and SVHN.
inline Recipe bagging_paper_cnn() {
  Recipe recipe = bagging_paper();
  recipe.hidden.clear();
  recipe.cnn = 1;
  recipe.bagging = ProbablyOut{.group = 2};
  recipe.standardise_image = true;
  recipe.augment = {.shift = 4, .flip = true};
  recipe.options.epochs = 300;
  recipe.options.schedule = Phases{{1, 0.2F, 0.05F}};
  return recipe;
}

/// The layers of one member.
template <class Device = Cpu>
std::vector<AnyLayerOn<Device>> layers_of(const Recipe& recipe) {
  expect_below_one("Recipe", "dropout", recipe.dropout);
  expect_below_one("Recipe", "input_dropout", recipe.input_dropout);
  const auto hidden = [bagging = recipe.bagging, interval = recipe.average_every,
                       dropout = recipe.dropout](auto linear) {
    std::vector<AnyLayerOn<Device>> parts;
    if (bagging) {
      std::visit(
          [&](auto sampler) {
            parts.emplace_back(Bagged{linear, sampler, interval});
          },
          *bagging);
    } else {
      parts.insert(parts.end(), {linear, Relu{}});
    }
    if (dropout > 0) parts.emplace_back(Dropout{dropout});
    return AnyLayerOn<Device>(Sequential{parts});
  };
  std::vector<AnyLayerOn<Device>> layers;
  if (recipe.standardise_image) layers.emplace_back(StandardiseImage{});
  if (recipe.augment.shift != 0 || recipe.augment.flip) layers.emplace_back(recipe.augment);
  if (recipe.input_dropout > 0) layers.emplace_back(Dropout{recipe.input_dropout});
  if (recipe.cnn) layers.emplace_back(cnn(*recipe.cnn, hidden));
  for (const Index width : recipe.hidden) layers.push_back(hidden(Dense{width}));
  return layers;
}

template <class Device>
Fitted fit_with_history(const Recipe& recipe, Dataset data, Device device) {
  const auto combiner =
      std::visit([](auto c) { return AnyCombinerOn<Device>(c); }, recipe.combiner);
  const auto optimizer =
      std::visit([](auto o) { return AnyOptimizerOn<Device>(o); }, recipe.optimizer);
  const Ensemble network{recipe.members, Sequential{layers_of<Device>(recipe)}, combiner};
  const FitOptions& options = recipe.options;
  if (!recipe.standardise || !data.input_layers().empty()) {
    return fit_twice(network, data, optimizer, options, recipe.refit, std::move(device));
  }
  if (options.validation > 0) data = with_copies_together(data);
  const auto training = [&] { return split(data, options.validation, options.seed).kept; };
  const BasicView<const double> doubles = data.inputs().view().doubles;
  const Origins origins = doubles ? origins_of(doubles, training().rows()) : Origins{};
  data = measured_from(origins, data);
  Fitted fitted = fit_twice(network, data.with_input_layers(standardising(training())), optimizer,
                            options, recipe.refit, std::move(device));
  ModelParts parts = fitted.model.parts();
  parts.input_origins = origins;
  parts.extents = extents_of(data);
  fitted.model = Model(std::move(parts));
  return fitted;
}

template <class Device = Cpu>
Model fit(const Recipe& recipe, const Dataset& data, Device device = Device()) {
  return fit_with_history(recipe, data, std::move(device)).model;
}

}  // namespace troupe
