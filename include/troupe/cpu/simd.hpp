#pragma once

// Vectors for any instruction set: kernels reach intrinsics only through the simd*.hpp files.
// Arithmetic uses the compiler's vector types, whose integer lanes are as wide as their float
// lanes; Eigen's packets supply the rest.

#include <Eigen/Core>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "troupe/core/lanes.hpp"
#include "troupe/cpu/float_mode.hpp"
#include "troupe/cpu/instruction_set.hpp"

// Sanitizers take minutes over kernels that are forced inline, so their builds define this as
// empty.
#ifndef TROUPE_INLINE_LAMBDA
#define TROUPE_INLINE_LAMBDA __attribute__((always_inline))
#endif
#define TROUPE_INLINE inline TROUPE_INLINE_LAMBDA

namespace troupe::simd {

inline constexpr Index lanes = Eigen::internal::packet_traits<float>::size;
#if defined(EIGEN_VECTORIZE_AVX512) || defined(EIGEN_VECTORIZE_NEON)
inline constexpr int registers = 32;
#else
inline constexpr int registers = 16;
#endif

using Floats = float __attribute__((vector_size(4 * lanes)));
using Ints = std::int32_t __attribute__((vector_size(4 * lanes)));
using Bits = std::uint32_t __attribute__((vector_size(4 * lanes)));
using Packet = Eigen::internal::packet_traits<float>::type;

/// A yes or no for each lane. `&` combines them.
#ifdef EIGEN_VECTORIZE_AVX512
using Flags = __mmask16;
#else
using Flags = Ints;
#endif

/// Calls `body` with 0 to Count - 1 as compile-time constants, so that arrays indexed by them stay
/// in registers at every optimisation level.
template <int Count, class Body>
TROUPE_INLINE void unrolled(const Body& body) {
  [&]<int... I>(std::integer_sequence<int, I...>) TROUPE_INLINE_LAMBDA {
    (body(std::integral_constant<int, I>{}), ...);
  }
  (std::make_integer_sequence<int, Count>{});
}

TROUPE_INLINE Floats all(float value) { return Eigen::internal::pset1<Packet>(value); }

/// 0, 1, 2 and so on.
TROUPE_INLINE Ints iota() {
  return []<int... I>(std::integer_sequence<int, I...>) { return Ints{I...}; }
  (std::make_integer_sequence<int, lanes>{});
}

/// The first `count` lanes, and zeros.
TROUPE_INLINE Floats first_lanes(Floats values, Index count) {
  return iota() < static_cast<int>(count) ? values : Floats{};
}

TROUPE_INLINE Floats load(const float* from) { return Eigen::internal::ploadu<Packet>(from); }
TROUPE_INLINE void store(float* to, Floats value) { Eigen::internal::pstoreu(to, Packet(value)); }

/// The first `count` lanes, from 0 to all of them, and zeros. No other memory is touched.
TROUPE_INLINE Floats load(const float* from, Index count) {
  if (count == lanes) return load(from);
#if defined(EIGEN_VECTORIZE_AVX512)
  return _mm512_maskz_loadu_ps(static_cast<__mmask16>((1U << count) - 1), from);
#elif defined(EIGEN_VECTORIZE_AVX)
  return _mm256_maskload_ps(from, __m256i(iota() < static_cast<int>(count)));
#else
  return Floats{count > 0 ? from[0] : 0, count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
#endif
}

TROUPE_INLINE void store(float* to, Floats value, Index count) {
  if (count == lanes) return store(to, value);
#if defined(EIGEN_VECTORIZE_AVX512)
  _mm512_mask_storeu_ps(to, static_cast<__mmask16>((1U << count) - 1), value);
#else
  // AVX has a masked store, but on AMD processors it is slower than this.
  unrolled<lanes - 1>([&](int lane) TROUPE_INLINE_LAMBDA {
    if (lane < count) to[lane] = value[lane];
  });
#endif
}

/// The first `count` bytes, one in each lane, and zeros.
TROUPE_INLINE Ints widen(const unsigned char* from, Index count) {
#ifdef EIGEN_VECTORIZE_AVX2
  // By way of whole words, which g++ moves straight into a register.
  using Words = std::uint64_t __attribute__((vector_size(16)));
  std::uint64_t words[2]{};
  std::memcpy(words, from, static_cast<std::size_t>(count));
  const auto bytes = __m128i(Words{words[0], words[1]});
#ifdef EIGEN_VECTORIZE_AVX512
  return Ints(_mm512_maskz_cvtepu8_epi32(0xffff, bytes));
#else
  return Ints(_mm256_cvtepu8_epi32(bytes));
#endif
#else
  Ints wide{};
  unrolled<lanes>([&](int lane)
                      TROUPE_INLINE_LAMBDA { wide[lane] = lane < count ? from[lane] : 0; });
  return wide;
#endif
}

/// Bytes as floats.
TROUPE_INLINE Floats load(const unsigned char* from, Index count) {
  return __builtin_convertvector(widen(from, count), Floats);
}

/// Calls `body(first, count)` for each vector of `size` values. In all but the last call `count` is
/// a constant, so the tests in `load` and `store` vanish.
template <class Body>
TROUPE_INLINE void for_each_vector(Index size, const Body& body) {
  Index first = 0;
  for (; first + lanes <= size; first += lanes) body(first, lanes);
  if (first < size) body(first, size - first);
}

/// Returns its argument, but hides from the optimiser where it came from. g++ would otherwise load
/// a vector again for each use, or keep a register for each offset from a pointer.
template <class Word>
TROUPE_INLINE Word opaque(Word word) {
  asm volatile("" : "+r"(word));
  return word;
}

TROUPE_INLINE Floats opaque(Floats value) {
#ifdef EIGEN_VECTORIZE_SSE2
  asm("" : "+v"(value));
#endif
  return value;
}

/// a * b + c, rounded once where the processor can.
TROUPE_INLINE Floats multiply_add(Floats a, Floats b, Floats c) {
  return Eigen::internal::pmadd<Packet>(a, b, c);
}

// g++ 12 warns of the deliberately undefined operands inside its own AVX-512 intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
// Eigen 3.4's `pexp` has another formula for AVX-512 than for the rest.
TROUPE_INLINE Floats exp(Floats value) { return Eigen::internal::pexp_float<Packet>(value); }
TROUPE_INLINE Floats log(Floats value) { return Eigen::internal::plog<Packet>(value); }
TROUPE_INLINE Floats tanh(Floats value) { return Eigen::internal::ptanh<Packet>(value); }
TROUPE_INLINE Floats sin(Floats value) { return Eigen::internal::psin<Packet>(value); }
TROUPE_INLINE Floats cos(Floats value) { return Eigen::internal::pcos<Packet>(value); }
TROUPE_INLINE Floats floor(Floats value) { return Eigen::internal::pfloor<Packet>(value); }
TROUPE_INLINE Floats max(Floats a, Floats b) { return Eigen::internal::pmax<Packet>(a, b); }
TROUPE_INLINE float max(Floats value) { return Eigen::internal::predux_max<Packet>(value); }
#pragma GCC diagnostic pop

/// Adds the upper half of the lanes to the lower, until one is left.
template <int Half = lanes / 2>
TROUPE_INLINE float fold_halves(Floats value) {
  if constexpr (Half == 0) {
    return value[0];
  } else {
    return [&]<int... L>(std::integer_sequence<int, L...>) TROUPE_INLINE_LAMBDA {
      return fold_halves<Half / 2>(value + __builtin_shufflevector(value, value, (L ^ Half)...));
    }
    (std::make_integer_sequence<int, lanes>{});
  }
}

/// A sum over consecutive vectors, in the order that vectors of 16 lanes would take. So its bits do
/// not depend on the instruction set.
class Sum {
 public:
  /// Adds the first `count` lanes.
  TROUPE_INLINE void add(Floats values, Index count) {
    // The parts take turns. Where they stop changes only the order within a pair of `total`.
    const Floats next = parts_[0] + opaque(count == lanes ? values : first_lanes(values, count));
    unrolled<parts - 1>([&](int i) TROUPE_INLINE_LAMBDA { parts_[i] = parts_[i + 1]; });
    parts_[parts - 1] = next;
  }

  TROUPE_INLINE float total() const {
    if constexpr (parts == 1) return fold_halves(parts_[0]);
    if constexpr (parts == 2) return fold_halves(parts_[0] + parts_[1 % parts]);
    return fold_halves((parts_[0] + parts_[2 % parts]) + (parts_[1 % parts] + parts_[3 % parts]));
  }

 private:
  static constexpr int parts = 16 / lanes;

  Floats parts_[parts]{};
};

/// Within 6e-7, by formula 7.1.26 of Abramowitz and Stegun.
TROUPE_INLINE Floats erf(Floats x) {
  const Floats t = 1 / (1 + 0.3275911F * (x < 0 ? -x : x));
  Floats series = all(1.061405429F);
  for (const float factor : {-1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F}) {
    series = multiply_add(series, t, all(factor));
  }
  const Floats size = 1 - series * t * exp(-x * x);
  return x < 0 ? -size : size;
}

/// Correctly rounded, which Eigen's is not.
TROUPE_INLINE Floats sqrt(Floats value) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return _mm512_maskz_sqrt_ps(0xffff, value);
#elif defined(EIGEN_VECTORIZE_AVX)
  return _mm256_sqrt_ps(value);
#elif defined(EIGEN_VECTORIZE_SSE2)
  return _mm_sqrt_ps(value);
#else
  return vsqrtq_f32(value);
#endif
}

/// A bit for each lane.
TROUPE_INLINE unsigned to_bits(Flags flags) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return flags;
#elif defined(EIGEN_VECTORIZE_AVX)
  return static_cast<unsigned>(_mm256_movemask_ps(Floats(flags)));
#elif defined(EIGEN_VECTORIZE_SSE2)
  return static_cast<unsigned>(_mm_movemask_ps(Floats(flags)));
#else
  return vaddvq_u32(Bits(flags) & Bits{1, 2, 4, 8});
#endif
}

using Characters = signed char __attribute__((vector_size(16)));

/// A bit for each of the characters that a comparison found.
TROUPE_INLINE std::uint64_t found_bits(Characters found) {
#ifdef EIGEN_VECTORIZE_SSE2
  return static_cast<unsigned>(_mm_movemask_epi8(__m128i(found)));
#else
  const auto bits =
      uint8x16_t(found) & uint8x16_t{1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  return vaddv_u8(vget_low_u8(bits)) + 256U * vaddv_u8(vget_high_u8(bits));
#endif
}

/// The bits of which one is set unless a float, or each of a pair of bfloat16, is zero.
inline constexpr std::int32_t magnitudes = 0x7fff7fff;

/// A bit for each lane that is not zero. NaN is not zero.
TROUPE_INLINE unsigned nonzero(Floats value) {
#ifdef EIGEN_VECTORIZE_AVX512
  return _mm512_test_epi32_mask(__m512i(value), __m512i(Ints{} + magnitudes));
#else
  return to_bits((Ints(value) & magnitudes) > 0);
#endif
}

/// Transposes a square of `lanes` vectors.
TROUPE_INLINE void transpose(Floats (&square)[lanes]) {
  // Interleaving the two halves rotates the bits of (row, column) by one place.
  unrolled<std::countr_zero(unsigned{lanes})>([&](int) TROUPE_INLINE_LAMBDA {
    Floats next[lanes];
    unrolled<lanes / 2>([&](int i) TROUPE_INLINE_LAMBDA {
      [&]<int... L>(std::integer_sequence<int, L...>) TROUPE_INLINE_LAMBDA {
        const Floats a = square[i];
        const Floats b = square[i + lanes / 2];
        next[2 * i] = __builtin_shufflevector(a, b, (L / 2 + L % 2 * lanes)...);
        next[2 * i + 1] = __builtin_shufflevector(a, b, (L / 2 + L % 2 * lanes + lanes / 2)...);
      }
      (std::make_integer_sequence<int, lanes>{});
    });
    unrolled<lanes>([&](int i) TROUPE_INLINE_LAMBDA { square[i] = next[i]; });
  });
}

/// Asks for the line so many bytes on, which need not exist, in the second-level cache. There it
/// displaces nothing in use.
TROUPE_INLINE void prefetch(const void* address, Index bytes = 0) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<std::intptr_t>(address) + bytes), 0,
                     2);
}

/// Tells the processor that this thread is spinning.
TROUPE_INLINE void pause() {
#ifdef EIGEN_VECTORIZE_SSE2
  _mm_pause();
#else
  asm volatile("yield");
#endif
}

}  // namespace troupe::simd

template <>
struct troupe::Lanes<troupe::simd::Floats> {
  using Floats = simd::Floats;
  using Bits = simd::Bits;

  TROUPE_INLINE static Floats all(float value) { return simd::all(value); }
  TROUPE_INLINE static Floats rounded(Floats value) { return simd::opaque(value); }
  TROUPE_INLINE static Floats sqrt(Floats value) { return simd::sqrt(value); }
  TROUPE_INLINE static Floats floor(Floats value) { return simd::floor(value); }
  TROUPE_INLINE static Floats exp(Floats value) { return simd::exp(value); }
  TROUPE_INLINE static Floats log(Floats value) { return simd::log(value); }
  TROUPE_INLINE static Floats tanh(Floats value) { return simd::tanh(value); }
  TROUPE_INLINE static Floats erf(Floats value) { return simd::erf(value); }
  TROUPE_INLINE static Floats sin(Floats value) { return simd::sin(value); }
  TROUPE_INLINE static Floats cos(Floats value) { return simd::cos(value); }
  TROUPE_INLINE static Floats from_integer(Bits value) {
    return __builtin_convertvector(simd::Ints(value), Floats);
  }
  TROUPE_INLINE static Floats look_up(const float* table, Bits index) {
    Floats found{};
    simd::unrolled<simd::lanes>([&](int i) TROUPE_INLINE_LAMBDA { found[i] = table[index[i]]; });
    return found;
  }
};
