#pragma once

#include <cuda_runtime.h>

#include "troupe/cuda/memory.hpp"

namespace troupe::cuda {

inline Owned<cudaStream_t> new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
  return {stream, cudaStreamDestroy};
}

inline Owned<cudaEvent_t> new_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreate");
  return {event, cudaEventDestroy};
}

/// Makes what `later` is given from now on wait for all that `earlier` has been given so far.
inline void follow(cudaStream_t later, cudaStream_t earlier, cudaEvent_t event) {
  check(cudaEventRecord(event, earlier), "cudaEventRecord");
  check(cudaStreamWaitEvent(later, event, 0), "cudaStreamWaitEvent");
}

}  // namespace troupe::cuda
