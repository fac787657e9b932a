#pragma once

// The operations that a model of our own policies can hold.

#include <tuple>
#include <utility>

#include "troupe/layers/kwinners.hpp"
#include "troupe/layers/relu.hpp"
#include "troupe/layers/standardise_image.hpp"
#include "troupe/operations/affine.hpp"
#include "troupe/operations/by_column.hpp"
#include "troupe/operations/elementwise.hpp"
#include "troupe/operations/images.hpp"
#include "troupe/operations/outputs.hpp"
#include "troupe/operations/rows.hpp"

namespace troupe {

/// Only these have a back end for the GPU and for each export.
using Primitives = std::tuple<Affine, Convolve, PoolMaximum, PoolMean, Elementwise, LookUp, Softmax,
                              KWinners, Standardise, Mean, Join>;

/// Those, and the ones that are another name for one of them.
using BuiltInOperations = decltype(std::tuple_cat(
    Primitives{}, std::tuple<Relu, Rescale, StandardiseImage, ByColumn<Clamp>, ByColumn<Scale>,
                             ByColumn<Bend>, ByColumn<Ramp>>{}));

/// Calls `visit` with the primitive that an operation is. Returns false if it is none.
template <class Visit>
bool visit_primitive(const Operation& operation, const Visit& visit) {
  const auto visit_as = [&]<class T>(const T* known) {
    if (known != nullptr) visit(*known);
    return known != nullptr;
  };
  return [&]<class... T>(std::tuple<T...>* /*types*/) {
    return (visit_as(operation.primitive<T>()) || ...);
  }(static_cast<Primitives*>(nullptr));
}

}  // namespace troupe
