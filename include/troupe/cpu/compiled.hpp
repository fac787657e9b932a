#pragma once

// Finds kernels in `troupe::compiled`, if the program links it.

#include <typeinfo>

// The library also holds `fit` and `predict`. They pass Eigen's matrices, so they serve only files
// that allocate those as the library does.
#if defined(TROUPE_COMPILED) && !defined(__AVX__)
#define TROUPE_COMPILED_CALLS
#endif

namespace troupe::cpu {

struct Kernels;

using AnyKernel = void (*)();

/// The name of this type is the name of a kernel.
template <auto kernel>
struct Named {};

#ifdef TROUPE_COMPILED
inline constexpr bool is_compiled = true;

/// Those of the best instruction set that the processor has and `TROUPE_ISA` allows. Throws if that
/// variable names none.
const Kernels& compiled_kernels();

struct ChosenKernels {
  const Kernels* operator->() const {
    static const Kernels* const chosen = &compiled_kernels();
    return chosen;
  }
};

/// A policy's kernel for that instruction set, or null.
AnyKernel find_compiled(const char* name);

/// The kernel of a policy, from the library if it is there, or else as this file compiles it.
template <auto kernel>
auto best() {
  static const AnyKernel found = find_compiled(typeid(Named<kernel>).name());
  return found != nullptr ? reinterpret_cast<decltype(kernel)>(found) : kernel;
}
#else
inline constexpr bool is_compiled = false;

template <auto kernel>
constexpr auto best() {
  return kernel;
}
#endif

}  // namespace troupe::cpu
