#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <utility>

#include "troupe/cuda/check.hpp"

namespace troupe::cuda {

inline constexpr int warp_size = 32;
inline constexpr unsigned whole_warp = 0xffffffffU;

__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % warp_size); }
__device__ inline int warp_index() { return static_cast<int>(threadIdx.x / warp_size); }

/// The shared memory that any GPU gives a block without being asked for more.
inline constexpr std::size_t default_shared_bytes = std::size_t{48} << 10;

extern __shared__ __align__(16) unsigned char block_memory[];

/// The block's shared memory, as many bytes as `launch` was given. Kernels declare no `__shared__`
/// variables of their own, so that the launch states all they use and tests can poison it.
template <class T>
__device__ T* shared_memory() {
  return reinterpret_cast<T*>(block_memory);
}

/// Queues a kernel as `config` says, or throws.
template <class... Parameters, class... Arguments>
void launch_as(void (*kernel)(Parameters...), const cudaLaunchConfig_t& config,
               Arguments&&... arguments) {
  if (config.dynamicSmemBytes > default_shared_bytes) {
    // The limit belongs to the kernel, not the launch: ask for all, so that none lowers it.
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)),
          "cudaFuncSetAttribute");
  }
  check(cudaLaunchKernelEx(&config, kernel, std::forward<Arguments>(arguments)...),
        "kernel launch");
}

/// Queues a kernel on `stream`, or throws. The arguments are converted to the kernel's parameters
/// and copied at once, so a graph that captures the launch keeps these values for every replay.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, std::size_t shared_bytes,
            cudaStream_t stream, Arguments&&... arguments) {
  launch_as(kernel, {grid, block, shared_bytes, stream, nullptr, 0},
            std::forward<Arguments>(arguments)...);
}

/// Whether a graph can record an early launch. That takes version 12.3 of the toolkit and of the
/// driver, which may be the older of the two.
inline bool graphs_launch_early() {
  int toolkit = 0;
  int driver = 0;
  check(cudaRuntimeGetVersion(&toolkit), "cudaRuntimeGetVersion");
  check(cudaDriverGetVersion(&driver), "cudaDriverGetVersion");
  return toolkit >= 12030 && driver >= 12030;
}

inline cudaLaunchAttribute early_start() {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  return early;
}

/// Like `launch`, but from sm_90 on the kernel may start while the one before it is still running,
/// which hides the time that starting takes. It must call `await_earlier_kernels`.
template <class... Parameters, class... Arguments>
void launch_early(void (*kernel)(Parameters...), dim3 grid, dim3 block, std::size_t shared_bytes,
                  cudaStream_t stream, Arguments&&... arguments) {
  // What counts is the architecture that the kernel was compiled for, not the one it runs on.
  cudaFuncAttributes compiled{};
  check(cudaFuncGetAttributes(&compiled, kernel), "cudaFuncGetAttributes");
  const bool can = compiled.ptxVersion >= 90 && graphs_launch_early();
  cudaLaunchAttribute early = early_start();
  launch_as(kernel, {grid, block, shared_bytes, stream, &early, can ? 1U : 0U},
            std::forward<Arguments>(arguments)...);
}

/// In a kernel that `launch_early` starts, a thread must call this before it writes to global
/// memory or reads what another kernel of the step writes.
__device__ inline void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace troupe::cuda
