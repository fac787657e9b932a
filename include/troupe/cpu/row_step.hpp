#pragma once

#include "troupe/core/formula/program.hpp"
#include "troupe/core/view.hpp"

namespace troupe::cpu {

/// y = x * weights + bias, then a ReLU if `relu`. Members' columns lie side by side, and are read
/// in whole vectors.
struct Linear {
  const float* weights = nullptr;
  const float* bias = nullptr;
  Index terms = 0;
  /// From one term's weights to the next one's.
  Index stride = 0;
  bool relu = false;
};

/// An operation on a single row, with all worked out that does not depend on the row's values.
struct RowStep {
  enum class Kind {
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
    /// From row to row, in a batch.
    Index stride = 0;

    const float* in(const float* input, const float* memory) const {
      return start < 0 ? input : memory + start;
    }
  };

  Kind kind = Kind::none;
  Linear linear{};
  int input_count = 0;
  int tensor_count = 0;
  Index winners = 0;
  const Program* program = nullptr;
  const ConstView* tensors = nullptr;
  Value output{};
  Value inputs[Program::most_inputs]{};

  /// Where a member's columns start among a product's. One member's serve all.
  Index first_column(Index member) const { return output.members > 1 ? member * output.width : 0; }
};

}  // namespace troupe::cpu
