#pragma once

#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "troupe/core/arena.hpp"
#include "troupe/core/notes.hpp"
#include "troupe/core/random.hpp"
#include "troupe/core/tensor.hpp"

namespace troupe {

/// For dense layers.
enum class Initialization {
  /// Weights and biases uniform in ±1/sqrt(inputs), as in PyTorch.
  fan_in,
  /// Weights uniform in ±sqrt(6/(inputs + outputs)), and zero biases.
  xavier,
};

/// A parameter starts uniform in `centre` ± `range`.
struct Uniform {
  float range = 0;
  float centre = 0;
};

/// How a linear layer starts.
struct Start {
  Uniform weights;
  Uniform bias;

  static Start by(Initialization rule, Index inputs, Index outputs) {
    if (rule == Initialization::xavier) {
      return {{std::sqrt(6 / static_cast<float>(inputs + outputs))}, {0}};
    }
    const float range = 1 / std::sqrt(static_cast<float>(inputs));
    return {{range}, {range}};
  }
};

/// What a policy may know of the run that it is built for.
struct Plan {
  Task task = Task::classification;
  Index batch = 0;
  int epochs = 0;
  Initialization initialization = Initialization::fan_in;
};

/// The members that one rank trains, out of an ensemble `of` so many.
struct MemberRange {
  Index first = 0;
  Index count = 1;
  Index of = 1;
};

/// What the policies of a network asked their builders for.
template <class Device>
struct Ledger {
  Arena<Device> arena;
  std::vector<Parameter> parameters;
  /// The values of the same, with no matrix cut into pieces.
  std::vector<Panels> matrices;
  Notes notes;
  std::vector<std::function<void(Device&, int epochs_done)>> after_epoch;
};

/// Gives a policy its memory and randomness. `build` runs twice, first to measure: it may keep the
/// views that it is given, but not read or write them.
template <class Device>
class Builder {
 public:
  Builder(Device& device, Ledger<Device>& ledger, Plan plan, MemberRange range, Stream stream)
      : device_(device), ledger_(ledger), plan_(plan), range_(range), stream_(stream) {}

  const Plan& plan() const { return plan_; }
  /// Those of this rank.
  Index members() const { return range_.count; }
  Index members_elsewhere() const { return range_.of - range_.count; }

  /// Whether a layer built so far learns. If none does, nothing needs a gradient yet.
  bool has_parameters() const { return has_parameters_; }

  /// A builder for a network of its own beside this one, such as a gate.
  Builder branch(Index members) { return branch({0, members, members}); }
  Builder branch(MemberRange range) { return {device_, ledger_, plan_, range, stream()}; }

  /// A random stream that nothing else uses. A member draws the same masks from it on any rank.
  /// Until a layer learns, members share their values, and so the first member's masks.
  Stream stream() {
    return stream_.fork(streams_++).from_member(has_parameters_ ? range_.first : 0);
  }

  /// Working memory for a matrix of each member, side by side.
  template <class T = float>
  BasicView<T> scratch(Shape shape, Index rows) {
    return lay_out<T>(Arena<Device>::scratch, shape.members, rows, shape.width, true);
  }

  /// The same with a row for each sample of a batch.
  template <class T = float>
  BasicView<T> batch(Shape shape) {
    return scratch<T>(shape, plan_.batch);
  }

  /// A learned matrix for each member. `backward` must write all of its gradient.
  Parameter parameter(Index rows, Index cols, Uniform start) {
    const View value = lay_out<float>(Arena<Device>::others, members(), rows, cols, true);
    return {value, learn(value, start).gradient.whole};
  }

  /// A learned matrix for each member that multiplies `input`. `backward` must pass it to
  /// `Pass::learn`. Members that share their input lie side by side, and make one wide product.
  Weights weights(Shape input, Index cols, Uniform start) {
    constexpr auto region = Arena<Device>::weights;
    expect_size("Trainer", "the width of a layer", cols);
    const bool shared = input.members == 1;
    Index panel = 0;
    if constexpr (requires { &Device::panel_cols; }) {
      if (shared) panel = Device::panel_cols(input.width, members() * cols, plan_.batch);
    }
    if (panel == 0)
      return learn(lay_out<float>(region, members(), input.width, cols, shared), start);
    const Index stride = round_up(members() * cols, panel);
    float* data =
        ledger_.arena.take(region, static_cast<double>(stride) * static_cast<double>(input.width));
    return learn({side_by_side(data, members(), input.width, cols, stride), panel}, start);
  }

  /// Has `action(device, epochs_done)` called at the end of each epoch.
  void after_epoch(std::function<void(Device&, int)> action) {
    if (ledger_.arena.allocated()) ledger_.after_epoch.push_back(std::move(action));
  }

  /// Records settings that the folded model will not show.
  void note(const Notes& notes) {
    if (!ledger_.arena.allocated()) return;
    for (const auto& one : notes) ledger_.notes.push_back(one);
  }

 private:
  template <class T>
  BasicView<T> lay_out(typename Arena<Device>::Region region, Index members, Index rows, Index cols,
                       bool joined) {
    expect_size("Trainer", "the width of a layer", cols);
    expect_size("Trainer", "the height of a layer", rows);
    const Index stride = padded(joined ? members * cols : cols);
    const double count = static_cast<double>(stride) * static_cast<double>(rows) *
                         static_cast<double>(joined ? 1 : members);
    T* data = reinterpret_cast<T*>(ledger_.arena.take(region, count * sizeof(T) / sizeof(float)));
    if (joined) return side_by_side(data, members, rows, cols, stride);
    return {data, members, rows, cols, rows * stride, stride};
  }

  /// Draws the starting values, and lists them among the trainer's parameters.
  Weights learn(Panels value, Uniform start) {
    has_parameters_ = true;
    const Stream source = stream();
    if (!ledger_.arena.allocated()) return {value, value};
    const Tensor drawn(value.whole.members, value.whole.rows, value.whole.cols, [&](View to) {
      for (Index m = 0; m < to.members; ++m) {
        Draws<float> draws{source.fork(range_.first + m), 0};
        for (Index r = 0; r < to.rows; ++r) {
          for (Index c = 0; c < to.cols; ++c, ++draws.position) {
            to(m, r, c) = start.centre + start.range * (2 * draws.uniform() - 1);
          }
        }
      }
    });
    device_.upload(drawn.view(), value);
    ledger_.matrices.push_back(value);
    const Arena<Device>& arena = ledger_.arena;
    const auto list = [&](Index, Index, View piece) {
      ledger_.parameters.push_back({piece, arena.gradient_of(piece)});
    };
    value.panel_cols == 0 ? list(0, 0, value.whole) : value.joined().for_each_piece(list);
    return {value, {arena.gradient_of(value.whole), value.panel_cols}, arena.pitch()};
  }

  Device& device_;
  Ledger<Device>& ledger_;
  Plan plan_;
  MemberRange range_;
  Stream stream_;
  Index streams_ = 0;
  bool has_parameters_ = false;
};

}  // namespace troupe
