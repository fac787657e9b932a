#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <utility>

#include "rows.hpp"
#include "troupe/core/formulas.hpp"
#include "troupe/core/ranking.hpp"
#include "warp.cuh"

namespace troupe::cuda {
namespace {

__device__ int thread() { return static_cast<int>(threadIdx.x); }
__device__ int lane() { return thread() % warp_size; }

/// Calls `body(member, column)` for each value in a row of `view`.
template <class Body>
__device__ void for_each_value(ConstView view, const Body& body) {
  const auto cols = static_cast<unsigned>(view.cols);
  const auto count = static_cast<unsigned>(view.members) * cols;
  for (unsigned i = threadIdx.x; i < count; i += row_threads) body(i / cols, i % cols);
}

/// Gives each member to a whole warp.
template <class Body>
__device__ void for_each_member(ConstView view, const Body& body) {
  for (int m = thread() / warp_size; m < view.members; m += row_threads / warp_size) body(m);
}

/// The sum of `term(i)` for i below `count`, by a whole warp.
template <class Term>
__device__ float warp_sum(Index count, const Term& term) {
  float sum = 0;
#pragma unroll 1
  for (int i = lane(); i < count; i += warp_size) sum += term(i);
  return sum_of_lanes(sum);
}

/// The softmax of `x`, worked out by a whole warp.
struct Shares {
  const float* x;
  float largest = -INFINITY;
  float sum;

  __device__ Shares(const float* values, Index count) : x(values) {
#pragma unroll 1
    for (int i = lane(); i < count; i += warp_size) largest = fmaxf(largest, x[i]);
    largest = across_lanes(largest, [](float a, float b) { return fmaxf(a, b); });
    sum = warp_sum(count, [&](int i) { return expf(x[i] - largest); });
  }

  __device__ float operator()(Index i) const { return expf(x[i] - largest) / sum; }
};

__device__ void run(const Product& product, Index r) {
  const int cols = static_cast<int>(product.out.cols);
  const int outputs = static_cast<int>(product.out.members) * cols;
  const int terms = static_cast<int>(product.a.cols);
  const bool turned = product.turned == Turned::b;
  const int term_stride = turned ? 1 : static_cast<int>(product.b.stride);
  const int col_stride = turned ? static_cast<int>(product.b.stride) : 1;
  // Threads that have no output of their own help with the terms of another.
  int shift = 0;
  while (2 << shift <= min(terms, warp_size) && outputs << shift <= row_threads / 2) ++shift;
  const int lanes = 1 << shift;
  for (int first = 0; first < outputs; first += row_threads >> shift) {
    const int output = first + (thread() >> shift);
    const int m = min(output, outputs - 1) / cols;
    const int c = min(output, outputs - 1) % cols;
    const float* a = product.a.row(m, r);
    const float* b = product.b.row(m, 0) + Index{c} * col_stride;
    const float bias = product.bias ? product.bias(m, 0, c) : 0;
    float sum = 0;
    // Loads that wait together cost as much as one.
    constexpr int together = 16;
    for (int term = thread() & (lanes - 1); term < terms; term += together * lanes) {
      float x[together];
      float w[together];
#pragma unroll
      for (int i = 0; i < together; ++i) {
        const int t = term + i * lanes;
        x[i] = t < terms ? a[t] : 0;
        w[i] = t < terms ? b[Index{t} * term_stride] : 0;
      }
#pragma unroll
      for (int i = 0; i < together; ++i) sum += x[i] * w[i];
    }
    sum = sum_of_lanes(sum, lanes) + bias;
    if (output < outputs && (thread() & (lanes - 1)) == 0) {
      product.out(m, r, c) = product.relu ? Rectify{}(sum) : sum;
    }
  }
}

template <class T>
__device__ void copy_row(const T* from, float scale, View to, Index r) {
  float* row = to.row(0, r);
  for (Index c = thread(); c < to.cols; c += row_threads) {
    row[c] = static_cast<float>(from[c]) * scale;
  }
}

__device__ void run(const Gather& task, Index r) {
  const int row = task.order[*task.first + r];
  if (task.inputs.bytes) {
    copy_row(task.inputs.bytes.row(0, row), task.scale, task.x, r);
  } else {
    copy_row(task.inputs.floats.row(0, row), task.scale, task.x, r);
  }
  copy_row(task.all_targets.row(0, row), 1, task.targets, r);
}

/// A value wins if fewer than k are ahead of it.
__device__ void run(const Compete& task, Index r) {
  const int cols = static_cast<int>(task.x.cols);
  const int m = thread() / cols;
  const int c = thread() % cols;
  const bool present = m < task.x.members;
  float value = 0;
  int ahead = 0;
  if (present) {
    const float* x = task.x.row(m, r);
    value = x[c];
    const int key = rank_key(__float_as_int(value));
    for (int i = 0; i < cols; ++i) {
      ahead += rank_key(__float_as_int(x[i])) + (i < c ? 1 : 0) > key ? 1 : 0;
    }
  }
  __syncthreads();  // `y` may be `x`.
  if (!present) return;
  task.y(m, r, c) = ahead < task.k ? value : 0;
  if (task.mask) task.mask(m, r, c) = ahead < task.k ? 1 : 0;
}

__device__ void run(const PassToWinners& task, Index r) {
  for_each_value(task.dx, [&](Index m, Index c) {
    const float gradient = task.dy(m, r, c);
    task.dx(m, r, c) = task.mask(m, r, c) != 0 ? gradient : 0;
  });
}

__device__ void run(const UndoRelu& task, Index r) {
  for_each_value(task.dy, [&](Index m, Index c) {
    task.dy(m, r, c) = RectifyGradient{}(task.y(m, r, c), task.dy(m, r, c));
  });
}

__device__ void run(const Normalise& task, Index r) {
  for_each_member(task.y, [&](int m) {
    const Shares share(task.x.row(m, r), task.x.cols);
    for (int c = lane(); c < task.x.cols; c += warp_size) task.y(m, r, c) = share(c);
  });
}

/// Writes the gradient times `scale`, and returns the loss.
__device__ float cross_entropy(const float* logits, Index classes, int label, float smoothing,
                               float scale, float* gradient) {
  const Shares share(logits, classes);
  const float other = smoothing / static_cast<float>(classes);
  const float expected = warp_sum(classes, [&](int c) {
    const float truth = c == label ? 1 - smoothing + other : other;
    const float logit = logits[c] - share.largest;
    gradient[c] = (share(c) - truth) * scale;
    return truth > 0 ? truth * logit : 0;
  });
  return logf(share.sum) - expected;
}

__device__ float squared_error(const float* outputs, Index count, const float* targets, float scale,
                               float* gradient) {
  return warp_sum(count, [&](int c) {
    const float error = outputs[c] - targets[c];
    gradient[c] = 2 * scale * error;
    return error * error;
  });
}

__device__ void run(const ScoreOutputs& task, Index r) {
  for_each_member(task.outputs, [&](int m) {
    const bool regression = task.objective.task == Task::regression;
    const Index cols = task.outputs.cols;
    const float* outputs = task.outputs.row(m, r);
    const float* targets = task.targets.row(0, r);
    const float weight = targets[regression ? cols : 1];
    const float scale = weight / static_cast<float>(task.outputs.rows);
    float* gradient = task.gradient.row(m, r);
    const float loss = regression ? squared_error(outputs, cols, targets, scale, gradient)
                                  : cross_entropy(outputs, cols, static_cast<int>(targets[0]),
                                                  task.objective.smoothing, scale, gradient);
    if (lane() == 0) task.losses(m, r, 0) = weight * loss;
  });
}

__device__ void run(const WeighExperts& task, Index r) {
  const Index experts = task.scores.cols;
  const Shares share(task.scores.row(0, r), experts);
  int best = INT_MAX;
  for (int m = lane(); m < experts; m += warp_size) {
    if (share.x[m] == share.largest) best = min(best, m);
  }
  best = across_lanes(best, [](int a, int b) { return min(a, b); });
  const auto weight = [&](Index m) {
    if (!task.hard) return share(m);
    return m == best ? 1 / static_cast<float>(experts) : 0.0F;
  };
  const float mixed = warp_sum(experts, [&](int m) { return weight(m) * task.losses(m, r, 0); });
  __syncthreads();  // Every warp has read the losses.
  for_each_value(task.df, [&](Index m, Index c) { task.df(m, r, c) *= weight(m); });
  for (Index m = thread(); m < experts; m += row_threads) {
    const float excess = (task.losses(m, r, 0) - mixed) / static_cast<float>(task.scores.rows);
    task.gradient(0, r, m) = task.hard ? 0 : weight(m) * excess;
    task.losses(m, r, 0) *= weight(m);
  }
}

/// A variant that device code can visit.
template <class Variant>
struct Choice;

template <class... Tasks>
struct Choice<std::variant<Tasks...>> {
  std::size_t index;
  unsigned char bytes[std::max({sizeof(Tasks)...})];

  void set(const std::variant<Tasks...>& task) {
    index = task.index();
    std::visit([&](const auto& chosen) { std::memcpy(bytes, &chosen, sizeof chosen); }, task);
  }

  __device__ void run_on(Index r) const {
    std::size_t i = 0;
    const std::size_t chosen = index;
    ((i++ == chosen ? run(*reinterpret_cast<const Tasks*>(bytes), r) : void()), ...);
  }
};

struct Program {
  Choice<RowTask> tasks[most_row_tasks];
};

__global__ void __launch_bounds__(row_threads, 1)
    run_rows(const __grid_constant__ Program program, int count) {
  // A first read of a kernel's arguments is slow, so all are read while the last kernel still runs.
  auto* words = shared_memory<int>();
  for (unsigned i = threadIdx.x; i < count * sizeof(Choice<RowTask>) / sizeof(int);
       i += row_threads) {
    words[i] = reinterpret_cast<const int*>(&program)[i];
  }
  await_earlier_kernels();
#pragma unroll 1
  for (int i = 0; i < count; ++i) {
    __syncthreads();
    shared_memory<Program>()->tasks[i].run_on(blockIdx.x);
  }
}

}  // namespace

void launch_rows(std::span<const RowTask> tasks, Index rows, cudaStream_t stream) {
  if (tasks.empty() || rows == 0) return;
  Program program{};
  for (std::size_t i = 0; i < tasks.size(); ++i) program.tasks[i].set(tasks[i]);
  launch_early(run_rows, static_cast<unsigned>(rows), row_threads, sizeof program, stream, program,
               static_cast<int>(tasks.size()));
}

}  // namespace troupe::cuda
