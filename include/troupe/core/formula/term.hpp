#pragma once

#include <type_traits>

#include "troupe/core/formula/program.hpp"

namespace troupe {

/// How values of a kind are calculated with. This is for numbers, and vectors of them.
template <class V>
struct Algebra {
  TROUPE_FORMULA static V constant(float value) { return Lanes<V>::all(value); }

  template <Op op>
  TROUPE_FORMULA static V apply(V a, V b, V c) {
    return calculate<op>(a, b, c);
  }
};

/// What a formula takes and gives. So one formula, such as `x * sigmoid(x)`, runs on vectors, gives
/// its own derivative, and writes itself down as a `Program`. It chooses with `select`, not `if`.
template <class V>
struct Term {
  V value{};

  Term() = default;

  TROUPE_MAY_CALL_HOST
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  TROUPE_FORMULA Term(Number number)  // NOLINT(google-explicit-constructor)
      : value(Algebra<V>::constant(static_cast<float>(number))) {}

  TROUPE_FORMULA static Term of(V value) {
    Term term;
    term.value = value;
    return term;
  }

  TROUPE_MAY_CALL_HOST
  template <Op op>
  TROUPE_FORMULA static Term apply(Term a, Term b = {}, Term c = {}) {
    return of(Algebra<V>::template apply<op>(a.value, b.value, c.value));
  }

  // clang-format off
  TROUPE_FORMULA friend Term operator+(Term a, Term b) { return apply<Op::add>(a, b); }
  TROUPE_FORMULA friend Term operator-(Term a, Term b) { return apply<Op::subtract>(a, b); }
  TROUPE_FORMULA friend Term operator*(Term a, Term b) { return apply<Op::multiply>(a, b); }
  TROUPE_FORMULA friend Term operator/(Term a, Term b) { return apply<Op::divide>(a, b); }
  TROUPE_FORMULA friend Term operator-(Term a) { return a * -1; }
  TROUPE_FORMULA friend Term operator<(Term a, Term b) { return apply<Op::less>(a, b); }
  TROUPE_FORMULA friend Term operator>(Term a, Term b) { return b < a; }
  TROUPE_FORMULA friend Term operator<=(Term a, Term b) { return apply<Op::less_equal>(a, b); }
  TROUPE_FORMULA friend Term operator>=(Term a, Term b) { return b <= a; }
  TROUPE_FORMULA friend Term equal(Term a, Term b) { return apply<Op::equal>(a, b); }
  TROUPE_FORMULA friend Term select(Term on, Term a, Term b) { return apply<Op::select>(on, a, b); }
  TROUPE_FORMULA friend Term min(Term a, Term b) { return apply<Op::min>(a, b); }
  TROUPE_FORMULA friend Term max(Term a, Term b) { return apply<Op::max>(a, b); }
  TROUPE_FORMULA friend Term abs(Term a) { return apply<Op::abs>(a); }
  TROUPE_FORMULA friend Term floor(Term a) { return apply<Op::floor>(a); }
  TROUPE_FORMULA friend Term sqrt(Term a) { return apply<Op::sqrt>(a); }
  TROUPE_FORMULA friend Term exp(Term a) { return apply<Op::exp>(a); }
  TROUPE_FORMULA friend Term log(Term a) { return apply<Op::log>(a); }
  TROUPE_FORMULA friend Term tanh(Term a) { return apply<Op::tanh>(a); }
  TROUPE_FORMULA friend Term sigmoid(Term a) { return apply<Op::sigmoid>(a); }
  TROUPE_FORMULA friend Term erf(Term a) { return apply<Op::erf>(a); }
  TROUPE_FORMULA friend Term sin(Term a) { return apply<Op::sin>(a); }
  TROUPE_FORMULA friend Term cos(Term a) { return apply<Op::cos>(a); }
  /// log(1 + exp(a)), which neither overflows nor has a kink at 0.
  TROUPE_FORMULA friend Term softplus(Term a) {
    return select(a > 0, a, 0) + log(1 + exp(select(a > 0, -a, a)));
  }
  // clang-format on
};

}  // namespace troupe
