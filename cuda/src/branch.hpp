#pragma once

#include "blas.hpp"
#include "troupe/cuda/streams.hpp"

namespace troupe::cuda {

/// A second stream, for work that may run beside that of the first. A graph records both.
class Branch {
 public:
  explicit Branch(bool tf32) : blas_(stream_.get(), tf32) {}

  /// Runs `aside(stream, blas)` and `meanwhile()`, which uses `trunk`, side by side.
  template <class Aside, class Meanwhile>
  void beside(cudaStream_t trunk, const Aside& aside, const Meanwhile& meanwhile) {
    follow(stream_.get(), trunk, event_.get());
    aside(stream_.get(), blas_);
    meanwhile();
    follow(trunk, stream_.get(), event_.get());
  }

 private:
  Owned<cudaStream_t> stream_ = new_stream();
  Owned<cudaEvent_t> event_ = new_event();
  Blas blas_;
};

}  // namespace troupe::cuda
