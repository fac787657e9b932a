#pragma once

// Runs the same calls on the CPU and on CUDA, and compares what they leave.

#include <algorithm>
#include <concepts>
#include <limits>
#include <utility>
#include <vector>

#include "cuda/harness/testing.hpp"
#include "support/catch.hpp"
#include "support/noise.hpp"
#include "troupe/cpu/device.hpp"
#include "troupe/cuda.hpp"

namespace troupe::test {

/// Sends every product to cuBLAS.
inline constexpr CudaOptions all_cublas{.cublas_from = 0};

template <class Device>
void append(std::vector<float>& all, Device& device, ConstView view) {
  append(all, snapshot(device, view).view());
}

/// A device, and views in its memory that start with the same values on every device.
template <class Device>
class Desk {
 public:
  explicit Desk(Device chosen) : device(std::move(chosen)) {}

  /// Members side by side. Each row of `values` holds that row of every member.
  View holding(const Matrix& values, Index members = 1) {
    const Index rows = values.rows();
    const View all = keep(rows, values.cols());
    device.upload(view_of(values), all);
    return side_by_side(all.data, members, rows, values.cols() / members, all.stride);
  }

  /// Noise, with members side by side as in a batch.
  View batch(Index members, Index rows, Index cols) {
    return holding(noise(rows, members * cols, views_.size()), members);
  }

  /// Noise, with one member after the other as in the weights of a later layer.
  View stack(Index members, Index rows, Index cols) {
    const View all = batch(1, members * rows, cols);
    return {all.data, members, rows, cols, members == 1 ? 0 : rows * all.stride, all.stride};
  }

  MaskView mask(Index members, Index rows, Index cols) {
    const Index stride = padded(members * cols);
    const auto& memory = memories_.emplace_back(device.allocate(rows * stride));
    return side_by_side(memory.template as<unsigned char>(), members, rows, cols, stride);
  }

  /// What all views hold. Also checks that nothing wrote to their padding.
  std::vector<float> contents() {
    std::vector<float> all;
    for (const View view : views_) {
      append(all, device, view);
      std::vector<float> beyond;
      append(beyond, device, view.middle_cols(view.cols, view.stride - view.cols));
      REQUIRE(same_bits(beyond, std::vector<float>(beyond.size(), padding)));
    }
    return all;
  }

  Device device;

 private:
  /// On CUDA it would spoil any result that used it.
  static constexpr float padding =
      std::same_as<Device, Cuda> ? std::numeric_limits<float>::quiet_NaN() : 0;

  View keep(Index rows, Index cols) {
    const Matrix filler = Matrix::Constant(rows, padded(cols + 1), padding);
    const auto& memory = memories_.emplace_back(device.allocate(filler.size() * Index{4}));
    const View all = View::matrix(memory.template as<float>(), rows, filler.cols(), filler.cols());
    device.upload(view_of(filler), all);
    return views_.emplace_back(all.middle_cols(0, cols));
  }

  std::vector<typename Device::Memory> memories_;
  std::vector<View> views_;
};

/// The largest difference between the devices after `calls(desk)`, in any order of threads.
template <class Calls>
double disagreement(const Calls& calls, CudaOptions options = {}) {
  Desk cpu(Cpu(1));
  calls(cpu);
  const std::vector<float> expected = cpu.contents();
  double largest = 0;
  in_every_order([&] {
    Desk gpu(Cuda{options});
    calls(gpu);
    largest = std::max(largest, distance(gpu.contents(), expected));
  });
  return largest;
}

}  // namespace troupe::test
