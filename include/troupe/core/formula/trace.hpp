#pragma once

// From a formula to its `Program`, by running it on symbols.

#include <algorithm>
#include <utility>

#include "troupe/core/formula/term.hpp"

namespace troupe {

/// A step of a program that is being written or, without a program, a constant.
struct Symbol {
  Program* program = nullptr;
  std::uint8_t step = 0;
  float constant = 0;

  bool is(float value) const { return program == nullptr && constant == value; }

  /// The symbol of a step, which is written only once.
  static Symbol of(Program& program, Program::Step step) {
    const auto known = std::find(program.begin(), program.end(), step) - program.begin();
    return {&program, known < program.size ? static_cast<std::uint8_t>(known) : program.add(step)};
  }

  std::uint8_t in(Program& written) const {
    return program != nullptr ? step : of(written, {.constant = constant}).step;
  }
};

template <>
struct Algebra<Symbol> {
  static Symbol constant(float value) { return {.constant = value}; }

  template <Op op>
  static Symbol apply(Symbol a, Symbol b, Symbol c) {
    Program* program = a.program != nullptr   ? a.program
                       : b.program != nullptr ? b.program
                                              : c.program;
    if (program == nullptr) return constant(calculate<op>(a.constant, b.constant, c.constant));
    return write(*program, op, a, b, c);
  }

 private:
  /// It leaves out the zeros and ones that derivatives are full of.
  static Symbol write(Program& program, Op op, Symbol a, Symbol b, Symbol c) {
    if (op == Op::multiply && (a.is(0) || b.is(1))) return a;
    if (op == Op::multiply && (b.is(0) || a.is(1))) return b;
    if ((op == Op::add || op == Op::subtract) && b.is(0)) return a;
    if (op == Op::add && a.is(0)) return b;
    const Symbol operands[] = {a, b, c};
    Program::Step step{op};
    for (int i = 0; i < operands_of(op); ++i) step.operands[i] = operands[i].in(program);
    return Symbol::of(program, step);
  }
};

/// The steps that one of them depends on, and last that one.
inline Program needed_for(const Program& all, int result) {
  bool needed[Program::most_steps] = {};
  needed[result] = true;
  for (int i = result; i >= 0; --i) {
    const Program::Step& step = all.steps[i];
    for (int j = 0; needed[i] && j < operands_of(step.op); ++j) needed[step.operands[j]] = true;
  }
  Program kept;
  std::uint8_t moved[Program::most_steps] = {};
  for (int i = 0; i <= result; ++i) {
    if (!needed[i]) continue;
    Program::Step step = all.steps[i];
    for (int j = 0; j < operands_of(step.op); ++j) step.operands[j] = moved[step.operands[j]];
    moved[i] = kept.add(step);
  }
  return kept;
}

/// The program of a formula that takes so many terms.
template <int inputs, class Formula>
Program trace(const Formula& formula) {
  static_assert(inputs <= Program::most_inputs, "troupe: a formula takes at most eight inputs.");
  Program all;
  Term<Symbol> terms[inputs];
  for (std::uint8_t i = 0; Term<Symbol> & term : terms)
    term.value = Symbol::of(all, {Op::input, {i++}});
  const auto call = [&]<int... I>(std::integer_sequence<int, I...>) {
    return Term<Symbol>(formula(terms[I]...)).value;
  };
  return needed_for(all, call(std::make_integer_sequence<int, inputs>{}).in(all));
}

}  // namespace troupe
