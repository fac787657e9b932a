#pragma once

// Element formulas that several policies and both devices use.

#include "troupe/core/lanes.hpp"

namespace troupe {

/// NaN passes through, so that a diverged run is noticed.
struct Rectify {
  template <class V>
  TROUPE_FORMULA V operator()(V x) const {
    return x <= 0.0F ? V{} : x;
  }
};

struct RectifyGradient {
  template <class V>
  TROUPE_FORMULA V operator()(V y, V dy) const {
    return y > 0.0F ? dy : V{};
  }
};

struct Times {
  float factor = 1;

  template <class V>
  TROUPE_FORMULA V operator()(V x) const {
    return x * factor;
  }
};

struct Add {
  template <class V>
  TROUPE_FORMULA V operator()(V a, V b) const {
    return a + b;
  }
};

struct Multiply {
  template <class V>
  TROUPE_FORMULA V operator()(V a, V b) const {
    return a * b;
  }
};

struct NegativeProduct {
  template <class V>
  TROUPE_FORMULA V operator()(V a, V b) const {
    return a * -b;
  }
};

struct SquaredDifference {
  template <class V>
  TROUPE_FORMULA V operator()(V a, V b) const {
    return (a - b) * (a - b);
  }
};

struct MultiplyAdd {
  template <class V>
  TROUPE_FORMULA V operator()(V x, V factor, V offset) const {
    return x * factor + offset;
  }
};

}  // namespace troupe
