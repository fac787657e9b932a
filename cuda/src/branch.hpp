#pragma once

#include "blas.hpp"

namespace troupe::cuda {

inline Owned<cudaStream_t> new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
  return {stream, cudaStreamDestroy};
}

/// A second stream, for work that may run beside that of the first. A graph records both.
class Branch {
 public:
  explicit Branch(bool tf32) : blas_(stream_.get(), tf32) {}

  /// Runs `aside(stream, blas)` and `meanwhile()`, which uses `trunk`, side by side.
  template <class Aside, class Meanwhile>
  void beside(cudaStream_t trunk, const Aside& aside, const Meanwhile& meanwhile) const {
    follow(stream_.get(), trunk);
    aside(stream_.get(), blas_);
    meanwhile();
    follow(trunk, stream_.get());
  }

 private:
  static Owned<cudaEvent_t> new_event() {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreate");
    return {event, cudaEventDestroy};
  }

  void follow(cudaStream_t later, cudaStream_t earlier) const {
    check(cudaEventRecord(event_.get(), earlier), "cudaEventRecord");
    check(cudaStreamWaitEvent(later, event_.get(), 0), "cudaStreamWaitEvent");
  }

  Owned<cudaStream_t> stream_ = new_stream();
  Owned<cudaEvent_t> event_ = new_event();
  Blas blas_;
};

}  // namespace troupe::cuda
