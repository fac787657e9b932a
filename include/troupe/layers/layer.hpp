#pragma once

#include <concepts>
#include <utility>

#include "troupe/core/builder.hpp"
#include "troupe/core/operation.hpp"
#include "troupe/core/pass.hpp"

namespace troupe {

/// A layer with its memory, as `build` returns it. Every view has the batch's rows. `backward` may
/// overwrite `dy`; `dx` is empty in the first layer that has parameters.
template <class T, class Device>
concept TrainableLayer = std::move_constructible<T> &&
    requires(const T& layer, Pass<Device>& pass, Device& device, ConstView in, View out,
             Operations& operations) {
  { layer.shape } -> std::convertible_to<Shape>;
  layer.forward(pass, /*x=*/in, /*y=*/out);
  layer.backward(pass, /*x=*/in, /*y=*/in, /*dy=*/out, /*dx=*/out);
  layer.fold(device, operations);
};

/// A small value that describes a layer and builds it for a device and an input.
template <class T, class Device = Cpu>
concept Layer = requires(const T& layer, Builder<Device>& builder, Shape input) {
  { layer.build(builder, input) } -> TrainableLayer<Device>;
};

template <class T, class Device>
using TrainableOf =
    decltype(std::declval<const T&>().build(std::declval<Builder<Device>&>(), Shape{}));

/// Whether T is a layer; if not, stops the compiler with the reason.
template <class T, class Device>
consteval bool check_layer() {
  if constexpr (!requires { typename TrainableOf<T, Device>; }) {
    static_assert(Layer<T, Device>,
                  "troupe: this is not a layer. A layer, such as Dense{100} or Relu{}, has "
                  "`build(Builder<Device>&, Shape input) const`.");
  } else {
    static_assert(Layer<T, Device>,
                  "troupe: what a layer's `build` returns needs a `shape` and the const methods "
                  "`forward(pass, x, y)`, `backward(pass, x, y, dy, dx)` and "
                  "`fold(device, operations)`.");
  }
  return Layer<T, Device>;
}

/// What `build` returns once a check has failed, so that no second error follows from the first.
struct Rejected {
  Shape shape;

  static void forward(const auto&...) {}
  static void backward(const auto&...) {}
  static void fold(const auto&...) {}
};

/// The base of a built layer that prepares the input, and so passes no gradient back.
struct InputLayer {
  Shape shape;

  static InputLayer at(std::string_view name, const auto& builder, Shape input) {
    if (builder.has_parameters()) fail(name, "it follows a layer that learns; expected it first");
    return {input};
  }

  /// Never called, since nothing before it learns.
  static void backward(auto&, ConstView, ConstView, ConstView, View) {}
};

/// Asks a built layer to end in a ReLU, which saves a pass over its output. It need not be able to.
template <class Trainable>
bool absorb_relu(Trainable& layer) {
  if constexpr (requires { layer.absorb_relu(); }) {
    return layer.absorb_relu();
  } else {
    return false;
  }
}

template <class Trainable>
bool is_relu(const Trainable& layer) {
  if constexpr (requires { layer.is_relu(); }) {
    return layer.is_relu();
  } else {
    return false;
  }
}

}  // namespace troupe
