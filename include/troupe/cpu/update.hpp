#pragma once

// Optimizers on the CPU.

#include <cmath>
#include <cstddef>
#include <functional>
#include <new>

#include "troupe/core/step.hpp"
#include "troupe/cpu/team.hpp"

namespace troupe::cpu {

/// Weights and their gradient, in rows of whole vectors.
struct Patch {
  float* weights;
  Index weight_stride;
  const float* gradient;
  Index gradient_stride;
  Index rows;
  Index cols;
  Index pitch;
};

/// An optimizer's formula for one step, compiled into a loop over a patch. Products call it through
/// a pointer, so they are compiled once however many optimizers there are.
class StepRule {
 public:
  template <class Optimizer>
  StepRule(const Optimizer& optimizer, Tick tick) {
    using Rule = decltype(optimizer.at(tick));
    static_assert(
        sizeof(Rule) <= sizeof rule_ && std::is_trivially_copyable_v<Rule>,
        "troupe: what an optimizer's `at` returns must be a plain value of 128 bytes or less.");
    new (rule_) Rule(optimizer.at(tick));
    apply_ = apply<Rule, Optimizer::slots>;
  }

  void operator()(const Patch& patch) const { apply_(rule_, patch); }

 private:
  template <class Rule, int Slots>
  static void apply(const std::byte* stored, const Patch& given) {
    const Rule rule = *std::launder(reinterpret_cast<const Rule*>(stored));
    const Patch patch = given;
    for (Index row = 0; row < patch.rows; ++row) {
      for (Index col = 0; col < patch.cols; col += simd::lanes) {
        float* at = patch.weights + row * patch.weight_stride + col;
        simd::Floats weight = simd::load(at);
        State<simd::Floats, Slots> state;
        simd::unrolled<Slots>(
            [&](int s) TROUPE_INLINE_LAMBDA { state[s] = simd::load(at + (s + 1) * patch.pitch); });
        rule(weight, simd::load(patch.gradient + row * patch.gradient_stride + col), state);
        simd::store(at, weight);
        simd::unrolled<Slots>(
            [&](int s) TROUPE_INLINE_LAMBDA { simd::store(at + (s + 1) * patch.pitch, state[s]); });
      }
    }
  }

  alignas(16) std::byte rule_[128];
  void (*apply_)(const std::byte*, const Patch&);
};

/// Applies a rule to stored gradients.
inline void update(Team& team, ParameterRun run, const StepRule& rule) {
  team.split({run.size / 16, run.size / simd::lanes * 10}, [&](Share share) {
    const Index first = share.begin * 16;
    rule({run.values + first, 0, run.gradients + first, 0, 1, share.end * 16 - first, run.pitch});
  });
}

/// Scales stored gradients down, if need be, to a Euclidean norm of `limit`.
inline void clip(ParameterRun run, float limit) {
  // In doubles, where no square overflows.
  const double squares =
      Eigen::Map<const Eigen::VectorXf>(run.gradients, run.size).cast<double>().squaredNorm();
  const auto scale = static_cast<float>(limit / std::sqrt(squares));
  for (Index i = 0; scale < 1 && i < run.size; i += simd::lanes) {
    simd::store(run.gradients + i, simd::load(run.gradients + i) * scale);
  }
}

}  // namespace troupe::cpu
