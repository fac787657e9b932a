#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "troupe/core/builder.hpp"
#include "troupe/core/ranks.hpp"
#include "troupe/cpu/device.hpp"
#include "troupe/data/dataset.hpp"
#include "troupe/losses/loss.hpp"

namespace troupe {

struct TrainerOptions {
  /// How many epochs are planned. Bagging sets its averaging interval by it.
  int epochs = 20;
  Index batch = 100;
  std::uint64_t seed = 0;
  Initialization initialization = Initialization::fan_in;
  /// Limits the Euclidean norm of the whole gradient. It must then be stored, which is slower.
  std::optional<float> clip{};
  /// The share of a label's probability that is spread evenly over all classes.
  float label_smoothing = 0;
  /// By default cross-entropy, or squared error.
  std::optional<Loss> loss{};
  /// Spreads the members over processes, which all make the same calls on their trainers.
  Ranks ranks{};
  /// From a checkpoint, for settings that are left unset.
  Facts resumed_defaults{};
  /// Of the factors of products and convolutions.
  Precision precision = Precision::float32;
};

/// The same options, if they are valid, with a batch no larger than the data.
inline TrainerOptions checked(TrainerOptions options, const Dataset& data) {
  expect_size("Trainer", "the number of rows", data.size());
  expect_size("Trainer", "epochs", options.epochs);
  expect_size("Trainer", "batch", options.batch);
  if (options.clip) expect_positive("Trainer", "clip", *options.clip);
  expect_below_one("Trainer", "label_smoothing", options.label_smoothing);
  options.batch = std::min(options.batch, data.size());
  return options;
}

/// A device without `set_precision` has float32 alone.
template <class Device>
void set_precision(Device& device, Precision precision) {
  if constexpr (requires { device.set_precision(precision); }) {
    device.set_precision(precision);
  } else if (precision != Precision::float32) {
    fail("Trainer", "precision is bfloat16; expected float32, as the device has no set_precision");
  }
}

}  // namespace troupe
