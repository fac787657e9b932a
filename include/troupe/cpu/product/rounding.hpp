#pragma once

// Copies the factors of a product as bfloat16.

#include <algorithm>

#include "troupe/core/step.hpp"
#include "troupe/cpu/product/tile.hpp"

namespace troupe::cpu {

/// How tiles take their factors. The last two give the same bits.
enum class Form {
  floats,
  /// Floats with the values of bfloat16.
  rounded,
  /// Two terms in each value. An odd last term is paired with zero.
  pairs,
};

inline Form form_for(Precision precision) {
  if (precision == Precision::float32) return Form::floats;
  return simd::has_pairs() ? Form::pairs : Form::rounded;
}

/// How many values hold so many terms.
constexpr Index values_for(Index terms, Form form) {
  return form == Form::pairs ? (terms + 1) / 2 : terms;
}

/// Runs of consecutive floats.
struct Runs {
  const float* data;
  Index stride;
  Index count;
  Index length;
};

/// Asks for the same place a few runs on. The processor foresees a run only once it has begun.
TROUPE_INLINE void fetch_later(const float* at, Index stride) {
  simd::prefetch(at, 4 * stride * Index{sizeof(float)});
}

inline void round_each(const Runs& from, float* to, Index to_stride) {
  for (Index i = 0; i < from.count; ++i, to += to_stride) {
    const float* run = from.data + i * from.stride;
    simd::for_each_vector(from.length, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      fetch_later(run + c, from.stride);
      simd::store(to + c, simd::round_to_bfloat16(simd::load(run + c, count)));
    });
  }
}

inline void pair_within(const Runs& from, float* to, Index to_stride) {
  using simd::lanes;
  const Index whole = from.length / (2 * lanes) * (2 * lanes);
  const Index front = std::min(from.length - whole, lanes);
  const Index back = from.length - whole - front;
  for (Index i = 0; i < from.count; ++i, to += to_stride) {
    const float* run = from.data + i * from.stride;
    const auto pair = [&](Index k, Index fronts, Index backs) TROUPE_INLINE_LAMBDA {
      fetch_later(run + k, from.stride), fetch_later(run + k + lanes, from.stride);
      simd::store(to + k / 2, simd::pair_neighbours(simd::load(run + k, fronts),
                                                    simd::load(run + k + fronts, backs)));
    };
    for (Index k = 0; k < whole; k += 2 * lanes) pair(k, lanes, lanes);
    if (front > 0) pair(whole, front, back);
  }
}

inline void pair_across(const Runs& from, float* to, Index to_stride) {
  for (Index i = 0; i < from.count; i += 2, to += to_stride) {
    const float* run = from.data + i * from.stride;
    const float* next = i + 1 < from.count ? run + from.stride : nullptr;
    simd::for_each_vector(from.length, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      fetch_later(run + c, from.stride), fetch_later(run + c + from.stride, from.stride);
      const simd::Floats later = next ? simd::load(next + c, count) : simd::Floats{};
      simd::store(to + c, simd::pair_lanes(simd::load(run + c, count), later));
    });
  }
}

/// Copies runs along the terms, in a form other than floats.
TROUPE_INLINE void narrow_within(const Runs& from, Form form, float* to, Index to_stride) {
  (simd::may_have_pairs && form == Form::pairs ? pair_within : round_each)(from, to, to_stride);
}

/// The same for a run for each term.
TROUPE_INLINE void narrow_across(const Runs& from, Form form, float* to, Index to_stride) {
  (simd::may_have_pairs && form == Form::pairs ? pair_across : round_each)(from, to, to_stride);
}

/// The same for a first factor, which keeps its orientation.
inline Factor narrow(Factor a, Index rows, Index terms, Form form, float* to) {
  if (a.col_step != 1) {
    narrow_across({a.data, a.col_step, terms, rows}, form, to, padded(rows));
    return {to, 1, padded(rows)};
  }
  const Index stride = padded(values_for(terms, form));
  narrow_within({a.data, a.row_step, rows, terms}, form, to, stride);
  return {to, stride, 1};
}

}  // namespace troupe::cpu
