#pragma once

// Tasks in which each row of a batch depends on that row alone. A block takes one row through a
// whole list of them, with a barrier where there would otherwise be a launch.

#include <cuda_runtime.h>

#include <cstddef>
#include <span>
#include <variant>

#include "product.hpp"
#include "troupe/core/objective.hpp"

namespace troupe::cuda {

inline constexpr int row_threads = 512;
inline constexpr std::size_t most_row_tasks = 12;

/// A product that does not turn `a`, with its work shared among a block.
struct MultiplyRow {
  explicit MultiplyRow(const Product& product);

  Compact<const float> a, b, bias;
  Compact<float> out;
  bool relu;
  bool bfloat16;
  bool turned;
  /// Whether the terms of `b` can be loaded in fours.
  bool fours;
  /// 2 to this power threads share the terms of one output.
  int shift = 0;
};

/// For at most `row_threads` values in all members together.
struct Compete {
  Compact<const float> x;
  Compact<float> y;
  Compact<unsigned char> mask;
  int k;
};

struct PassToWinners {
  Compact<const unsigned char> mask;
  Compact<const float> dy;
  Compact<float> dx;
};

struct UndoRelu {
  Compact<const float> y;
  Compact<float> dy;
};

struct Normalise {
  Compact<const float> x;
  Compact<float> y;
};

/// As a task, by cross-entropy or squared error.
struct ScoreOutputs {
  bool classifies;
  float smoothing;
  Compact<const float> outputs;
  Compact<const int> classes;
  Compact<const float> values, weights;
  Compact<float> losses, gradient;
};

struct WeighExperts {
  Compact<const float> scores, shares, weights;
  bool hard;
  float balance;
  Compact<float> losses, df, gradient;
};

using RowTask = std::variant<MultiplyRow, Compete, PassToWinners, UndoRelu, Normalise, ScoreOutputs,
                             WeighExperts>;

/// Runs at most `most_row_tasks` tasks in order.
void launch_rows(std::span<const RowTask> tasks, Index rows, cudaStream_t stream);

/// By any other loss, in a launch of its own.
void score_by_formula(const ScoreOutputs& task, const Objective& objective, cudaStream_t stream);

void expert_shares(ConstView scores, ConstView weights, View shares, cudaStream_t stream);

}  // namespace troupe::cuda
