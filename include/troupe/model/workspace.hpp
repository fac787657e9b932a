#pragma once

#include <algorithm>
#include <concepts>
#include <exception>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "troupe/model/evaluator.hpp"

namespace troupe {

/// The device and memory that a model predicts with, for one thread at a time. It grows to fit, so
/// later calls on the same model and no more rows allocate nothing.
template <class Device>
class WorkspaceOn {
 public:
  explicit WorkspaceOn(Device device = Device()) : device_(std::move(device)) {}

 private:
  friend class Model;

  static constexpr bool on_host = std::same_as<Device, Cpu>;
  /// A single row that needs no more floats than this has them on the stack.
  static constexpr Index stack_floats = 4096;

  /// Calls `body(evaluator)` on blocks of rows that cover `x`, perhaps from several threads.
  template <class Body>
  TROUPE_INLINE void for_each_block(const ModelPlan& plan, const Samples& x, const Body& body) {
    if (x.cols() != plan.parts->features) {
      fail("predict", "the input has ", x.cols(), " columns; expected ", plan.parts->features);
    }
    const simd::FloatMode mode(simd::FloatMode::fast);
    if (on_host && x.rows() == 1 && plan.floats <= stack_floats) {
      alignas(64) float values[stack_floats + cpu::RowStep::spill];
      int numbers[2];
      const BlockMemory memory{1, values, nullptr, numbers, &tensors_};
      body(Evaluator<Device>(device_, plan, memory, x, 0, 1));
    } else if (x.rows() > 0) {
      share_rows(resident(plan), x, std::cref(body));
    }
  }

  using AnyBody = std::function<void(const Evaluator<Device>&)>;

  /// With few rows the threads share each operation. With many, each takes rows of its own through
  /// the whole model, and no value moves between cores.
  void share_rows(const ModelPlan& plan, const Samples& x, const AnyBody& body) {
    expect_size("predict", "the number of rows", x.rows());
    if constexpr (on_host) {
      const Index threads = std::min<Index>(device_.threads(), x.rows() / plan.block - 1);
      if (threads > 1 && 2 * threads >= device_.threads()) return in_lanes(plan, x, threads, body);
    }
    run_rows(plan, x, 0, x.rows(), body);
  }

  void in_lanes(const ModelPlan& plan, const Samples& x, Index threads, const AnyBody& body) {
    // The first block is always shared, which leaves this workspace ready for a smaller call.
    const Index block = plan.block;
    run_rows(plan, x, 0, block, body);
    while (std::ssize(lanes_) < threads) lanes_.emplace_back(Cpu(1));
    const auto start = [&](Index lane) { return block + (x.rows() - block) * lane / threads; };
    cpu::Team(device_.threads()).split({threads, cpu::Team::worth_all}, [&](cpu::Share share) {
      WorkspaceOn& lane = lanes_[share.number];
      try {
        lane.error_ = nullptr;
        lane.run_rows(plan, x, start(share.begin), start(share.end), body);
      } catch (...) {
        lane.error_ = std::current_exception();
      }
    });
    for (Index i = 0; i < threads; ++i) {
      if (lanes_[i].error_) std::rethrow_exception(lanes_[i].error_);
    }
  }

  void run_rows(const ModelPlan& plan, const Samples& x, Index first, Index end,
                const AnyBody& body) {
    const BlockMemory memory = reserve(plan, std::min(plan.block, end - first));
    for (; first < end; first += memory.rows) {
      body(Evaluator<Device>(device_, plan, memory, x, first, std::min(memory.rows, end - first)));
    }
  }

  BlockMemory reserve(const ModelPlan& plan, Index rows) {
    if (floats_ < rows * plan.floats) {
      values_ = device_.allocate(rows * plan.floats * Index{sizeof(float)});
      floats_ = rows * plan.floats;
    }
    if (!on_host) host_.reserve(rows * plan.widest * Index{sizeof(float)});
    if (std::ssize(numbers_) < 2 * rows) numbers_.resize(static_cast<std::size_t>(2 * rows));
    return {rows, values_.template as<float>(), host_.as<float>(), numbers_.data(), &tensors_};
  }

  /// The same plan, with its tensors where the device can read them.
  const ModelPlan& resident(const ModelPlan& plan) {
    if constexpr (on_host) {
      return plan;
    } else {
      if (plan_ && plan_->parts == plan.parts) return *plan_;
      plan_ = nullptr;
      weights_.clear();
      plan_ = std::make_unique<const ModelPlan>(device_, plan.parts, [&](const Tensor& tensor) {
        const ConstView from = tensor.view();
        weights_.push_back(device_.allocate(from.rows * from.stride * Index{sizeof(float)}));
        const View copy = side_by_side(weights_.back().template as<float>(), from.members,
                                       from.rows, from.cols, from.stride);
        device_.upload(from, copy);
        return ConstView(copy);
      });
      return *plan_;
    }
  }

  Device device_;
  typename Device::Memory values_;
  Index floats_ = 0;
  Buffer host_;
  std::vector<int> numbers_;
  std::vector<ConstView> tensors_;
  /// On the CPU: a workspace for each thread, and in those what that thread threw.
  std::vector<WorkspaceOn> lanes_;
  std::exception_ptr error_;
  /// On a GPU: the last model's plan and tensors.
  std::unique_ptr<const ModelPlan> plan_;
  std::vector<typename Device::Memory> weights_;
};

using Workspace = WorkspaceOn<Cpu>;

}  // namespace troupe
