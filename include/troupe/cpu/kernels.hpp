#pragma once

// The kernels that depend on no policy. `kernels->name(...)` calls one: directly in a header-only
// program, and with `troupe::compiled` through the table of the instruction set in use.

#include <span>
#include <vector>

#include "troupe/core/formula/program.hpp"
#include "troupe/core/objective.hpp"
#include "troupe/cpu/batch.hpp"
#include "troupe/cpu/convolution/memory.hpp"
#include "troupe/cpu/convolution/mixing.hpp"
#include "troupe/cpu/row_step.hpp"
#include "troupe/cpu/update.hpp"

#ifndef TROUPE_COMPILED
#include "troupe/cpu/convolution/gradient.hpp"
#include "troupe/cpu/fused_update.hpp"
#include "troupe/cpu/images.hpp"
#include "troupe/cpu/interpreter.hpp"
#include "troupe/cpu/kwta.hpp"
#include "troupe/cpu/losses.hpp"
#include "troupe/cpu/prediction.hpp"
#include "troupe/cpu/rows.hpp"
#endif

namespace troupe::cpu {

// Each one's name and type. `Cpu` says what most of them do.
// clang-format off
#define TROUPE_KERNELS(KERNEL) \
  KERNEL(gather_copies, void(Team&, SampleView, std::span<const int>, float, Copies)) \
  KERNEL(clip, void(ParameterRun, float)) \
  KERNEL(affine, void(Team&, Precision, Batch&, ConstView, ConstPanels, ConstView, bool, View)) \
  KERNEL(bias_gradient, void(Team&, ConstView, View, View)) \
  KERNEL(input_gradient, void(Team&, Precision, ConstView, ConstPanels, View)) \
  KERNEL(weight_gradient, void(Team&, Precision, Copies, ConstView, Panels)) \
  KERNEL(update_weights, void(Team&, Precision, Copies, ConstView, Panels, const StepRule&)) \
  KERNEL(interpret, void(Team&, const Program&, std::span<const ConstView>, View)) \
  KERNEL(look_up, void(Team&, ConstView, ConstView, View)) \
  KERNEL(standardise_rows, void(Team&, ConstView, float, View)) \
  KERNEL(standardise_rows_gradient, void(Team&, ConstView, float, ConstView, View)) \
  KERNEL(kwta, void(Team&, ConstView, View, MaskView, Index)) \
  KERNEL(kwta_gradient, void(Team&, ConstMaskView, ConstView, View)) \
  KERNEL(sum_groups, void(Team&, ConstPanels, float, View)) \
  KERNEL(average_groups, void(Team&, Panels, Index)) \
  KERNEL(convolve, void(Team&, Precision, ConvolutionMemory&, const Convolution&, const Mixing&, ConstView, \
                        View)) \
  KERNEL(convolve_gradient, void(Team&, Precision, ConvolutionMemory&, const Convolution&, const Mixing&, \
                                 ConstView, ConstView, View, View, View)) \
  KERNEL(pack_filters, std::vector<Tensor>(const Window&, ConstView)) \
  KERNEL(max_pool, void(Team&, Window, ConstView, View, View)) \
  KERNEL(max_pool_gradient, void(Team&, Window, ConstView, ConstView, View)) \
  KERNEL(jitter, void(Team&, ImageShape, Index, bool, Stream, ConstView, View)) \
  KERNEL(softmax, void(Team&, ConstView, View)) \
  KERNEL(label_loss, void(Team&, ConstView, const Targets&, View, View)) \
  KERNEL(weigh_experts, void(Team&, const Gating&, View, View, View)) \
  KERNEL(run_row, void(const RowStep*, const RowStep*, const float*, float*, Index)) \
  KERNEL(multiply_small, void(const Linear&, Index, ConstView, View)) \
  KERNEL(check_finite, void(const float*, Index, float*, bool&))
// clang-format on

#define TROUPE_DECLARE(name, type) std::add_pointer_t<type> name;  // NOLINT(*-macro-parentheses)
#define TROUPE_LIST(name, type) name,

struct Kernels {
  /// As in `simd`.
  const char* instructions;
  const char* arithmetic;
  TROUPE_KERNELS(TROUPE_DECLARE)
};

#ifdef TROUPE_COMPILED
static constexpr ChosenKernels kernels;
#else
inline constexpr Kernels own_kernels{simd::instructions, simd::arithmetic,
                                     TROUPE_KERNELS(TROUPE_LIST)};
static constexpr const Kernels* kernels = &own_kernels;
#endif

#undef TROUPE_LIST
#undef TROUPE_DECLARE
#undef TROUPE_KERNELS

/// Copies some rows as scaled floats, on the calling thread alone.
inline void gather(SampleView from, std::span<const int> rows, float scale, View to) {
  Team alone(1);
  kernels->gather_copies(alone, from, rows, scale, {to});
}

}  // namespace troupe::cpu
