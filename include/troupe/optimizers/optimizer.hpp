#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include "troupe/core/error.hpp"
#include "troupe/core/lanes.hpp"
#include "troupe/core/notes.hpp"
#include "troupe/core/step.hpp"

namespace troupe {

class Cpu;

/// An optimizer that treats each weight alone: a plain value with
///
///     float rate;                        // where schedules start from
///     static constexpr int slots;        // numbers remembered for each weight
///     Rule at(Tick) const;               // the formula for one step
///     void validate() const;             // optional; throws
///     Notes notes() const;               // optional; its other settings
///
/// `rule(V& weight, V gradient, State<V, slots>& state)` is a template on the lane type.
template <class T>
concept ElementOptimizer = std::is_trivially_copyable_v<T> &&
    requires(const T& optimizer, Tick tick, float weight) {
  { optimizer.rate } -> std::convertible_to<float>;
  optimizer.at(tick)(weight, weight, std::declval<State<float, T::slots>&>());
};

/// Any optimizer, in the form that a device runs: what a trainer holds, and the run-time choice.
template <class Device>
struct AnyOptimizerOn {
  float rate = 0;
  int slots = 0;
  typename Device::Update update;
  Notes notes;

  template <class T>
  AnyOptimizerOn(const T& optimizer) {  // NOLINT(google-explicit-constructor)
    static_assert(ElementOptimizer<T>,
                  "troupe: this is not an optimizer. An optimizer, such as Sgd{.rate = 0.1f} or "
                  "Adam{}, has `rate`, `slots` and `at(Tick) const`.");
    if constexpr (ElementOptimizer<T>) {
      if constexpr (requires { optimizer.validate(); }) optimizer.validate();
      rate = optimizer.rate;
      slots = T::slots;
      update = Device::compile(optimizer);
      notes = notes_of(optimizer);
    }
  }
};

using AnyOptimizer = AnyOptimizerOn<Cpu>;

template <class T, class Device = Cpu>
concept Optimizer = ElementOptimizer<T> || std::same_as<T, AnyOptimizerOn<Device>>;

}  // namespace troupe
