#pragma once

#include <concepts>
#include <type_traits>

#include "troupe/core/notes.hpp"
#include "troupe/core/operation.hpp"
#include "troupe/core/random.hpp"

namespace troupe {

/// How a group's nodes are mixed in training: a plain value with
///
///     int nodes() const;                                // trained for each group
///     float mean() const;                               // of a node's mask; folding uses it
///     V mask(const Draws<V>& draws, int node) const;    // a template on the lane type
///     void validate() const;                            // optional; throws
///     Notes notes() const;                              // optional; its other settings
///
/// `draws` belong to one sample and group, and are the same for each of its nodes.
template <class T>
concept Sampler = std::is_trivially_copyable_v<T> &&
    requires(const T& sampler, Draws<float> draws) {
  { sampler.nodes() } -> std::convertible_to<int>;
  { sampler.mean() } -> std::convertible_to<float>;
  { sampler.mask(draws, 0) } -> std::convertible_to<float>;
};

/// The layer y_i = sum over j of mask_ij * x_ij. Masks are never stored: backward draws them again.
template <class Masks>
struct Sampling {
  Shape shape;
  Masks sampler;
  Stream stream;

  void forward(auto& pass, ConstView x, View y) const { pass.device.sample(sampler, stream, x, y); }

  void backward(auto& pass, ConstView, ConstView, ConstView dy, View dx) const {
    pass.device.sample_gradient(sampler, stream, dy, dx);
  }

  /// Prediction does not sample.
  static void fold(auto&, Operations&) {}
};

}  // namespace troupe
