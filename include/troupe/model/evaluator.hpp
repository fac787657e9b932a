#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "troupe/cpu/device.hpp"
#include "troupe/model/parts.hpp"
#include "troupe/model/stages.hpp"

namespace troupe {

/// What prediction throws at a row that is finite, but whose outputs are not.
struct Overflow : Error {
  Index row;

  explicit Overflow(Index input_row)
      : Error(message("predict: the outputs for row ", input_row, " (counting from 0) overflow; ",
                      "expected inputs of the size that the model was trained on")),
        row(input_row) {}
};

/// Runs a model's operations on a device, a block of rows at a time.
template <class Device>
class Evaluator {
 public:
  explicit Evaluator(Device device) : device_(std::move(device)) {}

  int threads() const { return device_.threads(); }

  /// Gets ready for a model, and returns how many rows stay in cache together.
  Index prepare(const std::shared_ptr<const ModelParts>& model) {
    if (model != model_) plan(model);
    return std::clamp<Index>((on_host ? 1 << 16 : 1 << 24) / stride_, 4, 4096);
  }

  /// Calls `body(*this, rows)` on blocks of the row numbers from `first` to `end`.
  template <class Body>
  void for_each_block(SampleView x, Index first, Index end, Index block, const Body& body) {
    if (std::min(block, end - first) > std::ssize(rows_)) reserve(std::min(block, end - first));
    for (; first < end; first += block) {
      const auto rows = std::span(rows_).first(std::min(block, end - first));
      for (int next = static_cast<int>(first); int& row : rows) {
        if (x.floats) expect_finite_row("predict", "the input", x.floats, next);
        if (x.floats && model_->input_scale == byte_scale) expect_unscaled(x.floats, next);
        row = next++;
      }
      body(*this, rows);
    }
  }

  /// Runs every member on consecutive `rows`, and writes their outputs to `each` and the head's to
  /// `combined`, where these are not empty.
  void run_all(SampleView x, std::span<const int> rows, View each, View combined) {
    const ConstView values = run(members_, stage(x, rows));
    if (each) deliver(run(units_, values), rows, each);
    if (combined) deliver(run(units_, run(head_, values), 0), rows, combined);
  }

  /// The member that the gate picks for each row.
  std::span<const int> route(SampleView x, std::span<const int> rows) {
    const ConstView scores = fetch(run(gate_, stage(x, rows)));
    expect_finite(scores, rows);
    for (Index r = 0; r < scores.rows; ++r) {
      experts_[r] = static_cast<int>(first_largest(scores.row(0, r), scores.cols));
    }
    return std::span(experts_).first(rows.size());
  }

  /// Runs each member on the rows that the gate gives it.
  void run_chosen(SampleView x, std::span<const int> rows, View out) {
    const std::span<const int> experts = route(x, rows);
    for (Index member = 0; member < gate_.stages.output().width; ++member) {
      chosen_.clear();
      for (std::size_t i = 0; i < rows.size(); ++i) {
        if (experts[i] == member) chosen_.push_back(rows[i]);
      }
      if (chosen_.empty()) continue;
      const ConstView values =
          fetch(run(units_, run(head_, run(members_, stage(x, chosen_), member)), 0));
      expect_finite(values, chosen_);
      for (Index r = 0; r < values.rows; ++r) {
        std::copy_n(values.row(0, r), values.cols, out.row(0, chosen_[r]));
      }
    }
  }

 private:
  static constexpr bool on_host = std::same_as<Device, Cpu>;

  struct List {
    Stages stages;
    /// Of its memory, in floats for each row.
    Index start = 0;
  };

  /// A row of small fractions has been scaled already.
  static void expect_unscaled(ConstView x, Index row) {
    const std::span values(x.row(0, row), x.cols);
    if (std::ranges::any_of(values, [](float value) { return value >= 4; }) ||
        std::ranges::all_of(values, [](float value) { return value == std::trunc(value); })) {
      return;
    }
    fail("predict", "the input holds small fractions; expected values from 0 to 255, as in the ",
         "bytes that the model was trained on. It divides them by 255 itself");
  }

  static void expect_finite(ConstView outputs, std::span<const int> rows) {
    for (Index r = 0; r < outputs.rows; ++r) {
      if (find_not_finite(outputs.row(0, r), outputs.cols) != nullptr) throw Overflow(rows[r]);
    }
  }

  void deliver(ConstView values, std::span<const int> rows, View out) {
    out = out.middle_rows(rows[0], std::ssize(rows));
    device_.download(values, out);
    expect_finite(out.joined(), rows);
  }

  ConstView run(List& list, ConstView x, Index member = Stages::all) {
    float* memory = memory_.template as<float>() + list.start * std::ssize(rows_);
    return list.stages.run(device_, x, memory, member);
  }

  /// Rows of samples as the members and the gate take them.
  ConstView stage(SampleView x, std::span<const int> rows) { return run(inputs_, load(x, rows)); }

  /// Brings them to the device, as scaled floats.
  ConstView load(SampleView x, std::span<const int> rows) {
    const bool consecutive = rows.back() - rows.front() + 1 == std::ssize(rows);
    const Origins& origins = model_->input_origins;
    if (on_host && x.floats && model_->input_scale == 1 && consecutive && origins.empty()) {
      return x.floats.middle_rows(rows.front(), std::ssize(rows));
    }
    const View input =
        View::matrix(memory_.template as<float>(), std::ssize(rows), x.cols(), padded(x.cols()));
    const View gathered = on_host ? input : host_view(input);
    cpu::gather(host_team_, x, rows, model_->input_scale, gathered);
    for (Index c = 0; c < std::ssize(origins); ++c) {
      for (Index r = 0; origins[c] != 0 && r < input.rows; ++r) {
        gathered(0, r, c) = static_cast<float>(x(rows[r], c) - origins[c]);
      }
    }
    if (!on_host) device_.upload(gathered, input);
    return input;
  }

  /// Makes values readable on the host.
  ConstView fetch(ConstView values) {
    if (on_host) return values;
    device_.download(values, host_view(values));
    return host_view(values);
  }

  View host_view(ConstView like) const {
    return View::matrix(host_.as<float>(), like.rows, like.cols, like.stride);
  }

  void reserve(Index rows) {
    memory_ = device_.allocate(rows * floats_ * Index{sizeof(float)});
    if (!on_host) host_ = Buffer(rows * stride_ * Index{sizeof(float)});
    chosen_.reserve(static_cast<std::size_t>(rows));
    experts_.resize(static_cast<std::size_t>(rows));
    rows_.resize(static_cast<std::size_t>(rows));
  }

  void plan(const std::shared_ptr<const ModelParts>& model) {
    model_ = nullptr;
    rows_.clear();
    resident_.clear();
    floats_ = stride_ = padded(model->features);
    const Shape input = plan(model->inputs, {1, model->features}, inputs_);
    const Shape outputs = plan(model->members, input, members_);
    plan(model->gate, input, gate_);
    plan(model->head, {model->gate.empty() ? outputs.members : 1, outputs.width}, head_);
    // They serve all members' outputs or, as one member's, a prediction.
    plan(model->units, outputs, units_);
    model_ = model;
  }

  Shape plan(const Operations& operations, Shape input, List& list) {
    const auto place = [&](const Tensor& tensor) { return resident(tensor.view()); };
    list = {Stages(device_, operations, input, place), floats_};
    floats_ += list.stages.floats();
    stride_ = std::max(stride_, list.stages.widest());
    return list.stages.output();
  }

  ConstView resident(ConstView tensor) {
    if (on_host) return tensor;
    resident_.push_back(device_.allocate(tensor.rows * tensor.stride * Index{sizeof(float)}));
    const View copy = side_by_side(resident_.back().template as<float>(), tensor.members,
                                   tensor.rows, tensor.cols, tensor.stride);
    device_.upload(tensor, copy);
    return copy;
  }

  Device device_;
  cpu::Team host_team_{device_.threads()};
  std::shared_ptr<const ModelParts> model_;
  List inputs_, members_, gate_, head_, units_;
  std::vector<typename Device::Memory> resident_;
  typename Device::Memory memory_;
  Buffer host_;
  /// The floats that a row needs: for its largest value, and in all.
  Index stride_ = 0;
  Index floats_ = 0;
  std::vector<int> rows_, experts_, chosen_;
};

}  // namespace troupe
