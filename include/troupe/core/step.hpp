#pragma once

// The plain values that a trainer and its device exchange.

#include <cstdint>

#include "troupe/core/panels.hpp"

namespace troupe {

enum class Task { classification, regression };

constexpr const char* name_of(Task task) {
  return task == Task::regression ? "regression" : "classification";
}

/// Softmax cross-entropy, or squared error summed over the outputs.
struct Loss {
  Task task = Task::classification;
  /// The share of a label's probability that is spread evenly over all classes.
  float smoothing = 0;
};

/// Input rows, as floats or as bytes: one of the two views is empty.
struct SampleView {
  ConstView floats{};
  BasicView<const unsigned char> bytes{};

  Index rows() const { return floats.rows + bytes.rows; }
  Index cols() const { return floats.cols + bytes.cols; }
};

/// What changes from one step to the next. The device keeps it, so a recorded step can be replayed.
struct Tick {
  /// Steps completed before this one.
  std::int64_t step = 0;
  float rate = 0;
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
};

/// A run of the parameter allocation, padding included; its start and size are multiples of 16. An
/// optimizer's state number s for `values[i]` is at `values[i + (s + 1) * pitch]`.
struct ParameterRun {
  float* values = nullptr;
  float* gradients = nullptr;
  Index size = 0;
  Index pitch = 0;
};

/// What an optimizer remembers about each weight. It starts at zero.
template <class V, int Slots>
struct State {
  V slot[Slots + (Slots == 0)];

  TROUPE_FORMULA V& operator[](int index) { return slot[index]; }
};

}  // namespace troupe
