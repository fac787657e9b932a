#pragma once

// k-winners-take-all as an operator of its own. Each row keeps its k highest values, bit for bit,
// and the rest become 0. Ties go to the lower index, -0 equals +0, and NaN ranks highest.

#include <string_view>

#include "troupe/core/error.hpp"
#include "troupe/core/matrix.hpp"
#include "troupe/core/ranking.hpp"
#include "troupe/cpu/kernels.hpp"
#include "troupe/cpu/kwta/operand.hpp"
#include "troupe/cpu/team.hpp"

namespace troupe {

struct KwtaOptions {
  /// The most threads to use, or 0 for all. Small inputs use one, and results never differ.
  int threads = 0;
};

namespace detail {

/// Each calling thread has a team, whose scratch memory serves its later calls too.
inline cpu::Team& kwta_team(std::string_view operation, KwtaOptions options) {
  thread_local cpu::Team team(1);
  const int threads = options.threads == 0 ? cpu::default_threads() : options.threads;
  expect(threads >= 1 && threads <= 1024, operation, "threads", threads, "1 to 1024, or 0 for all");
  if (team.threads() != threads) team = cpu::Team(threads);
  return team;
}

inline void run_kwta(ConstView x, View out, MaskView mask, Index k, KwtaOptions options) {
  expect_winners("kwta", k, x.cols);
  cpu::Team& team = kwta_team("kwta", options);
  if (x.rows > 0) cpu::kernels->kwta(team, x, out, mask, k);
}

}  // namespace detail

/// Writes into a matrix of the same shape, which may be `x` itself.
inline void kwta(Operand<const float> x, Operand<float> out, Index k, KwtaOptions options = {}) {
  detail::expect_pair("kwta", "x", x.view, "out", out.view);
  detail::run_kwta(x.view, out.view, {}, k, options);
}

/// Works in place.
inline void kwta(Operand<float> x, Index k, KwtaOptions options = {}) {
  detail::expect_layout("kwta", "x", x.view);
  detail::run_kwta(x.view, x.view, {}, k, options);
}

/// Also writes a mask of the same shape: 1 for each winner and 0 for each loser.
inline void kwta(Operand<const float> x, Operand<float> out, Operand<unsigned char> mask, Index k,
                 KwtaOptions options = {}) {
  detail::expect_pair("kwta", "x", x.view, "out", out.view);
  detail::expect_pair("kwta", "x", x.view, "mask", mask.view);
  detail::expect_pair("kwta", "out", out.view, "mask", mask.view);
  detail::run_kwta(x.view, out.view, mask.view, k, options);
}

/// The gradient flows to winners only: `dx` is `dy` where the mask is set, and 0 elsewhere. `dx`
/// may be `dy` itself.
inline void kwta_backward(Operand<const unsigned char> mask, Operand<const float> dy,
                          Operand<float> dx, KwtaOptions options = {}) {
  detail::expect_pair("kwta_backward", "dy", dy.view, "dx", dx.view);
  detail::expect_pair("kwta_backward", "dx", dx.view, "mask", mask.view);
  cpu::Team& team = detail::kwta_team("kwta_backward", options);
  if (dy.view.size() > 0) cpu::kernels->kwta_gradient(team, mask.view, dy.view, dx.view);
}

}  // namespace troupe
