#pragma once

// A formula as a C++ function.

#include <string>
#include <vector>

#include "troupe/core/formula/program.hpp"
#include "troupe/export/header_text.hpp"

namespace troupe::exporting {

/// Without the maths library, which a table's model would need only for this. From 2^23 on every
/// float is whole.
inline std::string floor_of(const std::string& x) {
  const std::string cut = "static_cast<float>(static_cast<std::int32_t>(" + x + "))";
  return message(x, " > -8388608.0f && ", x, " < 8388608.0f ? ", cut, " - (", cut, " > ", x,
                 " ? 1.0f : 0.0f) : ", x);
}

/// The value of a step that has operands, which are called v0, v1 and so on.
inline std::string expression_of(const Program::Step& step) {
  const auto operand = [&](int i) { return message('v', +step.operands[i]); };
  const std::string a = operand(0);
  const std::string b = operand(1);
  const auto test = [&](const char* sign) { return message(a, sign, b, " ? 1.0f : 0.0f"); };
  // clang-format off
  switch (step.op) {
    case Op::floor: return floor_of(a);
    case Op::sigmoid: return "1 / (1 + std::exp(-" + a + "))";
    case Op::add: return a + " + " + b;
    case Op::subtract: return a + " - " + b;
    case Op::multiply: return a + " * " + b;
    case Op::divide: return a + " / " + b;
    case Op::min: return message(b, " < ", a, " ? ", b, " : ", a);
    case Op::max: return message(a, " < ", b, " ? ", b, " : ", a);
    case Op::less: return test(" < ");
    case Op::less_equal: return test(" <= ");
    case Op::equal: return test(" == ");
    case Op::select: return message(a, " != 0 ? ", b, " : ", operand(2));
    default: return message("std::", name_of(step.op), '(', a, ')');
  }
  // clang-format on
}

/// What follows the name of a function of `(x0, x1, ..., count, y)`. An input of width 1 serves
/// all.
inline std::string definition_of(const Program& program, const std::vector<Index>& widths) {
  std::string text = "(";
  for (Index i = 0; i < std::ssize(widths); ++i) {
    text += program.reads(i) ? message("const float* x", i, ", ") : "const float*, ";
  }
  text += "int count, float* y) {\n  for (int i = 0; i < count; ++i) {\n";
  for (int number = 0; const Program::Step& step : program) {
    const int input = step.operands[0];
    text += message("    const float v", number++, " = ",
                    step.op == Op::constant ? literal(step.constant)
                    : step.op == Op::input ? message('x', input, widths[input] == 1 ? "[0]" : "[i]")
                                           : expression_of(step),
                    ";\n");
  }
  return message(text, "    y[i] = v", program.size - 1, ";\n  }\n}\n");
}

}  // namespace troupe::exporting
