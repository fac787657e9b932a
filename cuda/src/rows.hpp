#pragma once

// Tasks in which each row of a batch depends on that row alone. A block takes one row through a
// whole list of them, with a barrier where there would otherwise be a launch.

#include <cuda_runtime.h>

#include <cstddef>
#include <span>
#include <variant>

#include "product.hpp"
#include "troupe/core/step.hpp"

namespace troupe::cuda {

inline constexpr int row_threads = 512;
inline constexpr std::size_t most_row_tasks = 12;

struct Gather {
  SampleView inputs;
  float scale;
  ConstView all_targets;
  const int* order;
  /// Where the batch starts in `order`.
  const Index* first;
  View x;
  View targets;
};

/// For at most `row_threads` values in all members together.
struct Compete {
  ConstView x;
  View y;
  MaskView mask;
  Index k;
};

struct PassToWinners {
  ConstMaskView mask;
  ConstView dy;
  View dx;
};

struct UndoRelu {
  ConstView y;
  View dy;
};

struct Normalise {
  ConstView x;
  View y;
};

struct ScoreOutputs {
  Loss objective;
  ConstView outputs;
  ConstView targets;
  View losses;
  View gradient;
};

struct WeighExperts {
  ConstView scores;
  bool hard;
  View losses;
  View df;
  View gradient;
};

/// A product may turn `b`, but not `a`.
using RowTask = std::variant<Product, Gather, Compete, PassToWinners, UndoRelu, Normalise,
                             ScoreOutputs, WeighExperts>;

/// Runs at most `most_row_tasks` tasks in order.
void launch_rows(std::span<const RowTask> tasks, Index rows, cudaStream_t stream);

}  // namespace troupe::cuda
