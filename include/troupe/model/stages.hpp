#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "troupe/core/graph.hpp"
#include "troupe/cpu/kernels.hpp"
#include "troupe/model/row_steps.hpp"

namespace troupe {

/// The only member that runs, or by default none.
struct OneMember {
  Index member = -1;
  /// Room for that member's part of an operation's tensors.
  std::vector<ConstView>* tensors = nullptr;

  explicit operator bool() const { return member >= 0; }
};

/// A list of operations, ready to run on a device. It never changes, so threads may share it.
class Stages {
 public:
  Stages() = default;

  /// `resident(tensor)` gives a tensor's values where the device can read them. The operations must
  /// outlast this.
  template <class Device>
  Stages(Device& device, const Operations& operations, Shape input,
         const std::function<ConstView(const Tensor&)>& resident)
      : output_{-1, input.members, input.width} {
    const auto all = std::make_shared<std::vector<Stage>>(operations.size());
    for (Stage* stage = all->data(); const Operation& operation : operations) {
      std::vector<ConstView>& views = stage->tensors;
      for (const Tensor& tensor : operation.tensors()) views.push_back(resident(tensor));
      if constexpr (std::same_as<Device, Cpu>) stage->packed = operation.pack(device, views);
      for (const Tensor& tensor : stage->packed) views.push_back(tensor.view());
      stage++->operation = &operation;
    }
    stages_ = all;
    if (!operations.empty()) lay_out(operations, input);
  }

  Shape output() const { return {output_.members, output_.width}; }
  /// The floats that a row needs: in all, and for its largest value.
  Index floats() const { return floats_; }
  Index widest() const { return widest_; }

  /// Runs them on `x`, with `floats()` of `memory` for each of its rows.
  template <class Device>
  TROUPE_INLINE ConstView run(Device& device, ConstView x, float* memory,
                              OneMember only = {}) const {
    if (steps_.empty()) return x;
    if (takes_steps(device, x.rows, heaviest_)) {
      cpu::kernels->run_row(steps_.data(), steps_.data() + steps_.size(), x.data, memory,
                            only.member);
    } else {
      run_each(device, x, memory, only);
    }
    return view(output_, memory, x.rows, only);
  }

 private:
  using Value = cpu::RowStep::Value;

  /// A product of more weights is worth sharing among threads, even for one row.
  static constexpr Index light = Index{1} << 17;
  static constexpr Index no_step = std::numeric_limits<Index>::max();

  struct Stage {
    const Operation* operation = nullptr;
    std::vector<ConstView> tensors;
    std::vector<Tensor> packed;
  };

  /// A product's number of weights, 0 for another step, or `no_step`.
  static Index weight_of(const cpu::RowStep& step) {
    if (step.kind == cpu::RowStep::Kind::none) return no_step;
    return step.kind == cpu::RowStep::Kind::product ? step.tensors[0].size() : 0;
  }

  template <class Device>
  static bool takes_steps(const Device& device, Index rows, Index weight) {
    return std::same_as<Device, Cpu> && rows == 1 &&
           (weight <= light || (weight != no_step && device.threads() == 1));
  }

  void lay_out(const Operations& operations, Shape input) {
    const std::vector<Shape> shapes = shapes_of(operations, input);
    const std::vector<Index> places = places_of(operations);
    std::vector<Index> starts(static_cast<std::size_t>(std::ranges::max(places)) + 1);
    for (Index i = 0; i < latest(operations); ++i) {
      const Shape shape = shapes[i + 1];
      starts[places[i]] = std::max(starts[places[i]], padded(shape.members * shape.width));
    }
    widest_ = std::ranges::max(starts);
    for (Index& start : starts) floats_ += std::exchange(start, floats_) + cpu::RowStep::spill;

    const auto value = [&](Index number) {
      const Index start = number == 0 ? -1 : starts[places[number - 1]];
      const auto [members, width, image] = shapes[number];
      return Value{start, members, width, padded(members * width)};
    };
    steps_.reserve(operations.size());
    for (Index i = 0; i < latest(operations); ++i) {
      cpu::RowStep& step = steps_.emplace_back(row_step(operations[i], shapes[i + 1].width));
      for (const Index back : operations[i].reach()) {
        step.inputs[step.input_count++] = value(i - back);
      }
      step.tensors = (*stages_)[i].tensors.data();
      step.tensor_count = static_cast<int>((*stages_)[i].tensors.size());
      step.output = output_ = value(i + 1);
      heaviest_ = std::max(heaviest_, weight_of(step));
    }
  }

  static TROUPE_INLINE View view(Value value, float* memory, Index rows, OneMember only) {
    return side_by_side(memory + value.start * rows, only ? 1 : value.members, rows, value.width,
                        value.stride);
  }

  template <class Device>
  [[gnu::noinline]] void run_each(Device& device, ConstView x, float* memory,
                                  OneMember only) const {
    for (Index i = 0; i < std::ssize(steps_); ++i) {
      const cpu::RowStep& step = steps_[i];
      if (takes_steps(device, x.rows, weight_of(step))) {
        cpu::kernels->run_row(&step, &step + 1, x.data, memory, only.member);
        continue;
      }
      ConstView inputs[Operation::most_inputs];
      ConstView* end = inputs;
      for (const Value value : std::span(step.inputs, step.input_count)) {
        *end++ = value.start < 0 ? x : view(value, memory, x.rows, only);
      }
      Tensors tensors = (*stages_)[i].tensors;
      if (only && !tensors.empty()) {
        only.tensors->assign(tensors.begin(), tensors.end());
        for (ConstView& tensor : *only.tensors) tensor = tensor.member(only.member);
        tensors = *only.tensors;
      }
      const View y = view(step.output, memory, x.rows, only);
      if (std::same_as<Device, Cpu> && step.kind == cpu::RowStep::Kind::small_product) {
        share_small_product(device.threads(), step.linear,
                            only ? step.first_column(only.member) : 0, inputs[0], y);
      } else {
        device.apply(*(*stages_)[i].operation, tensors, {inputs, end}, y);
      }
    }
  }

  static void share_small_product(int threads, const cpu::Linear& linear, Index first, ConstView x,
                                  View y) {
    cpu::Team(threads).split({y.rows, y.size() * x.cols / 16}, [&](cpu::Share share) {
      const Index rows = share.end - share.begin;
      cpu::kernels->multiply_small(linear, first, x.middle_rows(share.begin, rows),
                                   y.middle_rows(share.begin, rows));
    });
  }

  /// Copies share them, since the steps point into them.
  std::shared_ptr<const std::vector<Stage>> stages_;
  std::vector<cpu::RowStep> steps_;
  Value output_;
  Index heaviest_ = 0;
  Index floats_ = 0;
  Index widest_ = 0;
};

}  // namespace troupe
