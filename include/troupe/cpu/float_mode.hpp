#pragma once

#include <cstdint>

#include "troupe/cpu/instruction_set.hpp"

namespace troupe::simd {

/// Sets the thread's floating-point mode, and restores it at the end of the scope.
class FloatMode {
 public:
  explicit FloatMode(std::uint64_t mode) : saved_(current()) { set(mode); }
  ~FloatMode() { set(saved_); }
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

#ifdef EIGEN_VECTORIZE_SSE2
  /// Round to nearest, trap nothing, and take denormals, which are very slow, as zero.
  static constexpr std::uint64_t fast = 0x9fc0;
  /// The same, but denormals differ from zero.
  static constexpr std::uint64_t exact = 0x1f80;
  static std::uint64_t current() { return _mm_getcsr(); }

 private:
  static void set(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#else
  static constexpr std::uint64_t fast = 1 << 24;
  static constexpr std::uint64_t exact = 0;
  static std::uint64_t current() {
    std::uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }

 private:
  static void set(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#endif

  std::uint64_t saved_;
};

}  // namespace troupe::simd
