#pragma once

// The operations that turn members' outputs into a prediction.

#include <string_view>

#include "troupe/operations/elementwise.hpp"

namespace troupe {

struct Softmax {
  static constexpr std::string_view name = "softmax";

  static Shape shape(Shape input, Tensors) { return input; }
  static void apply(auto& device, Tensors, ConstView x, View y) { device.softmax(x, y); }
};

/// The mean over members.
struct Mean {
  static constexpr std::string_view name = "mean";

  static Shape shape(Shape input, Tensors) { return {1, input.width}; }
  static void apply(auto& device, Tensors, ConstView x, View y) {
    device.sum_groups(x.joined(), 1 / static_cast<float>(x.members), y);
  }
};

/// All members' outputs as one row.
struct Join {
  static constexpr std::string_view name = "join";

  static Shape shape(Shape input, Tensors) { return {1, input.members * input.width}; }
  static void apply(auto& device, Tensors, ConstView x, View y) {
    device.map(Times{1}, y, x.joined());
  }
};

}  // namespace troupe
