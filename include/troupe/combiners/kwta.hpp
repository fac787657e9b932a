#pragma once

#include "troupe/combiners/combiner.hpp"
#include "troupe/layers/dense.hpp"
#include "troupe/layers/kwinners.hpp"

namespace troupe {

/// The k-winners-take-all ensemble: a learned linear layer over all members' outputs, of whose
/// logits the largest fraction `keep` stays and the rest become 0. Regression outputs do not
/// compete.
struct Kwta {
  double keep = 0.75;
  /// Epochs of training before the competition begins.
  int delay = 0;

  struct Trainable {
    int delay;
    Dense::Trainable mix;
    KWinners::Trainable compete;
    View logits;
    View gradient;

    bool competes(Task task, int epoch) const {
      return task == Task::classification && epoch >= delay;
    }

    void train(auto& pass, ConstView, ConstView f, View df) const {
      const View o = pass(logits);
      const View d = pass(gradient);
      const bool masked = competes(pass.objective.task, pass.epoch);
      mix.forward(pass, f.joined(), o);
      if (masked) compete.forward(pass, o, o);
      pass.loss(o, d);
      if (masked) compete.backward(pass, o, o, d, d);
      mix.backward(pass, f.joined(), o, d, df.joined());
    }

    /// A model predicts with the function that it was trained on.
    void fold(auto& device, Combination& out) const {
      out.head.emplace_back(Join{});
      mix.fold(device, out.head);
      if (competes(out.task, out.epoch)) compete.fold(device, out.head);
      out.add_softmax();
    }
  };

  template <class Device>
  Trainable build(Builder<Device>& builder, const Members<Device>& members) const {
    expect_fraction("Kwta", "keep", keep);
    expect(delay >= 0, "Kwta", "delay", delay, "0 or more epochs");
    builder.note({{"Kwta keep", keep}, {"Kwta delay", delay}});
    const Shape one{1, members.output.width};
    // Starting as a scaled mean makes each member's outputs scores for the classes.
    const Uniform mean{.diagonal = 1 / std::sqrt(static_cast<float>(members.output.members))};
    return {.delay = delay,
            .mix = {one, builder.weights(Join::shape(members.output, {}), one.width, mean),
                    builder.parameter(1, one.width, {})},
            .compete = KWinners{keep}.build(builder, one),
            .logits = builder.batch(one),
            .gradient = builder.batch(one)};
  }
};

}  // namespace troupe
