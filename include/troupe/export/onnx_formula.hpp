#pragma once

// A formula as ONNX nodes.

#include <array>
#include <string>

#include "troupe/core/formula/program.hpp"
#include "troupe/export/onnx_graph.hpp"

namespace troupe::exporting {

/// Returns the result. The inputs broadcast against each other.
inline std::string add_formula(OnnxGraph& graph, const Program& program, const Texts& inputs) {
  constexpr std::array<const char*, op_names.size()> types{
      "",    "",    "Abs", "Floor", "Sqrt", "Exp", "Log", "Tanh", "Sigmoid",     "Erf",   "Sin",
      "Cos", "Add", "Sub", "Mul",   "Div",  "Min", "Max", "Less", "LessOrEqual", "Equal", "Where"};
  const auto cast = [&](const std::string& x, OnnxType type) {
    return graph("Cast", {x}, {{"to", static_cast<int>(type)}});
  };
  const auto node = [&](const Program::Step& step, const Texts& earlier) {
    if (step.op == Op::input) return inputs[step.operands[0]];
    if (step.op == Op::constant) return graph.scalar(step.constant);
    Texts operands;
    for (int i = 0; i < operands_of(step.op); ++i) operands.push_back(earlier[step.operands[i]]);
    if (step.op == Op::select) operands[0] = cast(operands[0], OnnxType::boolean);
    const std::string result = graph(types.at(static_cast<std::size_t>(step.op)), operands);
    const bool compares = step.op == Op::less || step.op == Op::less_equal || step.op == Op::equal;
    return compares ? cast(result, OnnxType::float32) : result;
  };
  Texts values;
  for (const Program::Step& step : program) values.push_back(node(step, values));
  return values.back();
}

}  // namespace troupe::exporting
