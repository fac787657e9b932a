#pragma once

// Generated images, and the built-in image layers as a list.

#include "support/training.hpp"

namespace troupe::test {

/// The same set of floats, with each row read as an image.
inline Dataset as_images(const Dataset& data, ImageShape shape) {
  const ConstView x = inputs(data).floats;
  return data.with_inputs(images(Matrix::Map(x.data, x.rows, x.cols), shape));
}

inline Dataset image_clouds(Index rows, ImageShape shape) {
  return as_images(clouds(rows, shape.size(), 3), shape);
}

/// Hidden layers of each kind that keep an image's size, or nearly.
inline Named<AnyLayer> image_layers(Index channels) {
  const Conv conv{channels};
  return {{"Conv", conv},
          {"Relu", Sequential{Conv{channels, 2, 2, 2}, Relu{}, Dropout{0.2F}}},
          {"MaxPool", Sequential{conv, MaxPool{2, 1, 1}}},
          {"ProbablyOut", Bagged{conv, ProbablyOut{.group = 2, .keep = 0.6}}},
          {"SingleOut", Bagged{conv, SingleOut{.group = 3}}},
          {"ScaleOut", Bagged{conv, ScaleOut{.group = 3, .keep = 0.6}}}};
}

/// Every other image layer, around two of `layer`. Only the second has an input for each member.
inline auto image_network(const AnyLayer& layer) {
  return Sequential{StandardiseImage{}, Augment{1, true}, layer, layer, GlobalAveragePool{}};
}

}  // namespace troupe::test
