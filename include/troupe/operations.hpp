#pragma once

// Every operation that a model of our own policies can hold. Some layers are their own operation.

#include <tuple>

#include "troupe/layers/kwinners.hpp"
#include "troupe/layers/relu.hpp"
#include "troupe/layers/standardise_image.hpp"
#include "troupe/operations/affine.hpp"
#include "troupe/operations/images.hpp"
#include "troupe/operations/outputs.hpp"

namespace troupe {

using BuiltInOperations = std::tuple<Affine, Relu, KWinners, Softmax, Mean, Join, Rescale, Convolve,
                                     PoolMaximum, PoolMean, StandardiseImage>;

/// Calls `visit` with the operation as its own type. Returns false if it is not built in.
template <class Visit>
bool visit_built_in(const Operation& operation, const Visit& visit) {
  const auto visit_as = [&]<class T>(const T& /*type*/) {
    const T* known = operation.as<T>();
    if (known != nullptr) visit(*known);
    return known != nullptr;
  };
  return std::apply([&](auto... each) { return (visit_as(each) || ...); }, BuiltInOperations{});
}

}  // namespace troupe
