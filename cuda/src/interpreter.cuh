#pragma once

#include "troupe/core/formula/program.hpp"
#include "troupe/cuda/launch.cuh"

namespace troupe::cuda {

/// One thread's run of a formula that is data. All threads take the same steps, so none diverges.
template <class Input>
__device__ float interpret(const Program& program, const Input& input) {
  float values[Program::most_steps];
  float last = values[0] = 0;
#pragma unroll 1
  for (int i = 0; i < program.size; ++i) {
    const Program::Step step = program.steps[i];
    if (step.op == Op::input) {
      last = input(step.operands[0]);
    } else if (step.op == Op::constant) {
      last = step.constant;
    } else {
      const float a = values[step.operands[0]];
      const float b = values[step.operands[1]];
      const float c = values[step.operands[2]];
      with_constant(step.op, [&](auto op) { last = calculate<decltype(op)::value>(a, b, c); });
    }
    values[i] = last;
  }
  return last;
}

}  // namespace troupe::cuda
