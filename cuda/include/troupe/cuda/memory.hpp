#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <type_traits>

#include "troupe/cuda/check.hpp"

namespace troupe::cuda {

/// Destroys a handle of the CUDA runtime with the call that belongs to it.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

/// Device memory. 16 more bytes follow it, so that a kernel may load four floats that start inside.
class Memory {
 public:
  static constexpr Index slack = 16;

  Memory() = default;

  explicit Memory(Index bytes) : bytes_(bytes) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, static_cast<std::size_t>(bytes + slack)),
          message("allocating ", static_cast<double>(bytes) / 1e9, " GB on the GPU"));
    memory_.reset(memory);
  }

  Index bytes() const { return bytes_; }

  template <class T>
  T* as() const {
    return static_cast<T*>(memory_.get());
  }

 private:
  Index bytes_ = 0;
  Owned<void*> memory_{nullptr, cudaFree};
};

}  // namespace troupe::cuda
