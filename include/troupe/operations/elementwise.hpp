#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/core/formula/trace.hpp"
#include "troupe/core/formulas.hpp"
#include "troupe/core/graph.hpp"

namespace troupe {

/// A tensor of one row, as if it had that row for each sample.
inline ConstView for_every_row(ConstView tensor, Index rows) {
  return {tensor.data, tensor.members, rows, tensor.cols, tensor.member_stride, 0};
}

/// A formula, value by value. It takes the operation's inputs and then its tensors, which have one
/// row. One that has a single member, or a single column, serves all.
struct Elementwise {
  static constexpr std::string_view name = "elementwise";

  Program program{};

  Shape shape(std::span<const Shape> inputs, Tensors tensors) const {
    std::vector<Shape> all(inputs.begin(), inputs.end());
    for (const ConstView& tensor : tensors) {
      expect_tensor(name, "tensor", tensor, tensor.members, 1, tensor.cols);
      all.push_back({tensor.members, tensor.cols});
    }
    expect(all.size() <= Program::most_inputs, name, "the number of inputs", all.size(), "1 to 8");
    expect_size(name, "the number of steps", program.size);
    for (const Program::Step& step : program) {
      if (step.op != Op::input || step.operands[0] < all.size()) continue;
      fail(name, "its formula reads input ", +step.operands[0], "; it has only ", all.size());
    }
    Shape output = std::ranges::max(all, {}, &Shape::width);
    output.members = std::ranges::max(all, {}, &Shape::members).members;
    for (const Shape& one : all) {
      if ((one.members == 1 || one.members == output.members) &&
          (one.width == 1 || one.width == output.width)) {
        continue;
      }
      fail(name, "an input is ", one.members, " x ", one.width, "; expected ", output.members,
           " x ", output.width, ", or 1 for either");
    }
    return output;
  }

  void apply(auto& device, Tensors tensors, std::span<const ConstView> inputs, View y) const {
    ConstView all[Program::most_inputs];
    ConstView* end = std::ranges::copy(inputs, all).out;
    for (const ConstView& tensor : tensors) *end++ = for_every_row(tensor, y.rows);
    device.interpret(program, {all, end}, y);
  }
};

/// The operation of a formula that takes `terms` in all: first values, then the tensors.
template <int terms = 1, class Formula>
Operation elementwise(const Formula& formula, std::vector<Tensor> tensors = {}) {
  return Operation(Elementwise{trace<terms>(formula)}, std::move(tensors));
}

/// x * scale + offset by column.
struct Rescale {
  static constexpr std::string_view name = "rescale";

  static Shape shape(Shape input, Tensors tensors) {
    expect_tensors(name, tensors, 2);
    expect_tensor(name, "scale", tensors[0], 1, 1, input.width);
    expect_tensor(name, "offset", tensors[1], 1, 1, input.width);
    return input;
  }

  static void apply(auto& device, Tensors tensors, ConstView x, View y) {
    device.compute(MultiplyAdd{}, y, x, for_every_row(tensors[0], x.rows),
                   for_every_row(tensors[1], x.rows));
  }

  static Elementwise primitive() { return {trace<3>(MultiplyAdd{})}; }
};

}  // namespace troupe
