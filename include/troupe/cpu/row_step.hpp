#pragma once

#include "troupe/core/formula/program.hpp"
#include "troupe/core/view.hpp"

namespace troupe::cpu {

/// An operation on a single row, with all worked out that does not depend on the row's values.
struct RowStep {
  enum Kind {
    none,
    small_product,
    product,
    rescale,
    softmax,
    mean,
    copy,
    look_up,
    formula,
    kwinners
  };

  /// A step may write this many floats past the end of its result.
  static constexpr Index spill = 16;
  /// What a step's memory on the stack suffices for.
  static constexpr int longest_formula = 16;
  static constexpr Index widest_kwinners = 1024;

  /// Members side by side, from a `start` in the row's memory, or if that is negative in its input.
  struct Value {
    Index start = -1;
    Index members = 1;
    Index width = 0;
  };

  Kind kind = none;
  bool relu = false;
  int input_count = 0;
  int tensor_count = 0;
  Index winners = 0;
  const Program* program = nullptr;
  const ConstView* tensors = nullptr;
  Value output{};
  Value inputs[Program::most_inputs]{};
};

/// Steps, and the row that they run on.
struct RowRun {
  const RowStep* steps;
  Index count;
  const float* input;
  float* memory;
  /// The only member that runs, or negative for all.
  Index member;
};

}  // namespace troupe::cpu
