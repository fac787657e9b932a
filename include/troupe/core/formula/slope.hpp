#pragma once

// A formula's derivative, from the formula: each value carries its slope along.

#include "troupe/core/formula/term.hpp"

namespace troupe {

template <class V>
struct Sloped {
  Term<V> value;
  Term<V> slope;
  /// False for a constant. The compiler may not drop a product with 0, but it drops one on this.
  bool varies = false;
};

template <class V>
struct Algebra<Sloped<V>> {
  TROUPE_FORMULA static Sloped<V> constant(float value) { return {value, 0}; }

  template <Op op>
  TROUPE_FORMULA static Sloped<V> apply(Sloped<V> a, Sloped<V> b, Sloped<V> c) {
    const Term<V> y = Term<V>::template apply<op>(a.value, b.value, c.value);
    if (!a.varies && !b.varies && !c.varies) return {y, 0};
    if (op == Op::multiply && !a.varies) return {y, a.value * b.slope, true};
    if (op == Op::multiply && !b.varies) return {y, a.slope * b.value, true};
    return {y, slope<op>(y, a.value, a.slope, b.value, b.slope, c.slope), true};
  }

 private:
  using T = Term<V>;

  /// Of y = op(a, b, c).
  template <Op op>
  TROUPE_FORMULA static T slope([[maybe_unused]] T y, [[maybe_unused]] T a, [[maybe_unused]] T da,
                                [[maybe_unused]] T b, [[maybe_unused]] T db,
                                [[maybe_unused]] T dc) {
    // clang-format off
    if constexpr (op == Op::abs) return da * ((a > 0) - (a < 0));
    else if constexpr (op == Op::sqrt) return da / (2 * y);
    else if constexpr (op == Op::exp) return da * y;
    else if constexpr (op == Op::log) return da / a;
    else if constexpr (op == Op::tanh) return da * (1 - y * y);
    else if constexpr (op == Op::sigmoid) return da * y * (1 - y);
    else if constexpr (op == Op::erf) return da * 1.1283792F * exp(-a * a);  // 2 / sqrt(pi)
    else if constexpr (op == Op::sin) return da * cos(a);
    else if constexpr (op == Op::cos) return -da * sin(a);
    else if constexpr (op == Op::add) return da + db;
    else if constexpr (op == Op::subtract) return da - db;
    else if constexpr (op == Op::multiply) return da * b + a * db;
    else if constexpr (op == Op::divide) return (da - y * db) / b;
    else if constexpr (op == Op::min) return select(b < a, db, da);
    else if constexpr (op == Op::max) return select(a < b, db, da);
    else if constexpr (op == Op::select) return select(a, db, dc);
    else return 0;
    // clang-format on
  }
};

/// `formula(x, others...)`, and `dx` times its derivative in x.
TROUPE_MAY_CALL_HOST
template <class Formula, class V, class... Others>
TROUPE_FORMULA Sloped<V> with_slope(const Formula& formula, Term<V> x, Term<V> dx,
                                    Others... others) {
  using T = Term<Sloped<V>>;
  return T(formula(T::of({x, dx, true}), T::of({others, 0})...)).value;
}

/// The formula of `dx` times another's derivative at x.
template <class Formula>
struct SlopeOf {
  Formula formula;

  auto operator()(auto x, auto dx) const { return with_slope(formula, x, dx).slope; }
};

}  // namespace troupe
