#pragma once

#include <cuda_runtime.h>

#include <string_view>

#include "troupe/core/error.hpp"
#include "troupe/cuda/cublas.hpp"

namespace troupe::cuda {

/// Throws "operation: reason" unless a call to the CUDA runtime succeeded.
inline void check(cudaError_t status, std::string_view operation) {
  if (status == cudaSuccess) return;
  // The runtime also remembers the error, and would report it again to the next code that asks.
  cudaGetLastError();
  fail(operation, cudaGetErrorString(status));
}

inline void check(cublasStatus_t status, std::string_view operation) {
  if (status != CUBLAS_STATUS_SUCCESS) fail(operation, cublas().status_string(status));
}

inline int current_gpu() {
  int gpu = 0;
  check(cudaGetDevice(&gpu), "cudaGetDevice");
  return gpu;
}

inline int device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, current_gpu()), "cudaDeviceGetAttribute");
  return value;
}

}  // namespace troupe::cuda
