#pragma once

#include "blas.hpp"
#include "branch.hpp"
#include "queue.hpp"
#include "replay.hpp"
#include "scratch.hpp"
#include "troupe/cuda/device.hpp"
#include "values.hpp"

namespace troupe {

/// All that a `Cuda` owns.
struct Cuda::Parts {
  /// The device memory that does not depend on the network or its data.
  struct Fixed {
    Tally tally;
    /// A column's sum is its product with ones.
    alignas(16) float ones[4] = {1, 1, 1, 1};
    float quantiles[1 << normal_bits] = {};
    double squares[cuda::clip_blocks] = {};
  };

  explicit Parts(CudaOptions chosen);

  /// The queue, behind every step that was asked for.
  cuda::Queue& queue() {
    replay.catch_up();
    return waiting;
  }

  Fixed* fixed() const { return fixed_memory.as<Fixed>(); }

  /// Between the host and the device. It has finished on return.
  template <class T>
  void copy(BasicView<const T> from, BasicView<T> to, cudaMemcpyKind kind);

  template <class T>
  void put(std::span<const T> values, T* to);

  /// A copy of `values` in new `memory`.
  template <class T>
  BasicView<const T> resident(BasicView<const T> values, Memory& memory);

  /// Chooses the kernel for a product, and runs it in the device's precision.
  void multiply(const cuda::Product& given);

  CudaOptions options;
  Precision precision = Precision::float32;
  cuda::Owned<cudaStream_t> stream;
  int gpu = cuda::current_gpu();
  cuda::Blas blas{stream.get(), options.tf32};
  cuda::Replay replay{stream.get()};
  cuda::Queue waiting{stream.get()};
  Memory fixed_memory{sizeof(Fixed)};
  Memory inputs, targets, weights, order;
  cuda::Scratch scratch;
  cuda::Branch branch{options.tf32};
  /// The training data; a step adds the rest.
  cuda::Batch data{};
};

}  // namespace troupe
