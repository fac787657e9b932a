#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "troupe/core/graph.hpp"

namespace troupe {

/// A list of operations, ready to run on a device.
class Stages {
 public:
  /// Stands for no choice of member.
  static constexpr Index all = -1;

  Stages() = default;

  /// `resident(tensor)` gives a tensor's values where the device can read them. The operations must
  /// outlast this.
  template <class Device>
  Stages(Device& device, const Operations& operations, Shape input,
         const std::function<ConstView(const Tensor&)>& resident)
      : output_(input) {
    if (operations.empty()) return;
    const std::vector<Shape> shapes = shapes_of(operations, input);
    const std::vector<Index> places = places_of(operations);
    stages_.reserve(operations.size());
    std::vector<Index> strides(static_cast<std::size_t>(std::ranges::max(places)) + 1);
    for (const Operation& operation : operations) {
      const std::size_t i = stages_.size();
      output_ = shapes[i + 1];
      strides[places[i]] = std::max(strides[places[i]], padded(output_.members * output_.width));
      Stage& stage = stages_.emplace_back(Stage{&operation, output_});
      for (const Tensor& tensor : operation.tensors()) stage.tensors.push_back(resident(tensor));
      if constexpr (std::same_as<Device, Cpu>) stage.packed = operation.pack(device, stage.tensors);
      for (const Tensor& tensor : stage.packed) stage.tensors.push_back(tensor.view());
      chosen_.reserve(stage.tensors.size());
    }
    widest_ = std::ranges::max(strides);
    for (Index& stride : strides) floats_ += std::exchange(stride, floats_);
    for (std::size_t i = 0; i < stages_.size(); ++i) stages_[i].start = strides[places[i]];
    values_.resize(shapes.size());
  }

  Shape output() const { return output_; }
  /// The floats that a row needs: in all, and for its largest value.
  Index floats() const { return floats_; }
  Index widest() const { return widest_; }

  /// Runs them on `x`, with `floats()` of `memory` for each of its rows. With a `member`, only that
  /// one runs.
  template <class Device>
  ConstView run(Device& device, ConstView x, float* memory, Index member = all) {
    if (stages_.empty()) return x;
    values_[0] = x;
    for (Index i = 0; const Stage& stage : stages_) {
      ConstView inputs[Operation::most_inputs];
      std::size_t count = 0;
      for (const Index back : stage.operation->reach()) inputs[count++] = values_[i - back];
      Tensors tensors = stage.tensors;
      if (member != all) {
        chosen_.clear();
        for (const ConstView& tensor : tensors) chosen_.push_back(tensor.member(member));
        tensors = chosen_;
      }
      const Index members = member == all ? stage.output.members : 1;
      const Index width = stage.output.width;
      const View y = side_by_side(memory + stage.start * x.rows, members, x.rows, width,
                                  padded(members * width));
      device.apply(*stage.operation, tensors, {inputs, count}, y);
      values_[++i] = y;
    }
    return values_.back();
  }

 private:
  struct Stage {
    const Operation* operation;
    Shape output;
    /// Of its result in the memory, for each row.
    Index start = 0;
    std::vector<ConstView> tensors{};
    std::vector<Tensor> packed{};
  };

  std::vector<Stage> stages_;
  Shape output_;
  Index floats_ = 0;
  Index widest_ = 0;
  std::vector<ConstView> values_, chosen_;
};

}  // namespace troupe
