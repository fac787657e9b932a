#pragma once

#include "troupe/core/formula/slope.hpp"
#include "troupe/layers/layer.hpp"
#include "troupe/operations/elementwise.hpp"

namespace troupe {

/// y = formula(x), value by value. The formula is all that it takes to train on either device, to
/// save and to export: `Activation{[](auto x) { return x / (1 + abs(x)); }}`.
template <class Formula>
struct Activation {
  Formula formula{};

  struct Trainable {
    Shape shape;
    Formula formula;

    void forward(auto& pass, ConstView x, View y) const { pass.device.compute(formula, y, x); }

    void backward(auto& pass, ConstView x, ConstView, ConstView dy, View dx) const {
      pass.device.compute(SlopeOf<Formula>{formula}, dx, x, dy);
    }

    void fold(auto&, Operations& out) const { out.push_back(elementwise(formula)); }
  };

  Trainable build(auto&, Shape input) const { return {input, formula}; }
};

template <class Formula>
Activation(Formula) -> Activation<Formula>;

struct SiluFormula {
  auto operator()(auto x) const { return x * sigmoid(x); }
};

struct GeluFormula {
  auto operator()(auto x) const { return 0.5F * x * (1 + erf(x * 0.70710678F)); }
};

using Silu = Activation<SiluFormula>;
using Gelu = Activation<GeluFormula>;

}  // namespace troupe
