#pragma once

#include <cstddef>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "troupe needs a little-endian machine");

/// Marks an element formula: a function that the CPU inlines into its vector loops and that nvcc
/// compiles for the GPU.
#ifdef __CUDACC__
#define TROUPE_FORMULA __host__ __device__ __forceinline__
/// Lets the template after it call what only the host has, when it is given such a type.
#define TROUPE_MAY_CALL_HOST _Pragma("nv_exec_check_disable")
#else
#define TROUPE_MAY_CALL_HOST
#define TROUPE_FORMULA inline __attribute__((always_inline))
#endif

namespace troupe {

using Index = std::ptrdiff_t;

TROUPE_FORMULA constexpr Index divide_up(Index count, Index size) {
  return (count + size - 1) / size;
}

TROUPE_FORMULA constexpr Index round_up(Index count, Index size) {
  return divide_up(count, size) * size;
}

}  // namespace troupe
