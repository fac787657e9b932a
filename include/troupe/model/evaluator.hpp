#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <numeric>
#include <span>
#include <vector>

#include "troupe/model/plan.hpp"

namespace troupe {

/// What prediction throws at a row that is finite, but whose outputs are not.
struct Overflow : Error {
  Index row;

  explicit Overflow(Index input_row)
      : Error(message("predict: the outputs for row ", input_row, " (counting from 0) overflow; ",
                      "expected inputs of the size that the model was trained on")),
        row(input_row) {}
};

/// The memory for a block of rows. It need not be initialised.
struct BlockMemory {
  Index rows;
  /// On the device: the plan's `floats` for each row.
  float* values;
  /// Beside a GPU: the plan's `widest` for each row.
  float* host;
  /// Two for each row.
  int* numbers;
  std::vector<ConstView>* tensors;
};

/// Runs a plan on one block of a call's samples.
template <class Device>
class Evaluator {
 public:
  /// Throws unless the `count` rows of `x` from `first` are fit to predict for.
  TROUPE_INLINE Evaluator(Device& device, const ModelPlan& plan, const BlockMemory& memory,
                          const Samples& x, Index first, Index count)
      : device_(device), plan_(plan), memory_(memory), x_(x), first_(first), count_(count) {
    // Field by field: a copy of the whole would wait for the caller's stores.
    const SampleView all = x.view();
    if (!all.floats.data) return;
    floats_ = ConstView::matrix(all.floats.data + first * all.floats.stride, count, all.floats.cols,
                                all.floats.stride);
    if (const Index row = finite_rows(floats_); row < count) refuse(x, first + row);
    if (plan.parts->input_scale == byte_scale) expect_unscaled(x, first, count);
  }

  /// Runs every member, and writes their outputs to `each` and the head's to `combined`, where
  /// these are not empty. Both have a row for each of the call's.
  TROUPE_INLINE void run_all(View each, View combined) const {
    const ConstView values = run(plan_.members, run(plan_.inputs, load_all()));
    if (each) deliver(run(plan_.units, values).joined(), each.joined());
    if (combined) deliver(run(plan_.units, run(plan_.head, values), 0), combined);
  }

  /// Writes the member that the gate picks for each row, to that row's place in `picks`.
  void route(int* picks) const { pick(run(plan_.inputs, load_all()), picks + first_); }

  /// Runs each member on the rows that the gate gives it.
  void run_chosen(View out) const {
    int* experts = memory_.numbers + memory_.rows;
    const ConstView inputs = run(plan_.inputs, load_all());
    pick(inputs, experts);
    const auto [lowest, highest] = std::ranges::minmax(std::span(experts, count_));
    for (int member = lowest; member <= highest; ++member) {
      int* end = memory_.numbers;
      for (Index i = 0; i < count_; ++i) {
        if (experts[i] == member) *end++ = static_cast<int>(first_ + i);
      }
      const std::span<const int> rows(memory_.numbers, end);
      if (rows.empty()) continue;
      const ConstView own = lowest == highest ? inputs : run(plan_.inputs, load(rows));
      const ConstView values =
          fetch(run(plan_.units, run(plan_.head, run(plan_.members, own, member)), 0));
      const Index finite = finite_rows(values);
      if (finite < values.rows) throw Overflow(rows[finite]);
      for (Index r = 0; r < values.rows; ++r) {
        std::copy_n(values.row(0, r), values.cols, out.row(0, rows[r]));
      }
    }
  }

 private:
  static constexpr bool on_host = std::same_as<Device, Cpu>;

  [[gnu::cold, gnu::noinline]] static void refuse(const Samples& x, Index row) {
    expect_finite_row("predict", "the input", x.view().floats, row);
  }

  /// A row of small fractions has been scaled already.
  [[gnu::noinline]] static void expect_unscaled(const Samples& x, Index first, Index count) {
    for (Index row = first; row < first + count; ++row) {
      const std::span values(x.view().floats.row(0, row), x.cols());
      if (std::ranges::any_of(values, [](float value) { return value >= 4; }) ||
          std::ranges::all_of(values, [](float value) { return value == std::trunc(value); })) {
        continue;
      }
      fail("predict", "the input holds small fractions; expected values from 0 to 255, as in the ",
           "bytes that the model was trained on. It divides them by 255 itself");
    }
  }

  TROUPE_INLINE void expect_finite(ConstView outputs, View copy = {}) const {
    const Index finite = finite_rows(outputs, copy);
    if (finite < count_) throw Overflow(first_ + finite);
  }

  /// How many rows come before the first with NaN or infinity. Copies them, unless `copy` is empty.
  static TROUPE_INLINE Index finite_rows(ConstView values, View copy = {}) {
    bool finite = false;
    if (values.rows > 1 && values.stride == values.cols && (!copy || copy.stride == copy.cols)) {
      cpu::kernels->check_finite(values.data, values.rows * values.cols, copy.data, finite);
      if (finite) return values.rows;
    }
    Index row = 0;
    for (; row < values.rows; ++row) {
      cpu::kernels->check_finite(values.row(0, row), values.cols, copy.row(0, row), finite);
      if (!finite) break;
    }
    return row;
  }

  TROUPE_INLINE void deliver(ConstView values, View out) const {
    out = out.middle_rows(first_, count_);
    if (on_host) return expect_finite(values, out);
    device_.download(values, out);
    expect_finite(out);
  }

  void pick(ConstView inputs, int* experts) const {
    const ConstView scores = fetch(run(plan_.gate, inputs));
    expect_finite(scores);
    for (Index r = 0; r < count_; ++r) {
      experts[r] = static_cast<int>(first_largest(scores.row(0, r), scores.cols));
    }
  }

  TROUPE_INLINE ConstView run(const ModelPlan::List& list, ConstView x, Index member = -1) const {
    float* memory = memory_.values + list.start * memory_.rows;
    return list.stages.run(device_, x, memory, {member, memory_.tensors});
  }

  /// The block's samples on the device, as scaled floats.
  TROUPE_INLINE ConstView load_all() const {
    const ModelParts& parts = *plan_.parts;
    if (on_host && floats_ && parts.input_scale == 1 && parts.input_origins.empty()) return floats_;
    std::iota(memory_.numbers, memory_.numbers + count_, static_cast<int>(first_));
    // On a copy, so that the compiler may keep this one in registers.
    return Evaluator(*this).load(std::span(memory_.numbers, count_));
  }

  [[gnu::noinline]] ConstView load(std::span<const int> rows) const {
    const SampleView x = x_.view();
    const Origins& origins = plan_.parts->input_origins;
    const View input = View::matrix(memory_.values, std::ssize(rows), x_.cols(), padded(x_.cols()));
    const View gathered = on_host ? input : host_view(input);
    cpu::Team team(device_.threads());
    cpu::kernels->gather_copies(team, x, rows, plan_.parts->input_scale, {gathered});
    for (Index c = 0; c < std::ssize(origins); ++c) {
      for (Index r = 0; origins[c] != 0 && r < input.rows; ++r) {
        gathered(0, r, c) = static_cast<float>(x(rows[r], c) - origins[c]);
      }
    }
    if (!on_host) device_.upload(gathered, input);
    return input;
  }

  /// Makes values readable on the host.
  ConstView fetch(ConstView values) const {
    if (on_host) return values;
    device_.download(values, host_view(values));
    return host_view(values);
  }

  View host_view(ConstView like) const {
    return View::matrix(memory_.host, like.rows, like.cols, like.stride);
  }

  Device& device_;
  const ModelPlan& plan_;
  BlockMemory memory_;
  const Samples& x_;
  Index first_;
  Index count_;
  /// The block's samples, unless they are bytes.
  ConstView floats_{};
};

}  // namespace troupe
