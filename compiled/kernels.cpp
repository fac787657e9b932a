// Compiled as a header-only program is, once for each instruction set. The build then hides all of
// its symbols but TROUPE_ENTRY, so that none of its code runs unless that is called.

#include <array>
#include <typeinfo>

#include "library.hpp"
#include "troupe/cpu/kernels.hpp"
#include "troupe/cpu/losses.hpp"
#include "troupe/layers/activation.hpp"
#include "troupe/layers/dropout.hpp"
#include "troupe/losses/losses.hpp"
#include "troupe/operations/by_column.hpp"
#include "troupe/optimizers/adam.hpp"
#include "troupe/optimizers/sgd.hpp"
#include "troupe/samplers/probably_out.hpp"
#include "troupe/samplers/scale_out.hpp"
#include "troupe/samplers/single_out.hpp"

namespace troupe::cpu {
namespace {

template <auto kernel>
PolicyKernel named() {
  return {typeid(Named<kernel>).name(), reinterpret_cast<AnyKernel>(kernel)};
}

template <class Formula, int inputs, class... Views>
PolicyKernel mapped() {
  if constexpr (inputs == 0) {
    return named<map<Formula, Views...>>();
  } else {
    return mapped<Formula, inputs - 1, ConstView, Views...>();
  }
}

template <class Formula>
PolicyKernel by_column() {
  return mapped<OverTerms<Formula>, 1 + Formula::constants>();
}

template <class... Masks>
auto with_samplers(auto... others) {
  return std::array{others..., named<sample<Masks>>()..., named<sample_gradient<Masks>>()...,
                    named<mix_nodes<Masks>>()..., named<spread_to_nodes<Masks>>()...};
}

auto built_in_policies() {
  return with_samplers<Dropout, GroupMean, ProbablyOut, ScaleOut, SingleOut>(
      named<rule_kernels<ApplyOf<Adam>>>(), named<rule_kernels<ApplyOf<Sgd>>>(),
      named<mix_nodes<Unmixed>>(), named<spread_to_nodes<Unmixed>>(),

      mapped<Rectify, 1>(), mapped<RectifyGradient, 2>(), mapped<Times, 1>(), mapped<Add, 2>(),
      mapped<Multiply, 2>(), mapped<MultiplyAdd, 3>(),

      mapped<OverTerms<SiluFormula>, 1>(), mapped<OverTerms<SlopeOf<SiluFormula>>, 2>(),
      mapped<OverTerms<GeluFormula>, 1>(), mapped<OverTerms<SlopeOf<GeluFormula>>, 2>(),

      by_column<Clamp>(), by_column<Scale>(), by_column<Bend>(), by_column<Ramp>(),

      named<class_loss<CrossEntropy>>(), named<value_loss<Squared>>(),
      named<value_loss<Absolute>>(), named<value_loss<Huber>>(), named<value_loss<Quantile>>(),
      named<value_loss<Poisson>>(), named<value_loss<Logarithmic>>());
}

}  // namespace

extern "C" const Library* TROUPE_ENTRY() {
  static const auto policies = built_in_policies();
  static const Library library{kernels, policies};
  return &library;
}

}  // namespace troupe::cpu
