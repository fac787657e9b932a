#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>

#include "troupe/core/builder.hpp"
#include "troupe/core/ranks.hpp"
#include "troupe/cpu/device.hpp"
#include "troupe/data/dataset.hpp"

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
  /// Spreads the members over processes, which all make the same calls on their trainers.
  Ranks ranks{};
};

/// The same options, if they suit the device, with a batch no larger than the data.
template <class Device>
TrainerOptions checked(TrainerOptions options, const Dataset& data) {
  expect_size("Trainer", "the number of rows", data.size());
  expect_size("Trainer", "epochs", options.epochs);
  expect_size("Trainer", "batch", options.batch);
  if (options.clip) expect_positive("Trainer", "clip", *options.clip);
  expect_below_one("Trainer", "label_smoothing", options.label_smoothing);
  if (options.ranks.size() > 1) {
    if (!std::same_as<Device, Cpu>) fail("Trainer", "ranks share an ensemble on the CPU only");
    if (options.clip) fail("Trainer", "clip needs the whole gradient; expected a single rank");
  }
  options.batch = std::min(options.batch, data.size());
  return options;
}

}  // namespace troupe
