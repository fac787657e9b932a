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

/// Cuts a call's rows into blocks, and keeps their memory. It serves one device.
template <class Device>
class Blocks {
 public:
  /// Calls `body(evaluator)` on blocks of rows that cover `x`, perhaps from several threads.
  template <class Body>
  TROUPE_INLINE void for_each(Device& device, const ModelPlan& plan, const Samples& x,
                              const Body& body) {
    if (x.cols() != plan.parts->features) {
      fail("predict", "the input has ", x.cols(), " columns; expected ", plan.parts->features);
    }
    const simd::FloatMode mode(simd::FloatMode::fast);
    if (on_host && x.rows() <= plan.few_rows && plan.floats <= stack_floats) {
      alignas(64) float values[stack_floats + cpu::RowStep::spill];
      int numbers[2];
      const BlockMemory memory{1, values, nullptr, numbers, &tensors_};
      for (Index row = 0; row < x.rows(); ++row) {
        body(Evaluator<Device>(device, plan, memory, x, row, 1));
      }
    } else if (x.rows() > 0) {
      share_rows(device, resident(device, plan), x, std::cref(body));
    }
  }

 private:
  static constexpr bool on_host = std::same_as<Device, Cpu>;
  /// Rows that go one at a time have up to this many floats on the stack.
  static constexpr Index stack_floats = 4096;

  struct Lane;
  using AnyBody = std::function<void(const Evaluator<Device>&)>;

  /// With few rows the threads share each operation. With many, each takes rows of its own through
  /// the whole model, and no value moves between cores.
  void share_rows(Device& device, const ModelPlan& plan, const Samples& x, const AnyBody& body) {
    expect_size("predict", "the number of rows", x.rows());
    if constexpr (on_host) {
      const Index threads = std::min<Index>(device.threads(), x.rows() / plan.block - 1);
      if (threads > 1 && 2 * threads >= device.threads()) {
        return in_lanes(device, plan, x, threads, body);
      }
    }
    run_rows(device, plan, x, 0, x.rows(), body);
  }

  void in_lanes(Device& device, const ModelPlan& plan, const Samples& x, Index threads,
                const AnyBody& body) {
    // The first block is always shared, which leaves this memory ready for a smaller call.
    const Index block = plan.block;
    run_rows(device, plan, x, 0, block, body);
    if (std::ssize(lanes_) < threads) lanes_.resize(static_cast<std::size_t>(threads));
    const auto start = [&](Index lane) { return block + (x.rows() - block) * lane / threads; };
    cpu::Team(device.threads()).split({threads, cpu::Team::worth_all}, [&](cpu::Share share) {
      Lane& lane = lanes_[share.number];
      try {
        lane.error = nullptr;
        lane.blocks.run_rows(lane.device, plan, x, start(share.begin), start(share.end), body);
      } catch (...) {
        lane.error = std::current_exception();
      }
    });
    for (Index i = 0; i < threads; ++i) {
      if (lanes_[i].error) std::rethrow_exception(lanes_[i].error);
    }
  }

  void run_rows(Device& device, const ModelPlan& plan, const Samples& x, Index first, Index end,
                const AnyBody& body) {
    const BlockMemory memory = reserve(device, plan, std::min(plan.block, end - first));
    for (; first < end; first += memory.rows) {
      body(Evaluator<Device>(device, plan, memory, x, first, std::min(memory.rows, end - first)));
    }
  }

  BlockMemory reserve(Device& device, const ModelPlan& plan, Index rows) {
    if (floats_ < rows * plan.floats) {
      values_ = device.allocate(rows * plan.floats * Index{sizeof(float)});
      floats_ = rows * plan.floats;
    }
    if (!on_host) host_.reserve(rows * plan.widest * Index{sizeof(float)});
    if (std::ssize(numbers_) < 2 * rows) numbers_.resize(static_cast<std::size_t>(2 * rows));
    return {rows, values_.template as<float>(), host_.as<float>(), numbers_.data(), &tensors_};
  }

  /// The same plan, with its tensors where the device can read them.
  const ModelPlan& resident(Device& device, const ModelPlan& plan) {
    if constexpr (on_host) {
      return plan;
    } else {
      if (plan_ && plan_->parts == plan.parts) return *plan_;
      plan_ = nullptr;
      weights_.clear();
      plan_ = std::make_unique<const ModelPlan>(device, plan.parts, [&](const Tensor& tensor) {
        const ConstView from = tensor.view();
        weights_.push_back(device.allocate(from.rows * from.stride * Index{sizeof(float)}));
        const View copy = side_by_side(weights_.back().template as<float>(), from.members,
                                       from.rows, from.cols, from.stride);
        device.upload(from, copy);
        return ConstView(copy);
      });
      return *plan_;
    }
  }

  typename Device::Memory values_;
  Index floats_ = 0;
  Buffer host_;
  std::vector<int> numbers_;
  std::vector<ConstView> tensors_;
  std::vector<Lane> lanes_;
  /// On a GPU: the last model's plan and tensors.
  std::unique_ptr<const ModelPlan> plan_;
  std::vector<typename Device::Memory> weights_;
};

/// One thread's own, and what it threw.
template <class Device>
struct Blocks<Device>::Lane {
  Cpu device{1};
  Blocks<Cpu> blocks;
  std::exception_ptr error;
};

}  // namespace troupe
