#pragma once

// A formula as data, which any device can run, a file can hold and an export can spell out.

#include <array>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include "troupe/core/error.hpp"
#include "troupe/core/lanes.hpp"

namespace troupe {

/// What a formula is made of. A comparison gives 1 or 0, and `select` takes any other number as 1.
enum class Op : std::uint8_t {
  // clang-format off
  input, constant,
  abs, floor, sqrt, exp, log, tanh, sigmoid, erf, sin, cos,
  add, subtract, multiply, divide, min, max, less, less_equal, equal,
  select
  // clang-format on
};

inline constexpr std::array<std::string_view, 22> op_names{
    "input",   "constant", "abs",  "floor",      "sqrt",  "exp",      "log",      "tanh",
    "sigmoid", "erf",      "sin",  "cos",        "add",   "subtract", "multiply", "divide",
    "min",     "max",      "less", "less_equal", "equal", "select"};

inline std::string_view name_of(Op op) { return op_names.at(static_cast<std::size_t>(op)); }

TROUPE_FORMULA constexpr int operands_of(Op op) {
  return op < Op::abs ? 0 : op < Op::add ? 1 : op < Op::select ? 2 : 3;
}

/// What each of them means, on a `float` or a vector of them.
template <Op op, class V>
TROUPE_FORMULA V calculate(V a, [[maybe_unused]] V b, [[maybe_unused]] V c) {
  using L = Lanes<V>;
  // clang-format off
  if constexpr (op == Op::abs) return a < 0.0F ? -a : a;
  else if constexpr (op == Op::floor) return L::floor(a);
  else if constexpr (op == Op::sqrt) return L::sqrt(a);
  else if constexpr (op == Op::exp) return L::exp(a);
  else if constexpr (op == Op::log) return L::log(a);
  else if constexpr (op == Op::tanh) return L::tanh(a);
  else if constexpr (op == Op::sigmoid) return 1.0F / (1.0F + L::exp(-a));
  else if constexpr (op == Op::erf) return L::erf(a);
  else if constexpr (op == Op::sin) return L::sin(a);
  else if constexpr (op == Op::cos) return L::cos(a);
  else if constexpr (op == Op::add) return a + b;
  else if constexpr (op == Op::subtract) return a - b;
  else if constexpr (op == Op::multiply) return L::rounded(a * b);
  else if constexpr (op == Op::divide) return a / b;
  else if constexpr (op == Op::min) return b < a ? b : a;
  else if constexpr (op == Op::max) return a < b ? b : a;
  else if constexpr (op == Op::less) return a < b ? L::all(1) : V{};
  else if constexpr (op == Op::less_equal) return a <= b ? L::all(1) : V{};
  else if constexpr (op == Op::equal) return a == b ? L::all(1) : V{};
  else return a != 0.0F ? b : c;
  // clang-format on
}

/// Calls `visit` with an `op` that has operands as a compile-time constant.
template <int first = static_cast<int>(Op::abs), class Visit>
TROUPE_FORMULA void with_constant(Op op, const Visit& visit) {
  constexpr auto known = static_cast<Op>(first);
  if (op == known) {
    visit(std::integral_constant<Op, known>{});
  } else if constexpr (known != Op::select) {
    with_constant<first + 1>(op, visit);
  }
}

/// Steps that each work out one value from earlier ones. The last is the result.
struct Program {
  static constexpr int most_steps = 128;
  static constexpr int most_inputs = 8;

  struct Step {
    Op op = Op::constant;
    /// The numbers of earlier steps, and 0 where it takes none. For an input, the first is its own.
    std::uint8_t operands[3] = {};
    float constant = 0;

    bool operator==(const Step&) const = default;
  };

  Step steps[most_steps];
  int size = 0;

  const Step* begin() const { return steps; }
  const Step* end() const { return steps + size; }

  /// Returns the step's number.
  std::uint8_t add(Step step) {
    if (size == most_steps) fail("formula", "it is too long; expected ", +most_steps, " steps");
    for (int i = 0; i < operands_of(step.op); ++i) {
      expect(step.operands[i] < size, "formula", "an operand", +step.operands[i],
             "an earlier step");
    }
    expect(std::isfinite(step.constant), "formula", "a constant", step.constant, "a finite number");
    steps[size] = step;
    return static_cast<std::uint8_t>(size++);
  }

  bool reads(Index input) const {
    for (const Step& step : *this) {
      if (step.op == Op::input && step.operands[0] == input) return true;
    }
    return false;
  }
};

}  // namespace troupe
