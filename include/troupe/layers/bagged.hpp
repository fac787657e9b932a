#pragma once

#include <algorithm>
#include <optional>

#include "troupe/layers/layer.hpp"
#include "troupe/operations/affine.hpp"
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

  /// `Groups` is what the inner layer builds: it trains the nodes, and this folds them.
  template <class Groups>
  struct Trainable : Groups {
    float mean_mask;
    View folded_weights;
    View folded_bias;

    void fold(auto& device, Operations& out) const {
      device.sum_groups(this->weights.value, mean_mask, folded_weights);
      device.sum_groups(this->bias.value, mean_mask, folded_bias);
      out.push_back(fold_linear(device, this->operation(), folded_weights, folded_bias));
    }
  };

  template <class Device>
  auto build(Builder<Device>& builder, Shape input) const {
    constexpr bool has_groups = requires { layer.build_groups(builder, input, GroupMean{}); };
    static_assert(has_groups, "troupe: Bagged takes a Dense or Conv layer first.");
    static_assert(Sampler<GroupSampler>,
                  "troupe: this is not a sampler. A sampler, such as SingleOut{.group = 4}, has "
                  "the const methods `nodes()`, `mean()` and `mask(draws, node)`.");
    if constexpr (has_groups && Sampler<GroupSampler>) {
      return build_checked(builder, input);
    } else {
      return Rejected{};
    }
  }

 private:
  template <class Device>
  auto build_checked(Builder<Device>& builder, Shape input) const {
    if constexpr (requires { sampler.validate(); }) sampler.validate();
    const Index group = sampler.nodes();
    expect_size("Bagged", "the sampler's nodes()", group);
    const int interval = average_every.value_or(std::clamp(builder.plan().epochs / 10, 1, 20));
    expect_size("Bagged", "average_every", interval);
    builder.note(notes_of(sampler));
    builder.note({{"group", group}, {"average_every", interval}});

    auto groups = layer.build_groups(builder, input, sampler);
    groups.absorb_relu();
    builder.after_epoch([=](Device& device, int epochs_done) {
      if (epochs_done % interval != 0) return;
      device.average_groups(groups.weights.value, group);
      device.average_groups(groups.bias.value, group);
    });
    const ConstView nodes = ConstPanels(groups.weights.value).whole;
    const Shape folded{nodes.members, nodes.cols / group};
    return Trainable<decltype(groups)>{groups, sampler.mean(), builder.scratch(folded, nodes.rows),
                                       builder.scratch(folded, 1)};
  }
};

template <class Inner, class GroupSampler, class... Interval>
Bagged(Inner, GroupSampler, Interval...) -> Bagged<Inner, GroupSampler>;

}  // namespace troupe
