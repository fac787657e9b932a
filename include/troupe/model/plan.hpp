#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <memory>
#include <utility>

#include "troupe/cpu/device.hpp"
#include "troupe/model/parts.hpp"
#include "troupe/model/stages.hpp"

namespace troupe {

/// A model's operations ready to run on a device, and the memory that they need.
struct ModelPlan {
  struct List {
    Stages stages;
    /// Of its memory, in floats for each row.
    Index start = 0;
  };

  /// `resident(tensor)` gives a tensor's values where the device can read them.
  template <class Device>
  ModelPlan(Device& device, std::shared_ptr<const ModelParts> model,
            const std::function<ConstView(const Tensor&)>& resident)
      : parts(std::move(model)), floats(padded(parts->features)), widest(floats) {
    const simd::FloatMode mode(simd::FloatMode::fast);
    const auto add = [&](List& list, const Operations& operations, Shape input) {
      list = {Stages(device, operations, input, resident), floats};
      floats += list.stages.floats();
      widest = std::max(widest, list.stages.widest());
      return list.stages.output();
    };
    const Shape input = add(inputs, parts->inputs, {1, parts->features});
    const Shape outputs = add(members, parts->members, input);
    add(gate, parts->gate, input);
    add(head, parts->head, {parts->gate.empty() ? outputs.members : 1, outputs.width});
    // They serve all members' outputs or, as one member's, a prediction.
    add(units, parts->units, outputs);
    block = std::clamp<Index>((std::same_as<Device, Cpu> ? 1 << 16 : 1 << 24) / widest, 4, 4096);
    few_rows = std::clamp<Index>((1 << 16) / (parameters_of(*parts) + 1), 1, 8);
  }

  /// The plan for the CPU, which reads the tensors where they lie.
  static std::shared_ptr<const ModelPlan> on_host(std::shared_ptr<const ModelParts> model) {
    Cpu device(1);
    return std::make_shared<const ModelPlan>(device, std::move(model), &Tensor::view);
  }

  std::shared_ptr<const ModelParts> parts;
  List inputs, members, gate, head, units;
  /// The floats that a row needs: in all, and for its largest value. The first hold its sample.
  Index floats;
  Index widest;
  /// How many rows stay in cache together.
  Index block = 0;
  /// Up to this many are quicker one at a time.
  Index few_rows = 0;
};

}  // namespace troupe
