#pragma once

#include <tuple>

#include "troupe/layers/kwinners.hpp"
#include "troupe/layers/relu.hpp"
#include "troupe/layers/standardise_image.hpp"
#include "troupe/operations/affine.hpp"
#include "troupe/operations/images.hpp"
#include "troupe/operations/outputs.hpp"

namespace troupe {

/// The operations that our own policies fold to.
using BuiltInOperations = std::tuple<Affine, Relu, KWinners, Softmax, Mean, Join, Rescale, Convolve,
                                     PoolMaximum, PoolMean, StandardiseImage>;

}  // namespace troupe
