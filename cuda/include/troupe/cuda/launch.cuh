#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <utility>

#include "troupe/cuda/check.hpp"

namespace troupe::cuda {

inline constexpr int warp_size = 32;
inline constexpr unsigned whole_warp = 0xffffffffU;

/// The shared memory that any GPU gives a block without being asked for more.
inline constexpr std::size_t default_shared_bytes = std::size_t{48} << 10;

extern __shared__ __align__(16) unsigned char block_memory[];

/// The block's shared memory, as many bytes as `launch` was given. Kernels declare no `__shared__`
/// variables of their own, so that the launch states all they use and tests can poison it.
template <class T>
__device__ T* shared_memory() {
  return reinterpret_cast<T*>(block_memory);
}

inline int device_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  check(cudaDeviceGetAttribute(&value, attribute, device), "cudaDeviceGetAttribute");
  return value;
}

/// Queues a kernel on `stream`, or throws. The arguments are converted to the kernel's parameters
/// and copied at once, so a graph that captures the launch keeps these values for every replay.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, std::size_t shared_bytes,
            cudaStream_t stream, Arguments&&... arguments) {
  if (shared_bytes > default_shared_bytes) {
    // The limit belongs to the kernel, not the launch: ask for all, so that none lowers it.
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)),
          "cudaFuncSetAttribute");
  }
  cudaLaunchConfig_t config{};
  config.gridDim = grid;
  config.blockDim = block;
  config.dynamicSmemBytes = shared_bytes;
  config.stream = stream;
  check(cudaLaunchKernelEx(&config, kernel, std::forward<Arguments>(arguments)...),
        "kernel launch");
}

}  // namespace troupe::cuda
