#pragma once

#include <algorithm>
#include <concepts>
#include <exception>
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
  explicit WorkspaceOn(Device device = Device()) : shared_(std::move(device)) {}

 private:
  friend class Model;

  /// One thread's evaluator, and what it threw.
  struct Lane {
    Evaluator<Cpu> evaluator{Cpu(1)};
    std::exception_ptr error;
  };

  /// Calls `body(evaluator, rows)` on blocks of row numbers that cover `x`, perhaps from several
  /// threads. With few rows the threads share each operation. With many, each takes rows of its own
  /// through the whole model, and no value moves between cores.
  template <class Body>
  void for_each_block(const std::shared_ptr<const ModelParts>& model, SampleView x,
                      const Body& body) {
    if (x.cols() != model->features) {
      fail("predict", "the input has ", x.cols(), " columns; expected ", model->features);
    }
    if (x.rows() > 0) expect_size("predict", "the number of rows", x.rows());
    const simd::FloatMode mode(simd::FloatMode::fast);
    const Index block = shared_.prepare(model);
    const Index threads = std::min<Index>(team_.threads(), x.rows() / block - 1);
    const bool by_rows = std::same_as<Device, Cpu> && threads > 1 && 2 * threads >= team_.threads();

    // The first block is always shared, which leaves that evaluator ready for a smaller call.
    shared_.for_each_block(x, 0, by_rows ? block : x.rows(), block, body);
    if (!by_rows) return;
    if (std::ssize(lanes_) < threads) lanes_.resize(static_cast<std::size_t>(threads));
    const auto start = [&](Index lane) { return block + (x.rows() - block) * lane / threads; };
    team_.split({threads, cpu::Team::worth_all}, [&](cpu::Share share) {
      Lane& lane = lanes_[share.number];
      try {
        lane.error = nullptr;
        lane.evaluator.prepare(model);
        lane.evaluator.for_each_block(x, start(share.begin), start(share.end), block, body);
      } catch (...) {
        lane.error = std::current_exception();
      }
    });
    for (Index i = 0; i < threads; ++i) {
      if (lanes_[i].error) std::rethrow_exception(lanes_[i].error);
    }
  }

  Evaluator<Device> shared_;
  cpu::Team team_{shared_.threads()};
  std::vector<Lane> lanes_;
};

using Workspace = WorkspaceOn<Cpu>;

}  // namespace troupe
