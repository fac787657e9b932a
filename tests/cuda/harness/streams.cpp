// Streams, events and graphs. One capture may be under way at a time.

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "runtime.hpp"

struct CUstream_st {  // NOLINT(readability-identifier-naming)
  int gpu = troupe::harness::current_gpu;
};

namespace troupe::harness {
namespace {

/// A point in a capture: the nodes that are known to have finished by then.
using Past = std::set<std::size_t>;

struct Node {
  Work work;
  Past past;
};

struct Capture {
  cudaStream_t origin = nullptr;
  std::vector<Node> nodes;
  std::map<cudaStream_t, Past> streams;
  std::map<cudaEvent_t, Past> events;
  bool spoiled = false;
  bool relaxed = false;
};

std::unique_ptr<Capture> capture;

bool is_captured(cudaStream_t stream) { return capture && capture->streams.contains(stream); }

/// Runs node `i` after those it depends on, and before any that it merely followed.
void run_early(const std::vector<Node>& nodes, std::size_t i, std::vector<bool>& done) {
  if (done[i]) return;
  done[i] = true;
  const Past& past = nodes[i].past;
  std::for_each(past.rbegin(), past.rend(), [&](std::size_t j) { run_early(nodes, j, done); });
  nodes[i].work();
}

/// In any order but `forward`, parallel branches swap places, which exposes a missing dependency.
void replay(const std::vector<Node>& nodes) {
  std::vector<bool> done(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    run_early(nodes, order == Order::forward ? i : nodes.size() - 1 - i, done);
  }
}

void require_current(cudaStream_t stream) {
  require(stream == nullptr || stream->gpu == current_gpu, cudaErrorInvalidResourceHandle,
          "the stream belongs to another GPU");
}

template <class Handle>
cudaError_t destroy(Handle* handle) {
  return attempt([&] {
    require(handle != nullptr, cudaErrorInvalidValue, "a null handle");
    delete handle;
  });
}

}  // namespace

void forbid_capture(const char* action) {
  if (capture) capture->spoiled = true;
  require(!capture, cudaErrorStreamCaptureUnsupported, action, " is not permitted during capture");
}

bool capture_is_relaxed() { return capture && capture->relaxed; }

void enqueue(cudaStream_t stream, Work work) {
  require_current(stream);
  if (!is_captured(stream)) {
    // CUDA would run it at once and leave it out of the graph, which troupe never means to do.
    forbid_capture("work on a stream that is not captured");
    return work();
  }
  Past& past = capture->streams[stream];
  capture->nodes.push_back({std::move(work), past});
  past.insert(capture->nodes.size() - 1);
}

}  // namespace troupe::harness

using namespace troupe::harness;

// NOLINTBEGIN(readability-identifier-naming)
struct CUevent_st {};
struct CUgraph_st {
  std::vector<Node> nodes;
};
struct CUgraphExec_st : CUgraph_st {};
// NOLINTEND(readability-identifier-naming)

cudaError_t cudaDeviceSynchronize() {
  ++tally.waits;
  return attempt([] { forbid_capture("waiting for the device"); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) { return cudaDeviceSynchronize(); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return attempt([&] { *stream = new CUstream_st; });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return attempt([&] { *event = new CUevent_st; });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) { return destroy(stream); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event); }
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return destroy(executable); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return attempt([&] {
    require(event != nullptr, cudaErrorInvalidValue, "a null event");
    if (capture) capture->events.erase(event);
    if (is_captured(stream)) capture->events[event] = capture->streams[stream];
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return attempt([&] {
    if (capture && capture->events.contains(event)) {
      // This is also how a stream joins the capture.
      capture->streams[stream].merge(Past(capture->events[event]));
    } else {
      require(!is_captured(stream), cudaErrorStreamCaptureIsolation,
              "a captured stream waits for an event from outside the capture");
    }
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return attempt([&] {
    require(!capture, cudaErrorIllegalState, "a capture is already under way");
    require(stream != nullptr, cudaErrorStreamCaptureUnsupported,
            "the default stream cannot be captured");
    capture = std::make_unique<Capture>();
    capture->origin = stream;
    capture->relaxed = mode == cudaStreamCaptureModeRelaxed;
    capture->streams.try_emplace(stream);
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return attempt([&] {
    *graph = nullptr;
    require(is_captured(stream), cudaErrorIllegalState, "the stream is not being captured");
    const auto ended = std::move(capture);
    require(stream == ended->origin, cudaErrorStreamCaptureUnmatched,
            "the capture began on another stream");
    require(!ended->spoiled, cudaErrorStreamCaptureInvalidated, "an error spoiled the capture");
    require(ended->streams[stream].size() == ended->nodes.size(), cudaErrorStreamCaptureUnjoined,
            "a forked stream was not joined");
    *graph = new CUgraph_st{std::move(ended->nodes)};
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  return attempt([&] {
    require(graph != nullptr, cudaErrorInvalidValue, "a null graph");
    *executable = new CUgraphExec_st{*graph};
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* /*result*/) {
  return attempt([&] {
    require(executable != nullptr && graph != nullptr, cudaErrorInvalidValue, "a null graph");
    require(std::ranges::equal(executable->nodes, graph->nodes, {}, &Node::past, &Node::past),
            cudaErrorGraphExecUpdateFailure, "the topology changed");
    executable->nodes = graph->nodes;
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return attempt([&] {
    require_current(stream);
    require(executable != nullptr, cudaErrorInvalidValue, "a null graph");
    forbid_capture("launching a graph");
    replay(executable->nodes);
  });
}
