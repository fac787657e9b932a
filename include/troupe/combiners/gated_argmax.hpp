#pragma once

#include "troupe/combiners/combiner.hpp"

namespace troupe {

/// The mixture of experts. A gate of the members' architecture weights their losses by its softmax;
/// in prediction it picks one expert, and only that one is evaluated.
struct GatedArgmax {
  /// Weights the losses by the gate's one-hot argmax over the number of experts instead, as in the
  /// kWTA paper. The gate then has no gradient and does not learn.
  bool hard = false;

  template <class Device>
  struct Trainable {
    bool hard;
    typename AnyLayerOn<Device>::Trainable gate;
    View scores;
    View gradient;

    void train(Pass<Device>& pass, ConstView x, ConstView f, View df) const {
      gate.forward(pass, x, pass(scores));
      pass.loss(f, df);
      pass.device.weigh_experts(pass(scores), hard, pass.losses, df, pass(gradient));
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
    const Shape scores{1, members.output.members};
    return {hard, members.another(builder, scores.width), builder.batch(scores),
            builder.batch(scores)};
  }
};

}  // namespace troupe
