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

inline void round_each(Runs from, float* to, Index to_stride) {
  for (Index i = 0; i < from.count; ++i, from.data += from.stride, to += to_stride) {
    simd::for_each_vector(from.length, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      simd::store(to + c, simd::round_to_bfloat16(simd::load(from.data + c, count)));
    });
  }
}

inline void pair_within(Runs from, float* to, Index to_stride) {
  using simd::lanes;
  const Index whole = from.length / (2 * lanes) * (2 * lanes);
  const Index front = std::min(from.length - whole, lanes);
  const Index back = from.length - whole - front;
  for (Index i = 0; i < from.count; ++i, from.data += from.stride, to += to_stride) {
    const auto pair = [&](Index k, Index fronts, Index backs) TROUPE_INLINE_LAMBDA {
      simd::store(to + k / 2, simd::pair_neighbours(simd::load(from.data + k, fronts),
                                                    simd::load(from.data + k + fronts, backs)));
    };
    for (Index k = 0; k < whole; k += 2 * lanes) pair(k, lanes, lanes);
    if (front > 0) pair(whole, front, back);
  }
}

inline void pair_across(Runs from, float* to, Index to_stride) {
  for (Index i = 0; i < from.count; i += 2, from.data += 2 * from.stride, to += to_stride) {
    const bool last = i + 1 == from.count;
    simd::for_each_vector(from.length, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      const simd::Floats later =
          last ? simd::Floats{} : simd::load(from.data + from.stride + c, count);
      simd::store(to + c, simd::pair_lanes(simd::load(from.data + c, count), later));
    });
  }
}

/// Copies runs along the terms, in a form other than floats.
inline void narrow_within(Runs from, Form form, float* to, Index to_stride) {
  (simd::may_have_pairs && form == Form::pairs ? pair_within : round_each)(from, to, to_stride);
}

/// The same for a run for each term.
inline void narrow_across(Runs from, Form form, float* to, Index to_stride) {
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
