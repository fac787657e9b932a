#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "troupe/train/fit.hpp"

namespace troupe {

/// Trains once to find the best epoch, then again on all rows for `stretch` times as many epochs,
/// at most as many as before. The second run wastes no rows on validation, and its schedule ends
/// where it does. Callbacks see both runs. With a `stretch` of 0 or no validation there is one run.
template <class Device = Cpu>
Model fit_twice(const std::type_identity_t<Network<Device>>& network, const Dataset& data,
                const std::type_identity_t<AnyOptimizerOn<Device>>& optimizer,
                const FitOptions& options, double stretch, Device device = Device()) {
  expect_not_negative("fit_twice", "stretch", stretch);
  if (stretch == 0 || options.validation == 0) {
    return fit(network, data, optimizer, options, std::move(device));
  }
  int best_epoch = 0;
  Next next = Next::go_on;
  FitOptions first = options;
  first.on_epoch = [&](const EpochReport& report) {
    if (report.validation && report.best) best_epoch = report.epoch;
    return next = options.on_epoch ? options.on_epoch(report) : Next::go_on;
  };
  Model model = fit(network, data, optimizer, first, device.another());
  if (best_epoch == 0 || options.ranks.any(next == Next::stop)) return model;

  FitOptions second = options;
  second.epochs =
      static_cast<int>(std::min<double>(std::ceil(stretch * best_epoch), options.epochs));
  second.validation = 0;
  second.patience.reset();
  if (options.checkpoint) {
    second.checkpoint = [&](Setup setup) {
      ++setup.run;
      return options.checkpoint(std::move(setup));
    };
  }
  return fit(network, data, optimizer, second, std::move(device));
}

}  // namespace troupe
