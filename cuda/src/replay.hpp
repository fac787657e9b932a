#pragma once

#include <cuda_runtime.h>

#include <functional>

#include "troupe/core/step.hpp"
#include "troupe/cuda/memory.hpp"

namespace troupe::cuda {

/// What differs between two replays of a step. A graph freezes the arguments of its kernels, so
/// they read this from device memory.
struct Position {
  Tick tick;
  /// Where the batch starts in the epoch's order.
  Index first_row = 0;
};

/// The GPU idles between two graphs, so one graph holds this many steps.
inline constexpr int burst_steps = 16;

struct Burst {
  Position steps[burst_steps];
};

/// Runs training steps from graphs. Steps wait on the host until there is a burst of them.
class Replay {
 public:
  using Body = std::function<void()>;

  explicit Replay(cudaStream_t stream) : stream_(stream) {}

  /// Forgets what was recorded, since a step may depend on its epoch.
  void start_epoch();

  void count_from(std::int64_t steps) { next_.tick.step = steps; }

  void step(Index rows, float rate, const Body& body);

  /// Launches the steps that wait, unless one is being recorded.
  void catch_up();

  /// Where a kernel that is launched now finds its position.
  const Position* position();

 private:
  using Graph = Owned<cudaGraphExec_t>;

  void record(Graph& graph, int steps, const Body& body);
  void launch(const Graph& graph, const Burst& positions);
  void write(const Burst& positions);

  cudaStream_t stream_;
  Memory positions_{sizeof(Burst)};
  Graph single_{nullptr, cudaGraphExecDestroy};
  Graph burst_{nullptr, cudaGraphExecDestroy};
  /// The rows that each graph was recorded for in this epoch, or 0.
  Index single_rows_ = 0;
  Index burst_rows_ = 0;
  /// During a recording, the position of its step.
  const Position* recording_ = nullptr;
  Position next_;
  Burst waiting_;
  int waiting_steps_ = 0;
};

}  // namespace troupe::cuda
