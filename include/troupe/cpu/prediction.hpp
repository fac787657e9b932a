#pragma once

// The kernels that only prediction uses. It enters by `run_row`, `check_finite`, and
// small_product.hpp's `multiply_small`.

#include <algorithm>
#include <cstddef>

#include "troupe/cpu/interpreter.hpp"
#include "troupe/cpu/kwta.hpp"
#include "troupe/cpu/losses.hpp"
#include "troupe/cpu/row_product.hpp"
#include "troupe/cpu/small_product.hpp"

namespace troupe::cpu {

/// The steps that are not products. Each kind gives the bits that its batch kernel does.
class RowKernel {
 public:
  RowKernel(const RowStep& step, const float* input, float* memory, Index member)
      : step_(step), input_(input), memory_(memory), member_(member) {}

  void run() const {
    const ConstView x = input(0);
    const View y = output();
    if (step_.kind == RowStep::Kind::rescale) {
      const float* scale = step_.tensors[0].data;
      const float* offset = step_.tensors[1].data;
      fill([&](Index m, Index c, Index count) TROUPE_INLINE_LAMBDA {
        const simd::Floats scaled = simd::load(&x(m, 0, c), count) * simd::load(scale + c);
        return simd::opaque(scaled) + simd::load(offset + c);
      });
    } else if (step_.kind == RowStep::Kind::softmax) {
      for (Index m = 0; m < y.members; ++m) softmax_row(x.row(m, 0), x.cols, y.row(m, 0));
    } else if (step_.kind == RowStep::Kind::mean) {
      fill([&](Index, Index c, Index count) TROUPE_INLINE_LAMBDA {
        simd::Floats sum{};
        for (Index m = 0; m < x.members; ++m) sum += simd::load(&x(m, 0, c), count);
        return sum * (1 / static_cast<float>(x.members));
      });
    } else if (step_.kind == RowStep::Kind::copy) {
      fill([&](Index, Index c, Index count)
               TROUPE_INLINE_LAMBDA { return simd::load(x.data + c, count); });
    } else if (step_.kind == RowStep::Kind::look_up) {
      const ConstView columns = tensor(0);
      for (Index m = 0; m < y.members; ++m) {
        for (Index c = 0; c < y.cols; ++c) y(m, 0, c) = x(m, 0, static_cast<int>(columns(m, 0, c)));
      }
    } else if (step_.kind == RowStep::Kind::formula) {
      formula(y);
    } else {
      kwinners(x, y);
    }
  }

 private:
  [[gnu::noinline]] void formula(View y) const {
    ConstView all[Program::most_inputs];
    ConstView* end = all;
    for (int i = 0; i < step_.input_count; ++i) *end++ = input(i);
    for (int i = 0; i < step_.tensor_count; ++i) *end++ = tensor(i);
    alignas(64) float memory[RowStep::longest_formula * Interpreter::block];
    const Interpreter interpreter(*step_.program, {all, end}, memory);
    for (Index first = 0; first < y.cols; first += Interpreter::block) {
      const Index cols = std::min(Interpreter::block, y.cols - first);
      for (Index m = 0; m < y.members; ++m) {
        interpreter.run(m, 0, first, y.member(m).middle_cols(first, cols), false);
      }
    }
  }

  [[gnu::noinline]] void kwinners(ConstView x, View y) const {
    alignas(64)
        std::byte scratch[selection::Search::room_for(RowStep::widest_kwinners) * sizeof(float)];
    const simd::FloatMode mode(simd::FloatMode::exact);
    for (Index m = 0; m < y.members; ++m) {
      const selection::Row row{x.row(m, 0), y.row(m, 0), nullptr, x.cols};
      selection::keep_highest({row, 1, x.cols, y.cols, 0}, step_.winners, scratch);
    }
  }

  /// Writes `value(member, column, count)` for each vector of the output.
  template <class Value>
  TROUPE_INLINE void fill(const Value& value) const {
    const View y = output();
    for (Index m = 0; m < y.members; ++m) {
      for (Index c = 0; c < y.cols; c += simd::lanes) {
        simd::store(&y(m, 0, c), value(m, c, std::min(simd::lanes, y.cols - c)));
      }
    }
  }

  template <class T>
  TROUPE_INLINE BasicView<T> view(T* data, const RowStep::Value& value) const {
    return side_by_side(data, member_ < 0 ? value.members : 1, 1, value.width, 0);
  }

  TROUPE_INLINE ConstView input(int i) const {
    return view(step_.inputs[i].in(input_, memory_), step_.inputs[i]);
  }

  TROUPE_INLINE View output() const { return view(memory_ + step_.output.start, step_.output); }

  TROUPE_INLINE ConstView tensor(int i) const {
    return member_ < 0 ? step_.tensors[i] : step_.tensors[i].member(member_);
  }

  const RowStep& step_;
  const float* input_;
  float* memory_;
  Index member_;
};

template <auto multiply>
TROUPE_INLINE void run_product(const RowStep& step, const float* x, float* y, Index member) {
  const Index cols = step.output.width;
  if (member >= 0) {
    const Index first = step.first_column(member);
    return multiply(step.linear, first, first + cols, x, y);
  }
  const Index end = step.output.members * cols;
  // Members that share their input are one wide product.
  if (step.inputs[0].members == 1) return multiply(step.linear, 0, end, x, y);
  for (Index col = 0; col < end; col += cols, x += step.linear.terms) {
    multiply(step.linear, col, col + cols, x, y + col);
  }
}

[[gnu::noinline]] inline void run_step(const RowStep& step, const float* input, float* memory,
                                       Index member) {
  RowKernel{step, input, memory, member}.run();
}

/// Runs the steps from `step` to `end` on one row. Unless `member` is negative, only that one runs.
inline void run_row(const RowStep* step, const RowStep* end, const float* input, float* memory,
                    Index member) {
  for (; step != end; ++step) {
    const float* x = step->inputs[0].in(input, memory);
    float* y = memory + step->output.start;
    if (step->kind == RowStep::Kind::small_product) {
      run_product<multiply_small_row>(*step, x, y, member);
    } else if (step->kind == RowStep::Kind::product) {
      run_product<multiply_row>(*step, x, y, member);
    } else {
      run_step(*step, input, memory, member);
    }
  }
}

/// Sets `finite` to whether no value is NaN or infinite, and copies them unless `copy` is null.
inline void check_finite(const float* values, Index count, float* copy, bool& finite) {
  // The test is on the bits, where -ffast-math cannot remove it.
  simd::Ints top{};
  simd::for_each_vector(count, [&](Index i, Index n) TROUPE_INLINE_LAMBDA {
    const simd::Floats value = simd::load(values + i, n);
    top = simd::higher(top, simd::Ints(value) & 0x7fffffff);
    if (copy != nullptr) simd::store(copy + i, value, n);
  });
  finite = simd::to_bits(simd::above(top, simd::repeat(0x7f7fffff))) == 0;
}

}  // namespace troupe::cpu
