#pragma once

#include <span>

#include "troupe/cpu/compiled.hpp"

namespace troupe::cpu {

struct PolicyKernel {
  const char* name;
  AnyKernel kernel;
};

/// All that is compiled for one instruction set.
struct Library {
  const Kernels* kernels;
  std::span<const PolicyKernel> policies;
};

}  // namespace troupe::cpu
