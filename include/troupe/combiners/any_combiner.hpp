#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "troupe/combiners/combiner.hpp"

namespace troupe {

/// A combiner chosen at run time. It costs one indirect call for each batch.
template <class Device>
class AnyCombinerOn {
 public:
  struct Trainable {
    std::function<void(Pass<Device>&, ConstView x, ConstView f, View df)> train;
    std::function<void(Device&, Combination&)> fold;
  };

  template <class T>
  AnyCombinerOn(T combiner) {  // NOLINT(google-explicit-constructor)
    if constexpr (check_combiner<T, Device>()) {
      build_ = [combiner](Builder<Device>& builder, const Members<Device>& members) {
        using Built = decltype(combiner.build(builder, members));
        const auto built = std::make_shared<const Built>(combiner.build(builder, members));
        return Trainable{[built](auto& pass, auto... views) { built->train(pass, views...); },
                         [built](auto& device, auto& out) { built->fold(device, out); }};
      };
    }
  }

  Trainable build(Builder<Device>& builder, const Members<Device>& members) const {
    return build_(builder, members);
  }

 private:
  std::function<Trainable(Builder<Device>&, const Members<Device>&)> build_;
};

using AnyCombiner = AnyCombinerOn<Cpu>;

}  // namespace troupe
