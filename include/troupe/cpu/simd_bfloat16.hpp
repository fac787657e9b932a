#pragma once

// The part of the SIMD layer for bfloat16.
//
// A pair is two bfloat16 in the place of one float, with the earlier term in the high half. The
// instruction adds that half's product first, and rounds after each. So it gives the bits that two
// multiply-adds of rounded floats give, and those serve every processor that lacks it.

#include "troupe/cpu/simd.hpp"

namespace troupe::simd {

/// To the nearest bfloat16, ties to even. NaN stays NaN.
TROUPE_INLINE Floats round_to_bfloat16(Floats value) {
  const auto bits = Bits(value);
  const Bits rounded = bits + 0x7fff + (bits >> 16 & 1);
  return Floats((Ints(bits & 0x7fffffff) > 0x7f800000 ? bits | 0x400000 : rounded) & 0xffff0000);
}

#ifdef EIGEN_VECTORIZE_AVX512
inline constexpr bool may_have_pairs = true;

/// Whether this processor runs what follows. It is in assembly, so that no compiler flag is needed.
inline bool has_pairs() { return __builtin_cpu_supports("avx512bf16"); }

TROUPE_INLINE Floats multiply_add_pairs(Floats a, Floats b, Floats sum) {
  asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
}

/// The 32 values in order.
TROUPE_INLINE Bits to_bfloat16(Floats front, Floats back) {
  Bits halves;
  asm("vcvtne2ps2bf16 %1, %2, %0" : "=v"(halves) : "v"(front), "v"(back));
  return halves;
}

/// Pairs each value of two consecutive vectors with its neighbour.
TROUPE_INLINE Floats pair_neighbours(Floats front, Floats back) {
  const Bits halves = to_bfloat16(front, back);
  return Floats(halves << 16 | halves >> 16);
}

/// Pairs each lane of one vector with the same lane of another.
TROUPE_INLINE Floats pair_lanes(Floats earlier, Floats later) {
  const Ints order = iota() * 0x10001 + lanes;
  Floats pairs;
  asm("vpermw %1, %2, %0" : "=v"(pairs) : "v"(to_bfloat16(earlier, later)), "v"(order));
  return pairs;
}
#else
inline constexpr bool may_have_pairs = false;

constexpr bool has_pairs() { return false; }
inline Floats multiply_add_pairs(Floats, Floats, Floats) { __builtin_trap(); }
inline Floats pair_neighbours(Floats, Floats) { __builtin_trap(); }
inline Floats pair_lanes(Floats, Floats) { __builtin_trap(); }
#endif

}  // namespace troupe::simd
