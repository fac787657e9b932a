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
// kernels are. Each file defines one symbol in a section that is named for its settings. A linker
// keeps one section of each name, so it meets the symbol twice only if the settings differ.
// Link-time optimisation may join the files before they are assembled; then the assembler objects.
#if defined(__ELF__)
#define TROUPE_MARK \
  ".pushsection .rodata.troupe, \"aGR\", %%progbits, troupe_settings_%c0, comdat\n"
#define TROUPE_UNMARK ".popsection\n"
#elif defined(_WIN32)
#define TROUPE_MARK                                                  \
  ".section .rdata$troupe_settings_%c0, \"dr\"\n.linkonce discard\n" \
  ".globl troupe_settings_%c0\ntroupe_settings_%c0:\n"
#define TROUPE_UNMARK ".text\n"
#endif

#ifdef TROUPE_MARK
[[gnu::used]] static void troupe_mark_settings() {
  constexpr char name[] = TROUPE_INSTRUCTIONS;
  constexpr int settings =
      ((name[0] * 16 + int{sizeof name}) * 256 + EIGEN_DEFAULT_ALIGN_BYTES) * 16 +
      EIGEN_MAJOR_VERSION;
  asm(".ifndef .Ltroupe_%c0\n"
      ".set .Ltroupe_%c0, 1\n" TROUPE_MARK
      ".globl troupe_needs_the_same_march_in_every_file\n"
      "troupe_needs_the_same_march_in_every_file: .byte 0\n" TROUPE_UNMARK ".endif"
      :
      : "i"(settings));
}
#undef TROUPE_MARK
#undef TROUPE_UNMARK
#endif

namespace troupe::simd {

inline constexpr const char* instructions = TROUPE_INSTRUCTIONS;

/// Instruction sets with the same name here give the same bits.
#if defined(EIGEN_VECTORIZE_AVX2) && defined(EIGEN_VECTORIZE_FMA)
inline constexpr const char* arithmetic = "AVX2 or AVX-512";
#else
inline constexpr const char* arithmetic = instructions;
#endif

}  // namespace troupe::simd
