#pragma once

// Which instruction set this file is compiled for, and the check that all files agree.

#include <Eigen/Core>

#if !defined(EIGEN_VECTORIZE_SSE2) && !(defined(EIGEN_VECTORIZE_NEON) && defined(__aarch64__))
#error "troupe needs x86-64 or 64-bit Arm, with Eigen's vectorisation left on"
#endif

#if defined(EIGEN_VECTORIZE_AVX512)
#define TROUPE_INSTRUCTIONS "AVX-512"
#elif defined(EIGEN_VECTORIZE_AVX2)
#define TROUPE_INSTRUCTIONS "AVX2"
#elif defined(EIGEN_VECTORIZE_AVX)
#define TROUPE_INSTRUCTIONS "AVX"
#elif defined(EIGEN_VECTORIZE_SSE2)
#define TROUPE_INSTRUCTIONS "SSE2"
#else
#define TROUPE_INSTRUCTIONS "NEON"
#endif

// Files built for different instruction sets disagree on how Eigen allocates and on what our inline
// kernels are. Each file sets one absolute symbol to a number for its settings, and linkers accept
// that twice only with the same value. Link-time optimisation may join the files before they are
// assembled; then `.equiv` objects. Outside a function, clang's would refuse equal values too.
#ifdef __ELF__
[[gnu::used]] static void troupe_mark_settings() {
  constexpr char name[] = TROUPE_INSTRUCTIONS;
  constexpr int settings = (name[0] * 256 + int{sizeof name}) * 256 + EIGEN_DEFAULT_ALIGN_BYTES;
  asm(".ifndef .Ltroupe_%c0\n"
      ".set .Ltroupe_%c0, 1\n"
      ".globl troupe_needs_the_same_march_in_every_file\n"
      ".equiv troupe_needs_the_same_march_in_every_file, %c0\n"
      ".endif"
      :
      : "i"(settings));
}
#endif

namespace troupe::simd {

inline constexpr const char* instructions = TROUPE_INSTRUCTIONS;

}  // namespace troupe::simd
