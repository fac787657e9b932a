#pragma once

// A formula in a model file: a list of steps, such as ["input", 0], ["constant", 2], ["add", 0, 1].

#include <algorithm>
#include <vector>

#include "troupe/core/formula/program.hpp"
#include "troupe/io/json.hpp"

namespace troupe::model_file {

inline Json store(const Program& program) {
  Json steps = Json::array();
  for (const Program::Step& step : program) {
    Json& one = steps.emplace_back(Json::array({name_of(step.op)}));
    if (step.op == Op::constant) one.push_back(step.constant);
    if (step.op == Op::input) one.push_back(step.operands[0]);
    for (int i = 0; i < operands_of(step.op); ++i) one.push_back(step.operands[i]);
  }
  return steps;
}

inline Program restore_formula(const JsonField& formula) {
  const std::vector<JsonField> steps = formula.list();
  formula.require(steps.size() <= Program::most_steps, "at most 128 steps");
  Program program;
  for (const JsonField& field : steps) {
    const std::vector<JsonField> parts = field.list();
    field.require(!parts.empty(), "a function and its operands");
    const auto* name = std::ranges::find(op_names, parts[0].text());
    parts[0].require(name != op_names.end(), "a function that formulas have");
    Program::Step step{static_cast<Op>(name - op_names.begin())};
    const int count = std::max(operands_of(step.op), 1);
    field.require(std::ssize(parts) == 1 + count, message("a function and ", count, " numbers"));
    const Index most = (step.op == Op::input ? Program::most_inputs : program.size) - 1;
    if (step.op == Op::constant) {
      step.constant = parts[1].as<float>();
    } else {
      for (int i = 0; i < count; ++i) {
        step.operands[i] = static_cast<std::uint8_t>(parts[1 + i].integer(0, most));
      }
    }
    program.add(step);
  }
  return program;
}

}  // namespace troupe::model_file
