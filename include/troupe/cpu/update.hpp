#pragma once

// Optimizers on the CPU.

#include <cmath>
#include <cstddef>
#include <new>
#include <type_traits>

#include "troupe/core/step.hpp"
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

/// An optimizer's formula for one step, compiled into the kernels that apply it. They are called
/// through pointers, so the code around them is compiled once however many optimizers there are.
class StepRule {
 public:
  template <class Optimizer>
  StepRule(const Optimizer& optimizer, Tick tick, Index pitch)
      : pitch_(pitch), slots_(Optimizer::slots) {
    using Apply = ApplyRule<decltype(optimizer.at(tick)), Optimizer::slots>;
    static_assert(
        sizeof(Apply) <= sizeof stored_ && std::is_trivially_copyable_v<Apply>,
        "troupe: what an optimizer's `at` returns must be a plain value of 120 bytes or less.");
    new (stored_) Apply{optimizer.at(tick), pitch};
    on_values_ = on_values<Apply>;
    on_part_ = on_part<Apply>;
    kernel_ = block_kernel<Apply>;
  }

  /// Asks for some weights and their state to be brought into the second-level cache.
  void prefetch(const float* weights, Index count) const {
    for (Index slot = 0; slot <= slots_; ++slot, weights += pitch_) {
      for (Index i = 0; i < count; i += 16) __builtin_prefetch(weights + i, 0, 2);
    }
  }

  /// For a gradient in memory.
  void operator()(View weights, ConstView gradient) const {
    on_values_(stored_, weights, gradient);
  }

  /// The same for a member's matrix, whose rows may end where another member's begin.
  void apply_within(View weights, ConstView gradient) const {
    on_part_(stored_, weights, gradient);
  }

  /// For the gradient that a block of a product leaves in registers. Its `c` is the weights.
  void operator()(const Block& block, Tile tile) const {
    kernel_(tile, divide_up(block.cols, simd::lanes))(block, stored_);
  }

 private:
  template <class Apply>
  static void on_values(const void* stored, View weights, ConstView gradient) {
    const Apply apply = *static_cast<const Apply*>(stored);
    for (Index row = 0; row < weights.rows; ++row) {
      for (Index col = 0; col < weights.cols; col += simd::lanes) {
        apply(&weights(0, row, col), simd::load(&gradient(0, row, col)), simd::lanes);
      }
    }
  }

  template <class Apply>
  static void on_part(const void* stored, View weights, ConstView gradient) {
    const Index whole = weights.cols / simd::lanes * simd::lanes;
    on_values<Apply>(stored, weights.middle_cols(0, whole), gradient);
    for (Index row = 0; row < weights.rows && whole < weights.cols; ++row) {
      static_cast<const Apply*>(stored)->some(&weights(0, row, whole), &gradient(0, row, whole),
                                              weights.cols - whole);
    }
  }

  Index pitch_;
  Index slots_;
  alignas(16) std::byte stored_[128];
  void (*on_values_)(const void*, View, ConstView);
  void (*on_part_)(const void*, View, ConstView);
  BlockKernel (*kernel_)(Tile, Index);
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
  // In doubles, where no square overflows.
  const double squares =
      Eigen::Map<const Eigen::VectorXf>(run.gradients, run.size).cast<double>().squaredNorm();
  const auto scale = static_cast<float>(limit / std::sqrt(squares));
  for (Index i = 0; scale < 1 && i < run.size; i += simd::lanes) {
    simd::store(run.gradients + i, simd::load(run.gradients + i) * scale);
  }
}

}  // namespace troupe::cpu
