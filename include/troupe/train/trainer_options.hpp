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

}  // namespace troupe
