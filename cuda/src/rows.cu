#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <utility>

#include "interpreter.cuh"
#include "rounding.cuh"
#include "rows.hpp"
#include "troupe/core/formula/slope.hpp"
#include "troupe/core/formulas.hpp"
#include "troupe/core/ranking.hpp"
#include "troupe/cuda/elementwise.cuh"
#include "warp.cuh"

namespace troupe::cuda {
namespace {

__device__ int thread() { return static_cast<int>(threadIdx.x); }
__device__ int lane() { return thread() % warp_size; }

/// Calls `body(i)` for each value in a row of `view`, whose members lie side by side.
template <class Body>
__device__ void for_each_value(Compact<float> view, const Body& body) {
#pragma unroll 1
  for (int i = thread(); i < view.members * view.cols; i += row_threads) body(i);
}

/// Gives each member to a whole warp.
template <class Body>
__device__ void for_each_member(int members, const Body& body) {
#pragma unroll 1
  for (int m = thread() / warp_size; m < members; m += row_threads / warp_size) body(m);
}

/// Shares the numbers below `count` among the lanes of a warp.
template <class Body>
__device__ void for_each_in_warp(int count, const Body& body) {
#pragma unroll 1
  for (int i = lane(); i < count; i += warp_size) body(i);
}

template <class Term>
__device__ float warp_sum(int count, const Term& term) {
  float sum = 0;
  for_each_in_warp(count, [&](int i) { sum += term(i); });
  return sum_of_lanes(sum);
}

/// The softmax of `x`, worked out by a whole warp.
struct Shares {
  const float* x;
  float largest = -INFINITY;
  float sum;

  __device__ Shares(const float* values, int count) : x(values) {
    for_each_in_warp(count, [&](int i) { largest = fmaxf(largest, x[i]); });
    largest = across_lanes(largest, [](float a, float b) { return fmaxf(a, b); });
    sum = warp_sum(count, [&](int i) { return expf(x[i] - largest); });
  }

  __device__ float operator()(int i) const { return expf(x[i] - largest) / sum; }
};

/// The sum of a[t] * b[t * stride] over the packs of terms at `first`, `first + step` and so on.
/// Loads that wait together cost as much as one, so it starts those of several packs at once.
template <int together, int pack>
__device__ float dot(const float* a, const float* b, int stride, int first, int step, int terms,
                     bool bfloat16) {
  float sum = 0;
#pragma unroll 1
  for (; first < terms; first += together * step) {
    Pack<pack> x[together];
    Pack<pack> w[together];
#pragma unroll
    for (int i = 0; i < together; ++i) {
      const int t = first + i * step;
      x[i] = Pack<pack>::of([&](int j) { return t + j < terms ? (a + t)[j] : 0.0F; });
      w[i] = t < terms ? Pack<pack>::load(b + Index{t} * stride) : Pack<pack>{};
    }
    if (bfloat16) {
#pragma unroll
      for (int i = 0; i < together; ++i) x[i] = rounded(x[i]), w[i] = rounded(w[i]);
    }
#pragma unroll
    for (int i = 0; i < together; ++i) {
      for (int j = 0; j < pack; ++j) {
        if (j == 0 || first + i * step + j < terms) sum += x[i].lane[j] * w[i].lane[j];
      }
    }
  }
  return sum;
}

__device__ void run(const MultiplyRow& task, int r) {
  const int cols = task.out.cols;
  const int outputs = task.out.members * cols;
  const int terms = task.a.cols;
  const int lanes = 1 << task.shift;
  const int part = thread() & (lanes - 1);
  const int place = lane() >> task.shift;
  // A warp goes round as a whole, for its shuffles.
#pragma unroll 1
  for (int i = thread() >> task.shift; i - place < outputs; i += row_threads >> task.shift) {
    const auto output = static_cast<unsigned>(min(i, outputs - 1));
    const int m = outputs == cols ? 0 : static_cast<int>(output / cols);
    const int c = static_cast<int>(output) - m * cols;
    const float* a = task.a.row(m, r);
    const float* b = task.b.row(m, task.turned ? c : 0) + (task.turned ? 0 : c);
    const int stride = task.turned ? 1 : task.b.stride;
    const float bias = task.bias.data != nullptr ? task.bias.row(m, 0)[c] : 0;
    float sum = task.fours           ? dot<3, 4>(a, b, 1, 4 * part, 4 * lanes, terms, task.bfloat16)
                : terms <= 4 * lanes ? dot<4, 1>(a, b, stride, part, lanes, terms, task.bfloat16)
                                     : dot<14, 1>(a, b, stride, part, lanes, terms, task.bfloat16);
    sum = sum_of_lanes(sum, lanes) + bias;
    if (i < outputs && part == 0) task.out.row(m, r)[c] = task.relu ? Rectify{}(sum) : sum;
  }
}

/// A value wins if fewer than k are ahead of it.
__device__ void run(const Compete& task, int r) {
  const int cols = task.x.cols;
  const int i = thread();
  const bool present = i < task.x.members * cols;
  float value = 0;
  int ahead = 0;
  if (present) {
    const int c = i < cols ? i : i % cols;
    const float* x = task.x.row(0, r) + (i - c);
    value = x[c];
    const int key = rank_key(__float_as_int(value));
    for (int other = 0; other < cols; ++other) {
      ahead += rank_key(__float_as_int(x[other])) + (other < c ? 1 : 0) > key ? 1 : 0;
    }
  }
  __syncthreads();  // `y` may be `x`.
  if (!present) return;
  task.y.row(0, r)[i] = ahead < task.k ? value : 0;
  if (task.mask.data != nullptr) task.mask.row(0, r)[i] = ahead < task.k ? 1 : 0;
}

__device__ void run(const PassToWinners& task, int r) {
  for_each_value(task.dx, [&](int i) {
    const float gradient = task.dy.row(0, r)[i];
    task.dx.row(0, r)[i] = task.mask.row(0, r)[i] != 0 ? gradient : 0;
  });
}

__device__ void run(const UndoRelu& task, int r) {
  float* dy = task.dy.row(0, r);
  for_each_value(task.dy, [&](int i) { dy[i] = RectifyGradient{}(task.y.row(0, r)[i], dy[i]); });
}

__device__ void run(const Normalise& task, int r) {
  for_each_member(task.y.members, [&](int m) {
    const Shares share(task.x.row(m, r), task.x.cols);
    for_each_in_warp(task.x.cols, [&](int c) { task.y.row(m, r)[c] = share(c); });
  });
}

/// A loss and its slope.
struct Scored {
  float loss, slope;
};

template <class Formula>
struct Compiled {
  __device__ Scored operator()(float output, float target) const {
    const auto terms =
        with_slope(Formula{}, Term<float>(output), Term<float>(1), Term<float>(target));
    return {terms.value.value, terms.slope.value};
  }
};

struct InterpretedLoss {
  Program loss, slope;

  __device__ Scored operator()(float output, float target) const {
    const auto input = [&](int number) { return number == 0 ? output : target; };
    return {interpret(loss, input), interpret(slope, input)};
  }
};

/// These two write a member's gradient times `scale`, and return its loss.
template <class Formula>
__device__ float class_loss(const ScoreOutputs& task, const Formula& formula, int m, int r,
                            float scale) {
  const int count = task.outputs.cols;
  const Shares share(task.outputs.row(m, r), count);
  const float log_sum = logf(share.sum);
  const int label = task.classes.data != nullptr ? *task.classes.row(0, r) : -1;
  float* gradient = task.gradient.row(m, r);
  float slope = 0;
  const float loss = warp_sum(count, [&](int c) {
    const float truth = label < 0 ? task.values.row(0, r)[c] : c == label ? 1.0F : 0.0F;
    const Scored scored =
        formula(share.x[c] - share.largest - log_sum,
                truth * (1 - task.smoothing) + task.smoothing / static_cast<float>(count));
    slope += gradient[c] = scored.slope;
    return scored.loss;
  });
  slope = sum_of_lanes(slope);
  for_each_in_warp(count, [&](int c) { gradient[c] = (gradient[c] - share(c) * slope) * scale; });
  return loss;
}

template <class Formula>
__device__ float value_loss(const ScoreOutputs& task, const Formula& formula, int m, int r,
                            float scale) {
  return warp_sum(task.outputs.cols, [&](int c) {
    const Scored scored = formula(task.outputs.row(m, r)[c], task.values.row(0, r)[c]);
    task.gradient.row(m, r)[c] = scored.slope * scale;
    return scored.loss;
  });
}

template <class ForClasses, class ForValues>
__device__ void score(const ScoreOutputs& task, const ForClasses& for_classes,
                      const ForValues& for_values, int r) {
  for_each_member(task.outputs.members, [&](int m) {
    const float weight = task.weights.row(0, r)[task.weights.cols == 1 ? 0 : m];
    const float scale = weight * (1 / static_cast<float>(task.outputs.rows));
    const float loss = task.classifies ? class_loss(task, for_classes, m, r, scale)
                                       : value_loss(task, for_values, m, r, scale);
    if (lane() == 0) *task.losses.row(m, r) = weight * loss;
  });
}

__device__ void run(const ScoreOutputs& task, int r) {
  score(task, Compiled<NegativeProduct>{}, Compiled<SquaredDifference>{}, r);
}

__global__ void __launch_bounds__(row_threads, 1)
    score_rows(ScoreOutputs task, const __grid_constant__ InterpretedLoss formula) {
  await_earlier_kernels();
  score(task, formula, formula, static_cast<int>(blockIdx.x));
}

/// A block takes an expert.
__global__ void __launch_bounds__(row_threads)
    count_choices(ConstView scores, ConstView weights, View shares) {
  await_earlier_kernels();
  double own = 0;
  double all = 0;
  for (Index r = threadIdx.x; r < scores.rows; r += row_threads) {
    all += weights(0, r, 0);
    if (first_largest(scores.row(0, r), scores.cols) == blockIdx.x) own += weights(0, r, 0);
  }
  own = sum_of_block(own);
  __syncthreads();
  all = sum_of_block(all);
  if (threadIdx.x == 0) shares.data[blockIdx.x] = all > 0 ? static_cast<float>(own / all) : 0;
}

__device__ void run(const WeighExperts& task, int r) {
  const int experts = task.scores.cols;
  const Shares share(task.scores.row(0, r), experts);
  int best = INT_MAX;
  for_each_in_warp(experts,
                   [&](int m) { best = share.x[m] == share.largest ? min(best, m) : best; });
  best = across_lanes(best, [](int a, int b) { return min(a, b); });
  const auto weight_of = [&](int m) {
    if (!task.hard) return share(m);
    return m == best ? 1 / static_cast<float>(experts) : 0.0F;
  };
  const float toll = task.balance * static_cast<float>(experts) * *task.weights.row(0, r);
  const auto loss_of = [&](int m) { return *task.losses.row(m, r) + toll * task.shares.data[m]; };
  const float mixed = warp_sum(experts, [&](int m) { return weight_of(m) * loss_of(m); });
  __syncthreads();  // Every warp has read the losses.
  for_each_member(experts, [&](int m) {
    const float weight = weight_of(m);
    for_each_in_warp(task.df.cols, [&](int c) { task.df.row(m, r)[c] *= weight; });
    if (lane() != 0) return;
    const float loss = loss_of(m);
    const float excess = (loss - mixed) / static_cast<float>(task.scores.rows);
    task.gradient.row(0, r)[m] = task.hard ? 0 : weight * excess;
    *task.losses.row(m, r) = loss * weight;
  });
}

/// A variant that device code can visit.
template <class Variant>
struct Choice;

template <class... Tasks>
struct Choice<std::variant<Tasks...>> {
  alignas(16) unsigned char bytes[std::max({sizeof(Tasks)...})];
  int index;

  void set(const std::variant<Tasks...>& task) {
    index = static_cast<int>(task.index());
    std::visit([&](const auto& chosen) { std::memcpy(bytes, &chosen, sizeof chosen); }, task);
  }

  __device__ void run_on(int r) const {
    int i = 0;
    const int chosen = index;
    ((i++ == chosen ? run(*reinterpret_cast<const Tasks*>(bytes), r) : void()), ...);
  }
};

struct TaskList {
  Choice<RowTask> tasks[most_row_tasks];
};

__global__ void __launch_bounds__(row_threads, 1)
    run_rows(const __grid_constant__ TaskList program, int count) {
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
    shared_memory<TaskList>()->tasks[i].run_on(static_cast<int>(blockIdx.x));
  }
}

}  // namespace

MultiplyRow::MultiplyRow(const Product& product)
    : a(product.a),
      b(product.b),
      bias(product.bias),
      out(product.out),
      relu(product.relu),
      bfloat16(product.precision == Precision::bfloat16),
      turned(product.turned == Turned::b),
      fours(turned && aligned(product.b)) {
  // Threads that have no output of their own help with the terms of another.
  const int terms_each = fours ? 12 : 4;
  while (terms_each << shift < a.cols && 1 << shift < warp_size &&
         out.members * out.cols << shift <= row_threads / 2) {
    ++shift;
  }
}

void launch_rows(std::span<const RowTask> tasks, Index rows, cudaStream_t stream) {
  if (tasks.empty() || rows == 0) return;
  TaskList program{};
  for (std::size_t i = 0; i < tasks.size(); ++i) program.tasks[i].set(tasks[i]);
  launch_early(run_rows, static_cast<unsigned>(rows), row_threads, sizeof program, stream, program,
               static_cast<int>(tasks.size()));
}

void score_by_formula(const ScoreOutputs& task, const Objective& objective, cudaStream_t stream) {
  launch_early(score_rows, static_cast<unsigned>(task.outputs.rows), row_threads, 0, stream, task,
               InterpretedLoss{objective.formula, objective.slope});
}

void expert_shares(ConstView scores, ConstView weights, View shares, cudaStream_t stream) {
  launch_early(count_choices, static_cast<unsigned>(scores.cols), row_threads, block_sum_bytes,
               stream, scores, weights, shares);
}

}  // namespace troupe::cuda
