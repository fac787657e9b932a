#pragma once

#include <optional>

#include "troupe/combiners/combiner.hpp"

namespace troupe {

/// The mixture of experts. A gate of the members' architecture weights their losses by its softmax;
/// in prediction it picks one expert, and only that one is evaluated.
struct GatedArgmax {
  /// Weights the losses by the gate's one-hot argmax over the number of experts instead, as in the
  /// kWTA paper. The gate then has no gradient and does not learn.
  bool hard = false;
  /// The weight of a loss for sending many rows to one expert, which would otherwise take them all:
  /// experts * sum of (an expert's share of the batch * its mean softmax).
  std::optional<double> balance{};

  static constexpr double usual_balance = 0.15;

  template <class Device>
  struct Trainable {
    bool hard;
    float balance;
    typename AnyLayerOn<Device>::Trainable gate;
    View scores;
    View gradient;
    View shares;

    void train(Pass<Device>& pass, ConstView x, ConstView f, View df) const {
      gate.forward(pass, x, pass(scores));
      pass.loss(f, df);
      const ConstView weights = pass.targets.weights;
      if (weights.cols > 1)
        fail("GatedArgmax", "its gate weighs the members; expected no weights by member");
      if (balance > 0) pass.device.expert_shares(pass(scores), weights, shares);
      pass.device.weigh_experts({pass(scores), hard, balance, shares, weights}, pass.losses, df,
                                pass(gradient));
      gate.backward(pass, x, pass(scores), pass(gradient), View{});
    }

    void fold(Device& device, Combination& out) const {
      gate.fold(device, out.gate);
      out.add_softmax();
    }
  };

  template <class Device>
  Trainable<Device> build(Builder<Device>& builder, const Members<Device>& members) const {
    builder.note({{"GatedArgmax hard", hard}});
    const double toll = hard ? 0 : builder.setting("balance", balance, usual_balance);
    expect_not_negative("GatedArgmax", "balance", toll);
    const Shape scores{1, members.output.members};
    return {.hard = hard,
            .balance = static_cast<float>(toll),
            .gate = members.another(builder, scores.width),
            .scores = builder.batch(scores),
            .gradient = builder.batch(scores),
            .shares = builder.scratch(scores, 1)};
  }
};

}  // namespace troupe
