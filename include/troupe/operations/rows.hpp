#pragma once

// The operations in which a value depends on others of its row.

#include <cmath>
#include <string_view>

#include "troupe/core/operation.hpp"

namespace troupe {

/// (x - mean) / sqrt(variance + epsilon), over each member's row.
struct Standardise {
  static constexpr std::string_view name = "standardise";

  float epsilon = 1e-5F;

  void settings(auto&& visit) { visit("epsilon", epsilon); }

  Shape shape(Shape input, Tensors) const {
    expect_positive(name, "epsilon", epsilon);
    return input;
  }

  void apply(auto& device, Tensors, ConstView x, View y) const {
    device.standardise_rows(x, epsilon, y);
  }
};

/// Each output is the input whose column its tensor names, from 0.
struct LookUp {
  static constexpr std::string_view name = "look_up";

  static Shape shape(Shape input, Tensors tensors) {
    expect_tensors(name, tensors, 1);
    const ConstView columns = tensors[0];
    const Index members = input.members == 1 ? columns.members : input.members;
    expect_tensor(name, "columns", columns, members, 1, columns.cols);
    for (Index i = 0; i < columns.size(); ++i) {
      const double column = columns(i / columns.cols, 0, i % columns.cols);
      expect(column >= 0 && column < static_cast<double>(input.width) &&
                 column == std::floor(column) && column < 0x1p24,
             name, "a column", column, "one of the input's, and below 2^24");
    }
    return {members, columns.cols};
  }

  static void apply(auto& device, Tensors tensors, ConstView x, View y) {
    device.look_up(x, tensors[0], y);
  }
};

}  // namespace troupe
