#pragma once

// Runs a formula that is data. Each step takes a block of vectors, which makes up for choosing it.

#include <algorithm>
#include <span>

#include "troupe/core/formula/program.hpp"
#include "troupe/cpu/team.hpp"

namespace troupe::cpu {

class Interpreter {
 public:
  static constexpr Index block = 32 * simd::lanes;

  /// `memory` holds a block for each step.
  Interpreter(const Program& program, std::span<const ConstView> inputs, float* memory)
      : program_(program), inputs_(inputs), memory_(memory) {}

  /// Writes the columns from `first` of some rows of member `m`, as many as a block holds. `again`
  /// says that the last call had the same member and columns, and no fewer rows.
  void run(Index m, Index top, Index first, View out, bool again) const {
    const Index stride = round_up(out.cols, simd::lanes);
    for (int i = 0; i < program_.size; ++i) {
      const Program::Step& step = program_.steps[i];
      const View to = View::matrix(values(i), out.rows, out.cols, stride);
      if (step.op == Op::constant) {
        if (!again) copy(ConstView::matrix(&step.constant, out.rows, 1, 0), to);
      } else if (step.op == Op::input) {
        const ConstView input = inputs_[step.operands[0]].member(m).middle_rows(top, out.rows);
        if (again && input.stride == 0) continue;
        copy(input.cols == 1 ? input : input.middle_cols(first, out.cols), to);
      } else {
        with_constant(step.op,
                      [&](auto op) { calculate_all<op>(step, out.rows * stride, to.data); });
      }
    }
    for (Index r = 0; r < out.rows; ++r) {
      const float* result = values(program_.size - 1) + r * stride;
      simd::for_each_vector(out.cols, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
        simd::store(&out(0, r, c), simd::load(result + c), count);
      });
    }
  }

 private:
  float* values(int step) const { return memory_ + step * block; }

  /// In whole vectors. A single column fills its row.
  static void copy(ConstView from, View to) {
    for (Index r = 0; r < to.rows; ++r) {
      const float* row = from.row(0, r);
      simd::for_each_vector(to.cols, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
        simd::store(&to(0, r, c), from.cols == 1 ? simd::all(*row) : simd::load(row + c, count));
      });
    }
  }

  template <Op op>
  void calculate_all(const Program::Step& step, Index count, float* to) const {
    const float* a = values(step.operands[0]);
    const float* b = values(step.operands[1]);
    const float* c = values(step.operands[2]);
    for (Index i = 0; i < count; i += simd::lanes) {
      simd::store(to + i, calculate<op>(simd::load(a + i), simd::load(b + i), simd::load(c + i)));
    }
  }

  const Program& program_;
  std::span<const ConstView> inputs_;
  float* memory_;
};

inline void interpret(Team& team, const Program& program, std::span<const ConstView> inputs,
                      View out) {
  constexpr Index block = Interpreter::block;
  const Index rows = out.members * out.rows;
  const Index cost = rows * divide_up(out.cols, simd::lanes) * 3 * program.size;
  team.split({rows, cost, program.size * block * Index{sizeof(float)}}, [&](Share share) {
    const Interpreter interpreter(program, inputs, reinterpret_cast<float*>(share.scratch));
    for (Index first = 0; first < out.cols; first += block) {
      const Index cols = std::min(block, out.cols - first);
      const Index together = block / round_up(cols, simd::lanes);
      for (Index m = share.begin / out.rows; m * out.rows < share.end; ++m) {
        const Index begin = std::max<Index>(share.begin - m * out.rows, 0);
        const Index end = std::min(share.end - m * out.rows, out.rows);
        for (Index top = begin; top < end; top += together) {
          const View some = out.member(m).middle_rows(top, std::min(together, end - top));
          interpreter.run(m, top, first, some.middle_cols(first, cols), top > begin);
        }
      }
    }
  });
}

}  // namespace troupe::cpu
