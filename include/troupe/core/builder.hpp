#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "troupe/core/arena.hpp"
#include "troupe/core/notes.hpp"
#include "troupe/core/random.hpp"
#include "troupe/core/shortest_text.hpp"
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
  /// Added along the diagonal of each square that its rows make.
  float diagonal = 0;
};

/// How a parameter learns.
struct Learning {
  /// Factors on the optimizer's rate and weight decay.
  float rate = 1;
  float decay = 1;
  /// If false, the optimizer leaves it alone. It is still saved with a checkpoint.
  bool learned = true;
};

/// How one member of an ensemble differs: factors on the optimizer's rate and weight decay, and on
/// the rate of each `Dropout` that follows a learned layer.
struct Factors {
  float rate = 1;
  float decay = 1;
  float dropout = 1;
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
  /// For all of them, or empty.
  std::span<const Factors> factors{};
};

/// What the policies of a network asked their builders for.
template <class Device>
struct Ledger {
  Arena<Device> arena;
  /// Those that learn.
  std::vector<Parameter> parameters;
  std::vector<PacedParameter> paced;
  /// The values of all, with no matrix cut into pieces, and whether each learns.
  std::vector<Panels> matrices;
  std::vector<bool> learns;
  Notes notes;
  /// Of settings that were left unset: those of a run that is resumed, and those that were taken.
  Facts resumed_defaults, defaults;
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

  /// Of one of this rank's members.
  Factors factors(Index member) const {
    return range_.factors.empty() ? Factors{} : range_.factors[range_.first + member];
  }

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
  Parameter parameter(Index rows, Index cols, Uniform start, Learning learning = {}) {
    const View value =
        lay_out<float>(region_for(learning, Arena<Device>::others), members(), rows, cols, true);
    return {value, learn(value, start, learning).gradient.whole};
  }

  /// A learned matrix for each member that multiplies `input`. `backward` must pass it to
  /// `Pass::learn`. Members that share their input lie side by side, and make one wide product.
  Weights weights(Shape input, Index cols, Uniform start, Learning learning = {}) {
    const Region region = region_for(learning, Arena<Device>::weights);
    expect_size("Trainer", "the width of a layer", cols);
    const bool shared = input.members == 1;
    Index panel = 0;
    if constexpr (requires { &Device::panel_cols; }) {
      if (shared && is_plain(learning)) {
        panel = Device::panel_cols(input.width, members() * cols, plan_.batch);
      }
    }
    if (panel == 0) {
      return learn(lay_out<float>(region, members(), input.width, cols, shared), start, learning);
    }
    const Index stride = round_up(members() * cols, panel);
    float* data =
        ledger_.arena.take(region, static_cast<double>(stride) * static_cast<double>(input.width));
    return learn({side_by_side(data, members(), input.width, cols, stride), panel}, start,
                 learning);
  }

  /// A copy of some values on the device.
  ConstView constant(const Tensor& tensor) {
    const ConstView values = tensor.view();
    const View copy = scratch({values.members, values.cols}, values.rows);
    if (ledger_.arena.allocated()) device_.upload(values, copy);
    return copy;
  }

  /// A setting that may be left unset. It is then `usual` or, in a run that is resumed, what it was
  /// when the run began.
  double setting(const char* name, std::optional<double> given, double usual) {
    if (const auto held = ledger_.resumed_defaults.find(name);
        held != ledger_.resumed_defaults.end()) {
      std::istringstream text(held->second);
      text.imbue(std::locale::classic());
      text >> usual;
    }
    if (!given) ledger_.defaults[name] = exactly(usual);
    note({{name, given.value_or(usual)}});
    return given.value_or(usual);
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
  using Region = typename Arena<Device>::Region;

  /// It asks of all ranks' members, so that each rank rounds alike.
  bool is_plain(Learning learning) const {
    const auto differs = [](Factors of) { return of.rate != 1 || of.decay != 1; };
    return learning.learned && !differs({learning.rate, learning.decay}) &&
           std::ranges::none_of(range_.factors, differs);
  }

  Region region_for(Learning learning, Region plain) const {
    expect_not_negative("Learning", "rate", learning.rate);
    expect_not_negative("Learning", "decay", learning.decay);
    return is_plain(learning) ? plain
           : learning.learned ? Arena<Device>::paced
                              : Arena<Device>::fixed;
  }

  void set_pace(View value, Learning learning) {
    const ConstView paces = constant({1, members(), 2, [&](View to) {
                                        for (Index m = 0; m < members(); ++m) {
                                          to(0, m, 0) = learning.rate * factors(m).rate;
                                          to(0, m, 1) = learning.decay * factors(m).decay;
                                        }
                                      }});
    const Arena<Device>& arena = ledger_.arena;
    if (!arena.allocated()) return;
    ledger_.paced.push_back({{value, arena.gradient_of(value)}, arena.pitch(), paces});
    note({{"parameter rate", learning.rate}, {"parameter decay", learning.decay}});
  }

  template <class T>
  BasicView<T> lay_out(Region region, Index members, Index rows, Index cols, bool joined) {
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
  Weights learn(Panels value, Uniform start, Learning learning) {
    has_parameters_ = true;
    const Stream source = stream();
    if (learning.learned && !is_plain(learning)) set_pace(value.whole, learning);
    if (!ledger_.arena.allocated()) return {value, value};
    const Tensor drawn(value.whole.members, value.whole.rows, value.whole.cols, [&](View to) {
      for (Index m = 0; m < to.members; ++m) {
        Draws<float> draws{source.fork(range_.first + m), 0};
        for (Index r = 0; r < to.rows; ++r) {
          for (Index c = 0; c < to.cols; ++c, ++draws.position) {
            to(m, r, c) = start.centre + start.range * (2 * draws.uniform() - 1);
          }
          to(m, r, r % to.cols) += start.diagonal;
        }
      }
    });
    device_.upload(drawn.view(), value);
    ledger_.matrices.push_back(value);
    ledger_.learns.push_back(learning.learned);
    const Arena<Device>& arena = ledger_.arena;
    const auto list = [&](Index, Index, View piece) {
      if (learning.learned) ledger_.parameters.push_back({piece, arena.gradient_of(piece)});
    };
    value.panel_cols == 0 ? list(0, 0, value.whole) : value.joined().for_each_piece(list);
    return {value,
            {arena.gradient_of(value.whole), value.panel_cols},
            arena.pitch(),
            is_plain(learning)};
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
