#pragma once

#include <concepts>
#include <functional>
#include <utility>

#include "troupe/layers/any_layer.hpp"
#include "troupe/operations/outputs.hpp"

namespace troupe {

/// What a combiner is built for.
template <class Device>
struct Members {
  /// The samples that every member sees.
  Shape input;
  /// The members' outputs.
  Shape output;
  /// Builds one more network of the members' architecture, with that many outputs.
  std::function<typename AnyLayerOn<Device>::Trainable(Builder<Device>&, Index outputs)> another;
};

/// A combiner's part of a model.
struct Combination {
  Task task;
  /// The epoch in which the weights were last trained, from 0.
  int epoch;
  /// From the members' outputs to probabilities or regression values.
  Operations head{};
  /// From a sample to a score for each member. If there is a gate, the head sees only the member
  /// with the highest score.
  Operations gate{};

  /// Turns logits into probabilities; regression outputs need nothing.
  void add_softmax() {
    if (task == Task::classification) head.emplace_back(Softmax{});
  }
};

/// A combiner with its memory. `train` takes the samples `x` and the members' outputs `f`, calls
/// `pass.loss` once, and writes the gradient `df`.
template <class T, class Device>
concept TrainableCombiner = std::move_constructible<T> &&
    requires(const T& combiner, Pass<Device>& pass, Device& device, ConstView in, View out,
             Combination& combination) {
  combiner.train(pass, /*x=*/in, /*f=*/in, /*df=*/out);
  combiner.fold(device, combination);
};

/// A small value that describes a combiner and builds it. Its builder is for a single member.
template <class T, class Device = Cpu>
concept Combiner = requires(const T& combiner, Builder<Device>& builder, Members<Device> members) {
  { combiner.build(builder, members) } -> TrainableCombiner<Device>;
};

template <class T, class Device>
consteval bool check_combiner() {
  static_assert(Combiner<T, Device>,
                "troupe: this is not a combiner. A combiner, such as Kwta{} or Average{}, has "
                "`build(Builder<Device>&, const Members<Device>&) const`, and what that returns "
                "has the const methods `train(pass, x, f, df)` and `fold(device, combination)`.");
  return Combiner<T, Device>;
}

}  // namespace troupe
