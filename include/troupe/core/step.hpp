#pragma once

// The plain values that a trainer and its device exchange.

#include <cstdint>

#include "troupe/core/panels.hpp"

namespace troupe {

enum class Task { classification, regression };

constexpr const char* name_of(Task task) {
  return task == Task::regression ? "regression" : "classification";
}

/// What the factors of products and convolutions are rounded to in training. Sums, weights and the
/// optimizer stay in float32.
enum class Precision { float32, bfloat16 };

/// Input rows, as floats or as bytes: one of the two views is empty.
struct SampleView {
  ConstView floats{};
  BasicView<const unsigned char> bytes{};
  /// What `floats` were rounded from, if that may have blurred them.
  BasicView<const double> doubles{};

  SampleView middle_rows(Index first, Index count) const {
    const auto some = [&](auto all) { return all ? all.middle_rows(first, count) : all; };
    return {some(floats), some(bytes), some(doubles)};
  }

  double operator()(Index row, Index col) const {
    if (doubles) return doubles(0, row, col);
    return floats ? floats(0, row, col) : static_cast<float>(bytes(0, row, col));
  }

  Index rows() const { return floats.rows + bytes.rows; }
  Index cols() const { return floats.cols + bytes.cols; }
};

/// What changes from one step to the next. The device keeps it, so a recorded step can be replayed.
struct Tick {
  /// Steps completed before this one.
  std::int64_t step = 0;
  float rate = 0;
  /// A factor on the optimizer's weight decay.
  float decay = 1;
};

/// How a mixture's gate weighs its experts on a batch.
struct Gating {
  ConstView scores;
  /// By one-hot argmax over the number of experts, which has no gradient, and not by softmax.
  bool hard;
  /// An expert's loss on a row grows by this, times the number of experts, its place in `shares`,
  /// and the row's place in `weights`.
  float balance;
  ConstView shares;
  ConstView weights;
};

/// The losses of an epoch so far.
struct Tally {
  /// Summed over rows.
  double loss = 0;
  /// The first step whose loss was not finite, or -1.
  std::int64_t diverged_at = -1;
};

/// Learned values and their gradient, in the device's memory.
struct Parameter {
  View value{};
  View gradient{};
};

/// The same for a matrix that multiplies a layer's input. Only the device's kernels read it.
struct Weights {
  Panels value{};
  Panels gradient{};
  /// As in `ParameterRun`.
  Index pitch = 0;
  /// Whether they learn at the optimizer's own pace, so that their update may be fused.
  bool plain = true;
};

/// A run of the parameter allocation, padding included; its start and size are multiples of 16. An
/// optimizer's state number s for `values[i]` is at `values[i + (s + 1) * pitch]`.
struct ParameterRun {
  float* values = nullptr;
  float* gradients = nullptr;
  Index size = 0;
  Index pitch = 0;
};

/// A parameter that learns at a pace of its own.
struct PacedParameter {
  Parameter parameter;
  Index pitch;
  /// For each member, a row of its factors on the rate and on the decay.
  ConstView factors;

  TROUPE_FORMULA Tick tick_of(Index member, Tick tick) const {
    return {tick.step, tick.rate * factors(0, member, 0), factors(0, member, 1)};
  }
};

/// What an optimizer remembers about each weight. It starts at zero.
template <class V, int Slots>
struct State {
  V slot[Slots + (Slots == 0)];

  TROUPE_FORMULA V& operator[](int index) { return slot[index]; }
};

}  // namespace troupe
