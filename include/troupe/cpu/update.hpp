#pragma once

// Optimizers on the CPU.

#include <cmath>
#include <cstddef>
#include <new>
#include <numeric>
#include <type_traits>
#include <utility>

#include "troupe/core/step.hpp"
#include "troupe/cpu/compiled.hpp"
#include "troupe/cpu/product/tile.hpp"
#include "troupe/cpu/team.hpp"

namespace troupe::cpu {

/// Gives a vector of weights its gradient. Rows of weights are padded to whole vectors.
template <class Rule, int Slots>
struct ApplyRule {
  Rule rule;
  /// From a weight to its state.
  Index pitch;

  TROUPE_INLINE void operator()(float* at, simd::Floats gradient, Index /*count*/) const {
    simd::Floats weight = simd::load(at);
    State<simd::Floats, Slots> state;
    simd::unrolled<Slots>(
        [&](int s) TROUPE_INLINE_LAMBDA { state[s] = simd::load(at + (s + 1) * pitch); });
    rule(weight, gradient, state);
    simd::store(at, weight);
    simd::unrolled<Slots>(
        [&](int s) TROUPE_INLINE_LAMBDA { simd::store(at + (s + 1) * pitch, state[s]); });
  }

  /// The same for only `count` of them.
  void some(float* at, const float* gradient, Index count) const {
    simd::Floats weight = simd::load(at, count);
    State<simd::Floats, Slots> state;
    for (int s = 0; s < Slots; ++s) state[s] = simd::load(at + (s + 1) * pitch, count);
    rule(weight, simd::load(gradient, count), state);
    simd::store(at, weight, count);
    for (int s = 0; s < Slots; ++s) simd::store(at + (s + 1) * pitch, state[s], count);
  }
};

template <class Apply>
void apply_to_values(const void* constants, View weights, ConstView gradient) {
  const Apply apply = *static_cast<const Apply*>(constants);
  for (Index row = 0; row < weights.rows; ++row) {
    for (Index col = 0; col < weights.cols; col += simd::lanes) {
      apply(&weights(0, row, col), simd::load(&gradient(0, row, col)), simd::lanes);
    }
  }
}

template <class Apply>
void apply_to_part(const void* constants, View weights, ConstView gradient) {
  const Index whole = weights.cols / simd::lanes * simd::lanes;
  apply_to_values<Apply>(constants, weights.middle_cols(0, whole), gradient);
  for (Index row = 0; row < weights.rows && whole < weights.cols; ++row) {
    static_cast<const Apply*>(constants)->some(&weights(0, row, whole), &gradient(0, row, whole),
                                               weights.cols - whole);
  }
}

using TileKernels = BlockKernel (*)(Tile, Index vectors);

/// The kernels that a rule is compiled into.
struct RuleKernels {
  void (*on_values)(const void* constants, View weights, ConstView gradient);
  void (*on_part)(const void* constants, View weights, ConstView gradient);
  TileKernels tiles = nullptr;
  Index lanes = simd::lanes;
};

template <class Apply>
RuleKernels rule_kernels() {
  RuleKernels kernels{apply_to_values<Apply>, apply_to_part<Apply>};
  if constexpr (!is_compiled) kernels.tiles = block_kernel<Apply>;
  return kernels;
}

template <class Optimizer>
using ApplyOf = ApplyRule<decltype(std::declval<const Optimizer&>().at(Tick{})), Optimizer::slots>;

/// An optimizer's formula for one step, with the kernels that apply it. They are called through
/// pointers, so the code around them is compiled once however many optimizers there are.
class StepRule {
 public:
  template <class Optimizer>
  StepRule(const Optimizer& optimizer, Tick tick, Index pitch)
      : pitch_(pitch),
        slots_(Optimizer::slots),
        kernels_(best<rule_kernels<ApplyOf<Optimizer>>>()()) {
    using Apply = ApplyOf<Optimizer>;
    static_assert(
        sizeof(Apply) <= sizeof constants_ && std::is_trivially_copyable_v<Apply>,
        "troupe: what an optimizer's `at` returns must be a plain value of 120 bytes or less.");
    new (constants_) Apply{optimizer.at(tick), pitch};
  }

  /// Asks for some weights and their state to be brought into the second-level cache.
  void prefetch(const float* weights, Index count) const {
    for (Index slot = 0; slot <= slots_; ++slot, weights += pitch_) {
      for (Index i = 0; i < count; i += 16) __builtin_prefetch(weights + i, 0, 2);
    }
  }

  /// For a gradient in memory.
  void operator()(View weights, ConstView gradient) const {
    kernels_.on_values(constants_, weights, gradient);
  }

  /// The same for a member's matrix, whose rows may end where another member's begin.
  void apply_within(View weights, ConstView gradient) const {
    kernels_.on_part(constants_, weights, gradient);
  }

  /// For the gradient that a product leaves in registers of so many lanes, or null. A block's `c`
  /// is the weights, and it is finished by `constants()`.
  TileKernels tiles_for(Index lanes) const {
    return lanes == kernels_.lanes ? kernels_.tiles : nullptr;
  }
  const void* constants() const { return constants_; }

 private:
  Index pitch_;
  Index slots_;
  RuleKernels kernels_;
  alignas(16) std::byte constants_[128];
};

/// Applies a rule to stored gradients.
inline void update(Team& team, ParameterRun run, const StepRule& rule) {
  team.split({run.size / 16, run.size / simd::lanes * 10}, [&](Share share) {
    const Index first = share.begin * 16;
    const Index size = share.end * 16 - first;
    rule(View::matrix(run.values + first, 1, size, 0),
         View::matrix(run.gradients + first, 1, size, 0));
  });
}

/// Scales stored gradients down, if need be, to a Euclidean norm of `limit`.
inline void clip(ParameterRun run, float limit) {
  // In doubles, where each square is exact, and in 16 lanes on every instruction set.
  double squares[16]{};
  for (Index i = 0; i < run.size; i += 16) {
    simd::unrolled<16>([&](int lane) TROUPE_INLINE_LAMBDA {
      const double value = run.gradients[i + lane];
      squares[lane] += value * value;
    });
  }
  const auto scale =
      static_cast<float>(limit / std::sqrt(std::accumulate(squares, squares + 16, 0.0)));
  for (Index i = 0; scale < 1 && i < run.size; i += simd::lanes) {
    simd::store(run.gradients + i, simd::load(run.gradients + i) * scale);
  }
}

}  // namespace troupe::cpu
