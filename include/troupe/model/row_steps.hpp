#pragma once

// Which operations have a kernel for a single row.

#include "troupe/cpu/row_step.hpp"
#include "troupe/layers/kwinners.hpp"
#include "troupe/operations/affine.hpp"
#include "troupe/operations/outputs.hpp"
#include "troupe/operations/rows.hpp"

namespace troupe {

/// A step without its values and tensors, for an operation whose result has this `width`. Its kind
/// is `none` if a row needs the operation's own `apply`.
inline cpu::RowStep row_step(const Operation& operation, Index width) {
  using cpu::RowStep;
  using Kind = RowStep::Kind;
  if (const auto* affine = operation.as<Affine>()) {
    const ConstView weights = operation.tensors()[0].view();
    // By one member's size alone, so that ranks that share the members get the same bits.
    const bool is_small = width <= 32 && weights.rows * round_up(width, 16) <= 2048;
    return {is_small ? Kind::small_product : Kind::product,
            {weights.data, operation.tensors()[1].view().data, weights.rows, weights.stride,
             affine->relu}};
  }
  if (operation.as<Rescale>()) return {Kind::rescale};
  if (operation.as<Softmax>()) return {Kind::softmax};
  if (operation.as<Mean>()) return {Kind::mean};
  if (operation.as<Join>()) return {Kind::copy};
  if (operation.as<LookUp>()) return {Kind::look_up};
  if (const auto* formula = operation.as<Elementwise>();
      formula && formula->program.size <= RowStep::longest_formula) {
    return {.kind = Kind::formula, .program = &formula->program};
  }
  if (const auto* kwta = operation.as<KWinners>(); kwta && width <= RowStep::widest_kwinners) {
    return {.kind = Kind::kwinners, .winners = winners(kwta->keep, width)};
  }
  return {};
}

}  // namespace troupe
