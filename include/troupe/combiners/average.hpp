#pragma once

#include "troupe/combiners/combiner.hpp"

namespace troupe {

/// The cooperative ensemble: members learn together, through the mean of their outputs.
struct Average {
  struct Trainable {
    View mean;
    View gradient;

    void train(auto& pass, ConstView, ConstView f, View df) const {
      Mean::apply(pass.device, {}, f, pass(mean));
      pass.loss(pass(mean), pass(gradient));
      pass.device.map(Times{1 / static_cast<float>(f.members)}, df, pass(gradient));
    }

    template <class Device>
    static void fold(Device&, Combination& out) {
      out.head.emplace_back(Mean{});
      out.add_softmax();
    }
  };

  template <class Device>
  static Trainable build(Builder<Device>& builder, const Members<Device>& members) {
    const Shape one{1, members.output.width};
    return {builder.batch(one), builder.batch(one)};
  }
};

}  // namespace troupe
