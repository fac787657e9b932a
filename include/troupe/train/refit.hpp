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
Fitted fit_twice(const std::type_identity_t<Network<Device>>& network, const Dataset& data,
                 const std::type_identity_t<AnyOptimizerOn<Device>>& optimizer, FitOptions options,
                 double stretch, Device device = Device()) {
  expect_not_negative("fit_twice", "stretch", stretch);
  if (stretch == 0 || options.validation == 0) {
    return fit_with_history(network, data, optimizer, options, std::move(device));
  }
  Fitted first = fit_with_history(network, data, optimizer, options, device.another());
  const EpochReport* best = best_validated(first.history);
  if (best == nullptr || first.stopped) return first;

  options.epochs =
      static_cast<int>(std::min<double>(std::ceil(stretch * best->epoch), options.epochs));
  options.validation = 0;
  options.patience.reset();
  if (options.checkpoint) {
    options.checkpoint.open = [open = options.checkpoint.open](Setup setup) {
      ++setup.run;
      return open(std::move(setup));
    };
  }
  Fitted second = fit_with_history(network, data, optimizer, options, std::move(device));
  second.history.insert(second.history.begin(), first.history.begin(), first.history.end());
  second.score = first.score;
  second.baseline = first.baseline;
  return second;
}

}  // namespace troupe
