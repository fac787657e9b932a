#pragma once

// For tests that run both under the harness and on a GPU.

#include <cuda_runtime.h>

#include <cstddef>
#include <utility>
#include <vector>

#include "troupe/cuda/streams.hpp"

namespace troupe::test {

/// Calls `test` once for each order of threads under the harness, and once on a GPU.
template <class Test>
void in_every_order(const Test& test) {
#ifdef TROUPE_CUDA_HARNESS
  using harness::Order;
  for (const Order order : {Order::forward, Order::backward, Order::shuffled}) {
    harness::order = order;
    test();
  }
#else
  test();
#endif
}

/// Calls `action`, and tells whether that ran `count` kernels. Only the harness can say no.
template <class Action>
bool launches([[maybe_unused]] long count, const Action& action) {
#ifdef TROUPE_CUDA_HARNESS
  const long before = harness::tally.kernels;
  action();
  return harness::tally.kernels - before == count;
#else
  action();
  return true;
#endif
}

/// While it lives, the harness has enough multiprocessors to give one row several.
struct [[maybe_unused]] LargerGpu {
#ifdef TROUPE_CUDA_HARNESS
  int before = std::exchange(harness::multiprocessors, 4);
  ~LargerGpu() { harness::multiprocessors = before; }
#endif
};

using cuda::new_stream;
using cuda::Owned;

/// A copy of a vector in device memory.
template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<T>& values) : size_(values.size()) {
    void* memory = nullptr;
    cuda::check(cudaMalloc(&memory, size_ * sizeof(T)), "cudaMalloc");
    memory_.reset(memory);
    write(values);
  }

  T* data() const { return static_cast<T*>(memory_.get()); }

  void write(const std::vector<T>& values) const {
    copy(data(), values.data(), cudaMemcpyHostToDevice);
  }

  std::vector<T> read() const {
    std::vector<T> values(size_);
    copy(values.data(), data(), cudaMemcpyDeviceToHost);
    return values;
  }

 private:
  /// Waits on both sides, since a copy is not ordered with the work of non-blocking streams.
  void copy(T* to, const T* from, cudaMemcpyKind kind) const {
    cuda::check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    cuda::check(cudaMemcpy(to, from, size_ * sizeof(T), kind), "cudaMemcpy");
    cuda::check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  }

  std::size_t size_;
  Owned<void*> memory_{nullptr, cudaFree};
};

/// The graph of what `queue` puts on `stream`.
template <class Queue>
Owned<cudaGraphExec_t> capture(cudaStream_t stream, const Queue& queue) {
  cudaGraph_t graph = nullptr;
  cuda::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "beginning a capture");
  queue();
  cuda::check(cudaStreamEndCapture(stream, &graph), "ending a capture");
  const Owned<cudaGraph_t> owned(graph, cudaGraphDestroy);
  cudaGraphExec_t executable = nullptr;
  cuda::check(cudaGraphInstantiate(&executable, graph, 0), "cudaGraphInstantiate");
  return {executable, cudaGraphExecDestroy};
}

}  // namespace troupe::test
