#pragma once

// The operations that turn members' outputs into a prediction.

#include <string_view>

#include "troupe/core/formulas.hpp"
#include "troupe/core/operation.hpp"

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

/// x * scale + offset by column, which returns standardised outputs to the target's units.
struct Rescale {
  static constexpr std::string_view name = "rescale";

  static Shape shape(Shape input, Tensors tensors) {
    expect_tensors(name, tensors, 2);
    expect_tensor(name, "scale", tensors[0], 1, 1, input.width);
    expect_tensor(name, "offset", tensors[1], 1, 1, input.width);
    return input;
  }

  static void apply(auto& device, Tensors tensors, ConstView x, View y) {
    const auto for_every_row = [&](ConstView row) {
      return ConstView::matrix(row.data, x.rows, x.cols, 0);
    };
    device.map(MultiplyAdd{}, y, x, for_every_row(tensors[0]), for_every_row(tensors[1]));
  }
};

}  // namespace troupe
