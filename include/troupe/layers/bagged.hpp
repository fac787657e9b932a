#pragma once

#include <algorithm>
#include <optional>

#include "troupe/layers/dense.hpp"
#include "troupe/samplers/sampler.hpp"

namespace troupe {

/// Internal node bagging. Each output of `layer` is trained as a group of ReLU nodes, of which
/// `sampler` draws a mix for each sample, and folds to a single node for prediction.
template <class Inner, class GroupSampler>
struct Bagged {
  Inner layer;
  GroupSampler sampler;
  /// Epochs between averagings, in which each node takes its group's mean. Folding is exact only
  /// where a group's nodes agree in sign. By default 20, or a tenth of a shorter run.
  std::optional<int> average_every{};

  struct Trainable {
    Shape shape;
    Dense::Trainable wide;
    Sampling<GroupSampler> sampling;
    View nodes;
    View node_gradient;
    View folded_weights;
    View folded_bias;

    /// It has its ReLU already.
    static bool absorb_relu() { return true; }

    void forward(auto& pass, ConstView x, View y) const {
      wide.forward(pass, x, pass(nodes));
      sampling.forward(pass, pass(nodes), y);
    }

    void backward(auto& pass, ConstView x, ConstView y, View dy, View dx) const {
      sampling.backward(pass, pass(nodes), y, dy, pass(node_gradient));
      wide.backward(pass, x, pass(nodes), pass(node_gradient), dx);
    }

    void fold(auto& device, Operations& out) const {
      device.sum_groups(wide.weights.value, sampling.sampler.mean(), folded_weights);
      device.sum_groups(wide.bias.value, sampling.sampler.mean(), folded_bias);
      Dense::Trainable{shape, {folded_weights}, {folded_bias}, true}.fold(device, out);
    }
  };

  template <class Device>
  auto build(Builder<Device>& builder, Shape input) const {
    static_assert(std::same_as<Inner, Dense>, "troupe: Bagged takes a Dense layer first.");
    static_assert(Sampler<GroupSampler>,
                  "troupe: this is not a sampler. A sampler, such as SingleOut{.group = 4}, has "
                  "the const methods `nodes()`, `mean()` and `mask(draws, node)`.");
    if constexpr (std::same_as<Inner, Dense> && Sampler<GroupSampler>) {
      return build_groups(builder, input);
    } else {
      return Rejected{};
    }
  }

 private:
  template <class Device>
  Trainable build_groups(Builder<Device>& builder, Shape input) const {
    if constexpr (requires { sampler.validate(); }) sampler.validate();
    const Index group = sampler.nodes();
    expect_size("Bagged", "the sampler's nodes()", group);
    const int interval = average_every.value_or(std::clamp(builder.plan().epochs / 10, 1, 20));
    expect_size("Bagged", "average_every", interval);

    auto wide = layer.build(builder, input, group);
    wide.absorb_relu();
    builder.after_epoch([=](Device& device, int epochs_done) {
      if (epochs_done % interval != 0) return;
      device.average_groups(wide.weights.value, group);
      device.average_groups(wide.bias.value, group);
    });
    const Shape shape{wide.shape.members, layer.width};
    return {.shape = shape,
            .wide = wide,
            .sampling = {shape, sampler, builder.stream()},
            .nodes = builder.batch(wide.shape),
            .node_gradient = builder.batch(wide.shape),
            .folded_weights = builder.scratch(shape, input.width),
            .folded_bias = builder.scratch(shape, 1)};
  }
};

template <class Inner, class GroupSampler, class... Interval>
Bagged(Inner, GroupSampler, Interval...) -> Bagged<Inner, GroupSampler>;

}  // namespace troupe
