#pragma once

// Formulas with constants for each column, which run too often to be left to the interpreter.

#include <string_view>
#include <utility>

#include "troupe/operations/elementwise.hpp"

namespace troupe {

/// The formula takes a value and then `Formula::constants` tensors of one row.
template <class Formula>
struct ByColumn {
  static constexpr std::string_view name = Formula::name;

  static Shape shape(Shape input, Tensors tensors) {
    expect_tensors(name, tensors, Formula::constants);
    for (const ConstView& tensor : tensors)
      expect_tensor(name, "constants", tensor, 1, 1, input.width);
    return input;
  }

  static void apply(auto& device, Tensors tensors, ConstView x, View y) {
    [&]<int... i>(std::integer_sequence<int, i...>) {
      device.compute(Formula{}, y, x, for_every_row(tensors[i], x.rows)...);
    }
    (std::make_integer_sequence<int, Formula::constants>{});
  }

  static Elementwise primitive() { return {trace<1 + Formula::constants>(Formula{})}; }
};

struct Clamp {
  static constexpr std::string_view name = "clamp";
  static constexpr int constants = 2;
  /// For a side without a limit.
  static constexpr float any = 3e38F;

  auto operator()(auto x, auto low, auto high) const { return min(max(x, low), high); }
};

struct Scale {
  static constexpr std::string_view name = "scale";
  static constexpr int constants = 4;

  auto operator()(auto x, auto from, auto slope, auto low, auto high) const {
    return Clamp{}((x - from) * slope, low, high);
  }
};

/// With a `limit`, a value that bends away before it; with `is_bit`, a binary digit; or else x.
struct Bend {
  static constexpr std::string_view name = "bend";
  static constexpr int constants = 6;

  auto operator()(auto x, auto from, auto slope, auto low, auto high, auto limit,
                  auto is_bit) const {
    const auto z = Scale{}(x, from, slope, low, high);
    const auto bit = floor(z) - 2 * floor(z * 0.5);
    return select(limit, limit * z / sqrt(1 + z * z), select(is_bit, bit, x));
  }
};

/// A line that holds at `low` and `high`, and from `edge` on moves again, for a stretch of `reach`.
struct Ramp {
  static constexpr std::string_view name = "ramp";
  static constexpr int constants = 7;

  auto operator()(auto x, auto from, auto slope, auto low, auto high, auto edge, auto reach,
                  auto onward) const {
    const auto t = (x - from) * slope;
    return min(max(t, low), high) + min(max(t - edge, 0), reach) * onward;
  }
};

}  // namespace troupe
