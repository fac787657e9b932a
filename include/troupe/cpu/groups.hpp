#pragma once

// Kernels over groups of nodes. In a row of W groups, node j of group i is at column j * W + i.

#include "troupe/core/random.hpp"
#include "troupe/core/tensor.hpp"
#include "troupe/cpu/elementwise.hpp"

namespace troupe::cpu {

/// The draws of a vector of consecutive positions.
TROUPE_INLINE Draws<simd::Floats> draws_from(Stream masks, Index first, const float* quantiles) {
  return {masks, simd::Bits(simd::iota()) + static_cast<std::uint32_t>(first), quantiles};
}

/// Calls `body(member, row, first, count, draws)` for each vector of groups.
template <class Body>
void for_each_draw(Team& team, ConstView groups, Index nodes, Stream stream, std::int64_t step,
                   const Body& body) {
  const float* quantiles = normal_quantiles().data();
  team.for_each_row(groups, 12 + 8 * nodes, [&](Index m, Index r) {
    const Stream masks = mask_stream(stream, step, m);
    const Body local = body;  // A copy, which the stores cannot alias.
    const Index width = groups.cols;
    simd::for_each_vector(width, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      local(m, r, c, count, draws_from(masks, r * width + c, quantiles));
    });
  });
}

template <class Masks>
void sample(Team& team, Masks sampler, Stream stream, std::int64_t step, ConstView nodes, View y) {
  for_each_draw(team, y, sampler.nodes(), stream, step,
                [=](Index m, Index r, Index c, Index count, const auto& draws)
                    TROUPE_INLINE_LAMBDA {
                      simd::Floats sum{};
                      for (int j = 0; j < sampler.nodes(); ++j) {
                        const simd::Floats node = simd::load(&nodes(m, r, j * y.cols + c), count);
                        sum = simd::multiply_add(sampler.mask(draws, j), node, sum);
                      }
                      simd::store(&y(m, r, c), sum, count);
                    });
}

template <class Masks>
void sample_gradient(Team& team, Masks sampler, Stream stream, std::int64_t step, ConstView dy,
                     View nodes) {
  for_each_draw(
      team, dy, sampler.nodes(), stream, step,
      [=](Index m, Index r, Index c, Index count, const auto& draws) TROUPE_INLINE_LAMBDA {
        const simd::Floats gradient = simd::load(&dy(m, r, c), count);
        for (int j = 0; j < sampler.nodes(); ++j) {
          simd::store(&nodes(m, r, j * dy.cols + c), sampler.mask(draws, j) * gradient, count);
        }
      });
}

/// Calls `body(member, row, first, count, sum)` for each vector of groups.
template <class Body>
void for_each_group_sum(Team& team, ConstView nodes, Index width, const Body& body) {
  team.for_each_row(nodes, 3, [&](Index m, Index r) {
    const float* row = nodes.row(m, r);
    const Index end = nodes.cols;
    simd::for_each_vector(width, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      simd::Floats sum{};
      for (Index node = c; node < end; node += width) sum += simd::load(row + node, count);
      body(m, r, c, count, sum);
    });
  });
}

/// A group's nodes lie in different panels, so work on a whole copy. This is rare: once an epoch.
template <class Body>
void through_copy(ConstPanels nodes, const Body& body) {
  const ConstView sizes = nodes.whole;
  const Tensor temporary(sizes.members, sizes.rows, sizes.cols, [&](View whole) {
    copy(nodes, whole);
    body(whole);
  });
}

inline void sum_groups(Team& team, ConstPanels nodes, float scale, View out) {
  if (nodes.panel_cols > 0) {
    return through_copy(nodes, [&](View whole) { sum_groups(team, whole, scale, out); });
  }
  for_each_group_sum(team, nodes.whole, out.cols,
                     [=](Index m, Index r, Index c, Index count, simd::Floats sum)
                         TROUPE_INLINE_LAMBDA { simd::store(&out(m, r, c), sum * scale, count); });
}

inline void average_groups(Team& team, Panels nodes, Index group) {
  const Index width = nodes.whole.cols / group;
  const float scale = 1 / static_cast<float>(group);
  const auto average = [&](View whole) {
    for_each_group_sum(team, whole, width,
                       [=](Index m, Index r, Index c, Index count, simd::Floats sum)
                           TROUPE_INLINE_LAMBDA {
                             for (Index node = c; node < whole.cols; node += width) {
                               simd::store(&whole(m, r, node), sum * scale, count);
                             }
                           });
  };
  if (nodes.panel_cols == 0) return average(nodes.whole);
  through_copy(nodes, [&](View whole) { average(whole), copy(whole, nodes); });
}

}  // namespace troupe::cpu
