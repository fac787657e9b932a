#pragma once

// From values to places along an axis, with round ticks.

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include "troupe/report/labels.hpp"

namespace troupe::report {

inline constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

/// The least and the greatest of some values. Those that are not finite do not count.
struct Extent {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void add(double value) {
    if (std::isfinite(value)) low = std::min(low, value), high = std::max(high, value);
  }
  bool empty() const { return low > high; }
};

/// A `fraction` is shown as a percentage.
enum class Unit { number, whole, fraction };

struct AxisTick {
  double value;
  std::string label;
};

struct Scale {
  double low = 0;
  double high = 1;
  bool logarithmic = false;
  std::vector<AxisTick> ticks{};

  /// From 0 at `low` to 1 at `high`. A value beyond them stays at the edge.
  double place(double value) const {
    value = std::clamp(value, low, high);
    return logarithmic ? std::log(value / low) / std::log(high / low)
                       : (value - low) / (high - low);
  }
};

/// Short, but with the digits that tell `value` from one `step` further. `largest` is the axis's.
inline std::string tick_label(double value, double step, double largest, Unit unit) {
  const auto digits = [](double of) { return static_cast<int>(std::floor(std::log10(of) + 1e-9)); };
  const auto in_units = [&](double size, const char* suffix) {
    return fixed(value / size, std::max(0, -digits(step / size))) + suffix;
  };
  if (unit == Unit::fraction) return in_units(0.01, "%");
  if (value == 0) return "0";
  if (largest < 1e-4 || largest >= 1e9) {
    return message(std::setprecision(digits(largest) - digits(step) + 1), value);
  }
  if (largest >= 1e6 && step >= 1e4) return in_units(1e6, "M");
  return largest >= 1e4 && step >= 100 ? in_units(1e3, "k") : in_units(1, "");
}

/// The first of 1, 2, 5, 10, 20 and so on, at any power of ten, that is not below `least`.
inline double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least * (1 - 1e-9)) return factor * power;
  }
  return 10 * power;
}

/// A little wider than `extent`, so that no mark sits on the frame, but not across zero. The
/// labels fit side by side in `width` pixels.
inline Scale linear_scale(Extent extent, Unit unit = Unit::number, double width = 220) {
  if (extent.empty()) extent = {0, 1};
  const double largest = std::max(std::abs(extent.low), std::abs(extent.high));
  double margin = (extent.high - extent.low) / 25;
  if (margin <= largest * 1e-12) margin = unit == Unit::whole || largest == 0 ? 1 : largest / 20;
  Scale scale{extent.low - margin, extent.high + margin};
  if (extent.low >= 0) scale.low = std::max(scale.low, 0.0);
  if (unit == Unit::fraction && extent.high <= 1) scale.high = std::min(scale.high, 1.0);

  const double span = scale.high - scale.low;
  const auto ticks_every = [&](double step) {
    std::vector<AxisTick> ticks;
    const double first = std::ceil(scale.low / step - 1e-9);
    for (int i = 0; (first + i) * step <= scale.high + step * 1e-9; ++i) {
      const double value = (first + i) * step;
      ticks.push_back({value, tick_label(value, step, std::max(largest, step), unit)});
    }
    return ticks;
  };
  double step = round_step(std::max(span / 6, unit == Unit::whole ? 1.0 : 0.0));
  scale.ticks = ticks_every(step);
  const auto crowded = [&](const AxisTick& tick) {
    return text_width(tick.label) > width * step / span;
  };
  while (scale.ticks.size() > 2 && std::ranges::any_of(scale.ticks, crowded)) {
    step = round_step(1.5 * step);
    const std::vector<AxisTick> fewer = ticks_every(step);
    scale.ticks = fewer.size() > 1 ? fewer : std::vector{scale.ticks.front(), scale.ticks.back()};
  }
  return scale;
}

/// Logarithmic where the values are positive and the greatest is over `ratio` times the least.
inline Scale fitting_scale(Extent extent, Unit unit = Unit::number, double ratio = 20) {
  if (extent.empty() || extent.low <= 0 || extent.high <= ratio * extent.low) {
    return linear_scale(extent, unit);
  }
  const double decades = std::log10(extent.high) - std::log10(extent.low);
  const double margin = std::pow(10, decades / 25);
  Scale scale{extent.low / margin, extent.high * margin, true};
  const std::vector<double> factors = decades < 1     ? std::vector{1.0, 2.0, 3.0, 5.0, 7.0}
                                      : decades < 1.7 ? std::vector{1.0, 2.0, 5.0}
                                      : decades < 3   ? std::vector{1.0, 3.0}
                                                      : std::vector{1.0};
  const int stride = static_cast<int>(std::ceil(decades / 5));
  for (auto exponent = static_cast<int>(std::floor(std::log10(scale.low)));
       std::pow(10, exponent) <= scale.high; exponent += stride) {
    for (const double factor : factors) {
      const double value = factor * std::pow(10, exponent);
      if (value < scale.low || value > scale.high) continue;
      scale.ticks.push_back({value, tick_label(value, value, value, unit)});
    }
  }
  return scale;
}

/// With a tick at each setting that was tried, as far as their labels have room.
inline Scale scale_of_settings(const std::set<double>& values) {
  if (values.size() < 2) {
    return linear_scale(values.empty() ? Extent{} : Extent{*values.begin(), *values.begin()},
                        Unit::whole);
  }
  const double low = *values.begin();
  const double high = *values.rbegin();
  constexpr double margin = 0.07;
  Scale scale{low - margin * (high - low), high + margin * (high - low)};
  if (low > 0 && high >= 4 * low) {
    scale = {low / std::pow(high / low, margin), high * std::pow(high / low, margin), true};
  }
  for (const double value : values) {
    if (scale.ticks.empty() || scale.place(value) - scale.place(scale.ticks.back().value) > 0.11) {
      scale.ticks.push_back({value, message(value)});
    }
  }
  return scale;
}

}  // namespace troupe::report
