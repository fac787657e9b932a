#include <utility>

#include "replay.hpp"
#include "troupe/cuda/launch.cuh"

namespace troupe::cuda {
namespace {

/// Arguments are copied at the launch, so unlike a transfer this leaves nothing for the host to
/// keep or wait for.
__global__ void write_positions(const __grid_constant__ Burst from, Burst* to) {
  to->steps[threadIdx.x] = from.steps[threadIdx.x];
}

template <class Body>
Owned<cudaGraph_t> capture(cudaStream_t stream, const Body& body) {
  cudaGraph_t graph = nullptr;
  // Relaxed, so that what else the program does with the GPU meanwhile is not refused.
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "recording a step");
  try {
    body();
  } catch (...) {
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    throw;
  }
  check(cudaStreamEndCapture(stream, &graph), "recording a step");
  return {graph, cudaGraphDestroy};
}

}  // namespace

void Replay::start_epoch() {
  catch_up();
  single_rows_ = burst_rows_ = next_.first_row = 0;
}

void Replay::step(Index rows, float rate, const Body& body) {
  if (rows != single_rows_) {
    catch_up();
    record(single_, 1, body);
    single_rows_ = rows;
  }
  const bool completes = waiting_steps_ + 1 == burst_steps;
  if (completes && rows != burst_rows_) {
    record(burst_, burst_steps, body);
    burst_rows_ = rows;
  }
  next_.tick.rate = rate;
  waiting_.steps[waiting_steps_] = next_;
  waiting_steps_ = completes ? 0 : waiting_steps_ + 1;
  ++next_.tick.step;
  next_.first_row += rows;
  if (completes) launch(burst_, waiting_);
}

void Replay::catch_up() {
  if (recording_ != nullptr) return;
  const int steps = std::exchange(waiting_steps_, 0);
  for (int i = 0; i < steps; ++i) launch(single_, {{waiting_.steps[i]}});
}

const Position* Replay::position() {
  if (recording_ != nullptr) return recording_;
  catch_up();
  // A kernel that starts early reads its position at once, so that must be in place already.
  write({{next_}});
  check(cudaStreamSynchronize(stream_), "waiting for the GPU");
  return positions_.as<Position>();
}

void Replay::record(Graph& graph, int steps, const Body& body) {
  const struct Ending {
    const Position*& recording;
    ~Ending() { recording = nullptr; }
  } ending{recording_};
  const Owned<cudaGraph_t> recorded = capture(stream_, [&] {
    for (int i = 0; i < steps; ++i) {
      recording_ = positions_.as<Position>() + i;
      body();
    }
  });
  // An update is much cheaper than a new executable, but needs the same list of launches.
  cudaGraphExecUpdateResultInfo result{};
  if (graph && cudaGraphExecUpdate(graph.get(), recorded.get(), &result) == cudaSuccess) return;
  cudaGetLastError();
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, recorded.get(), 0), "cudaGraphInstantiate");
  graph.reset(executable);
}

void Replay::launch(const Graph& graph, const Burst& positions) {
  write(positions);
  check(cudaGraphLaunch(graph.get(), stream_), "cudaGraphLaunch");
}

void Replay::write(const Burst& positions) {
  cuda::launch(write_positions, 1, burst_steps, 0, stream_, positions, positions_.as<Burst>());
}

}  // namespace troupe::cuda
