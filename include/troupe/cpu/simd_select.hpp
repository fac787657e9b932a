#pragma once

// The part of the SIMD layer that selection needs: comparing, packing and rearranging lanes.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "troupe/cpu/simd.hpp"

namespace troupe::simd {

TROUPE_INLINE Ints repeat(Index value) { return Ints{} + static_cast<std::int32_t>(value); }
TROUPE_INLINE Ints lower(Ints a, Ints b) { return a < b ? a : b; }
TROUPE_INLINE Ints higher(Ints a, Ints b) { return a > b ? a : b; }

/// Where `value` is higher than `bar`, or either is NaN. Under -ffast-math compilers rewrite any
/// other form of this comparison, intrinsics too, into one that treats NaN differently.
TROUPE_INLINE Flags above(Floats value, Floats bar) {
  Flags flags{};
#if defined(EIGEN_VECTORIZE_AVX512)
  asm("vcmpnleps %2, %1, %0" : "=k"(flags) : "v"(value), "v"(bar));
#elif defined(EIGEN_VECTORIZE_AVX)
  asm("vcmpnleps %2, %1, %0" : "=x"(flags) : "x"(value), "x"(bar));
#elif defined(EIGEN_VECTORIZE_SSE2)
  asm("cmpnleps %2, %0" : "=x"(flags) : "0"(Flags(value)), "x"(bar));
#else
  asm("fcmge %0.4s, %2.4s, %1.4s" : "=w"(flags) : "w"(value), "w"(bar));
  flags = ~flags;
#endif
  return flags;
}

TROUPE_INLINE Flags above(Ints value, Ints bar) {
#ifdef EIGEN_VECTORIZE_AVX512
  return _mm512_cmpgt_epi32_mask(__m512i(value), __m512i(bar));
#else
  return value > bar;
#endif
}

/// Which of the lanes `among` have a `value` that is at most `bar`. NaN never is.
TROUPE_INLINE Flags at_most(Floats value, Floats bar, Flags among) {
#ifdef EIGEN_VECTORIZE_AVX512
  Flags flags{};
  asm("vcmpleps %2, %1, %0%{%3%}" : "=k"(flags) : "v"(value), "v"(bar), "Yk"(among));
  return flags;
#else
  return among & ~above(value, bar);
#endif
}

TROUPE_INLINE Index count_lanes(unsigned bits) {
  // SSE2 has no instruction for it, but sixteen answers fit in a constant.
  if (lanes == 4) return static_cast<Index>(0x4332322132212110U >> (4 * bits) & 7);
  return std::popcount(std::uint64_t{bits});
}

/// Adds one to the flagged lanes.
TROUPE_INLINE Ints tally(Ints counts, Flags flags) {
#ifdef EIGEN_VECTORIZE_AVX512
  return Ints(_mm512_mask_add_epi32(__m512i(counts), flags, __m512i(counts), __m512i(repeat(1))));
#else
  return counts - flags;
#endif
}

/// The flagged lanes bit for bit, and +0 in the others.
TROUPE_INLINE Floats keep(Floats value, Flags flags) {
#ifdef EIGEN_VECTORIZE_AVX512
  return _mm512_maskz_mov_ps(flags, value);
#else
  return Floats(Ints(value) & flags);
#endif
}

/// The lane of `value` that each index names, modulo the number of lanes.
TROUPE_INLINE Ints permute(Ints value, Ints index) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return Ints(_mm512_maskz_permutexvar_epi32(0xffff, __m512i(index), __m512i(value)));
#elif defined(EIGEN_VECTORIZE_AVX2)
  return Ints(_mm256_permutevar8x32_epi32(__m256i(value), __m256i(index)));
#else
  return [&]<int... L>(std::integer_sequence<int, L...>) TROUPE_INLINE_LAMBDA {
    return Ints{value[index[L] & (lanes - 1)]...};
  }
  (std::make_integer_sequence<int, lanes>{});
#endif
}

/// Combines all lanes into one, pair by pair.
template <int Distance = lanes / 2, class Combine>
TROUPE_INLINE std::int32_t reduce(Ints value, const Combine& combine) {
  if constexpr (Distance == 0) {
    return value[0];
  } else {
    const Ints swapped = [&]<int... L>(std::integer_sequence<int, L...>) TROUPE_INLINE_LAMBDA {
      return __builtin_shufflevector(value, value, (L ^ Distance)...);
    }
    (std::make_integer_sequence<int, lanes>{});
    return reduce<Distance / 2>(combine(value, swapped), combine);
  }
}

TROUPE_INLINE std::int32_t lowest(Ints value) {
  return reduce(value, [](Ints a, Ints b) TROUPE_INLINE_LAMBDA { return lower(a, b); });
}

TROUPE_INLINE std::int32_t total(Ints value) {
  return reduce(value, [](Ints a, Ints b) TROUPE_INLINE_LAMBDA { return a + b; });
}

#if defined(EIGEN_VECTORIZE_AVX2) && !defined(EIGEN_VECTORIZE_AVX512)
/// For each set of lanes, their indices in order, a byte each.
inline constexpr auto packing_orders = [] {
  std::array<std::uint64_t, 256> orders{};
  for (unsigned bits = 1; bits < orders.size(); ++bits) {
    orders[bits] = orders[bits & (bits - 1)] << 8 | static_cast<unsigned>(std::countr_zero(bits));
  }
  return orders;
}();
#endif

/// Writes the flagged lanes one after another and returns their end. `to` needs room for a vector.
TROUPE_INLINE float* pack(float* to, Floats value, Flags flags) {
  const unsigned bits = to_bits(flags);
#if defined(EIGEN_VECTORIZE_AVX512)
  // Compressing straight to memory is microcoded on Zen 4.
  store(to, _mm512_mask_compress_ps(value, flags, value));
#elif defined(EIGEN_VECTORIZE_AVX2)
  const __m128i order = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(&packing_orders[bits]));
  store(to, _mm256_permutevar8x32_ps(value, _mm256_cvtepu8_epi32(order)));
#else
  float* next = to;
  unrolled<lanes>([&](int lane) TROUPE_INLINE_LAMBDA {
    *next = value[lane];
    next += bits >> lane & 1;
  });
#endif
  return to + count_lanes(bits);
}

/// Copies `count` elements, at most a vector's, as two overlapping moves of the largest size that
/// fits, from `Most` down.
template <Index Most = lanes, class T>
TROUPE_INLINE void copy_few(T* to, const void* from, Index count) {
  if (count >= Most) {
    const Index rest = count - Most;
    std::memcpy(to, from, Most * sizeof(T));
    if (Most < lanes) std::memcpy(to + rest, static_cast<const T*>(from) + rest, Most * sizeof(T));
  } else if constexpr (Most > 1) {
    copy_few<Most / 2>(to, from, count);
  }
}

/// Stores the first `count` lanes of `keep(value, flags)`.
TROUPE_INLINE void store_kept(float* to, Floats value, Flags flags, Index count) {
  const Floats kept = keep(value, flags);
#ifdef EIGEN_VECTORIZE_AVX512
  store(to, kept, count);
#else
  count == lanes ? store(to, kept) : copy_few<lanes / 2>(to, &kept, count);
#endif
}

/// Stores the first `count` flags as bytes of 0 or 1.
TROUPE_INLINE void store_flags(unsigned char* to, Flags flags, Index count) {
#if defined(EIGEN_VECTORIZE_AVX512)
  const __m128i bytes = _mm512_maskz_cvtepi32_epi8(flags, __m512i(repeat(1)));
#elif defined(EIGEN_VECTORIZE_SSE2)
  __m128i halves[2] = {};
  std::memcpy(halves, &flags, sizeof flags);
  const __m128i words = _mm_packs_epi32(halves[0], halves[1]);
  const __m128i bytes = _mm_packs_epi16(words, words) & _mm_set1_epi8(1);
#else
  using Bytes = unsigned char __attribute__((vector_size(lanes)));
  const Bytes bytes = __builtin_convertvector(-flags, Bytes);
#endif
  copy_few(to, &bytes, count);
}

/// Where a vector's worth of bytes are not zero.
TROUPE_INLINE Flags load_flags(const unsigned char* from) {
  return above(widen(from, lanes), Ints{});
}

/// Four floats from each of `lanes / 4` places, which are `step` apart.
TROUPE_INLINE Floats load_quads(const float* from, [[maybe_unused]] Index step) {
#if defined(EIGEN_VECTORIZE_AVX512)
  __m512 quads = _mm512_maskz_broadcast_f32x4(0xffff, _mm_loadu_ps(from));
  quads = _mm512_mask_broadcast_f32x4(quads, 0x00f0, _mm_loadu_ps(from + step));
  quads = _mm512_mask_broadcast_f32x4(quads, 0x0f00, _mm_loadu_ps(from + 2 * step));
  return _mm512_mask_broadcast_f32x4(quads, 0xf000, _mm_loadu_ps(from + 3 * step));
#elif defined(EIGEN_VECTORIZE_AVX)
  return _mm256_loadu2_m128(from + step, from);
#else
  return load(from);
#endif
}

/// Four columns of `lanes` rows, with a row in each lane.
TROUPE_INLINE std::array<Floats, 4> load_columns(const float* from, Index stride) {
  const Floats a = load_quads(from, 4 * stride);
  const Floats b = load_quads(from + stride, 4 * stride);
  const Floats c = load_quads(from + 2 * stride, 4 * stride);
  const Floats d = load_quads(from + 3 * stride, 4 * stride);
  return [&]<int... L>(std::integer_sequence<int, L...>) TROUPE_INLINE_LAMBDA {
    // Both interleave within each group of four lanes, which every instruction set does at once.
    const auto front = [](Floats x, Floats y) TROUPE_INLINE_LAMBDA {
      return __builtin_shufflevector(x, y, (L / 4 * 4 + L % 4 / 2 + L % 2 * lanes)...);
    };
    const auto back = [](Floats x, Floats y) TROUPE_INLINE_LAMBDA {
      return __builtin_shufflevector(x, y, (L / 4 * 4 + L % 4 / 2 + L % 2 * lanes + 2)...);
    };
    return std::array{front(front(a, c), front(b, d)), back(front(a, c), front(b, d)),
                      front(back(a, c), back(b, d)), back(back(a, c), back(b, d))};
  }
  (std::make_integer_sequence<int, lanes>{});
}

}  // namespace troupe::simd
