#pragma once

// kWTA on a CPU: the choice of algorithm, and the split among threads.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "troupe/core/view.hpp"
#include "troupe/cpu/kwta/bands.hpp"
#include "troupe/cpu/kwta/network.hpp"
#include "troupe/cpu/kwta/pieces.hpp"
#include "troupe/cpu/kwta/ranks.hpp"
#include "troupe/cpu/team.hpp"

namespace troupe::cpu {
namespace selection {

/// A network's work for each value grows with the length of its runs, and a search's falls with the
/// width. This is where they meet.
inline bool suits_network(Index width, Index k) {
  return width >= 4 && width <= (std::min(k, width - k) <= 32 ? 512 : 256);
}

/// From this width threads share each row, if there are too few rows to go round.
inline constexpr Index shared_width = 131'072;

/// Part of a shared row's search stays on one thread, so a third row is better run beside the
/// others.
inline bool suits_pieces(Index width, Index rows, int threads) {
  return width >= shared_width && rows <= std::min(2, threads / 2);
}

/// Gives rows to the algorithm that is fastest for their width and number.
inline void keep_highest(const Rows& rows, Index k, std::byte* scratch) {
  const Index width = rows.first.width;
  const bool tiny = width <= std::min<Index>(lanes, 8) && rows.gapless();
  if (k == width) {
    for (Index r = 0; r < rows.count; ++r) keep_from(rows[r], -infinity_key, rows[r].x);
  } else if (rows.count >= lanes && suits_network(width, k) && !tiny) {
    by_network(rows, k, scratch);
  } else if (width <= lanes) {
    by_ranks(rows, k);
  } else {
    by_bands(rows, k, scratch);
  }
}

/// Keeps the values whose mask is set. `to` may be `from`.
inline void keep_masked(const unsigned char* mask, const float* from, float* to, Index count) {
  if (count < lanes) {
    for (Index c = 0; c < count; ++c) {
      const std::int32_t keep = mask[c] != 0 ? -1 : 0;
      to[c] = std::bit_cast<float>(std::bit_cast<std::int32_t>(from[c]) & keep);
    }
    return;
  }
  const auto kept = [&](Index c) TROUPE_INLINE_LAMBDA {
    return simd::keep(simd::load(from + c), simd::load_flags(mask + c));
  };
  const Floats tail = kept(count - lanes);
  for (Index c = 0; c < count - lanes; c += lanes) simd::store(to + c, kept(c));
  simd::store(to + count - lanes, tail);
}

}  // namespace selection

/// Keeps the `k` highest values in each row of each member, bit for bit, and makes the rest +0.
/// `y` may be `x`, and `mask` may be empty. k is from 1 to the width.
inline void kwta(Team& team, ConstView x, View y, MaskView mask, Index k) {
  using namespace selection;
  if (!mask) mask = {};
  const auto row = [&](Index m, Index r) {
    return Row{x.row(m, r), y.row(m, r), mask.row(m, r), x.cols};
  };
  // Values are compared as floats, so denormals must not pass for zero.
  const simd::FloatMode mode(simd::FloatMode::exact);

  if (const Index rows = x.members * x.rows; suits_pieces(x.cols, rows, team.threads())) {
    for (Index i = 0; i < rows; ++i) by_pieces(team, row(i / x.rows, i % x.rows), k);
    return;
  }

  // Threads take whole batches of the network.
  const bool network = x.rows >= lanes && suits_network(x.cols, k);
  const Index batch = network ? lanes : 1;
  const Index batches = network ? x.rows / lanes : x.rows;
  const Index scratch = network ? network_scratch(x.cols) : bands_scratch(x.cols);
  team.split({x.members * batches, x.size() / lanes * 32, scratch}, [&](Share share) {
    for (Index m = share.begin / batches; m * batches < share.end; ++m) {
      const Index first = std::max<Index>(share.begin - m * batches, 0) * batch;
      const Index end = share.end >= (m + 1) * batches ? x.rows : (share.end - m * batches) * batch;
      keep_highest({row(m, first), end - first, x.stride, y.stride, mask.stride}, k, share.scratch);
    }
  });
}

/// Passes `dy` where the mask is set, and +0 elsewhere. `dx` may be `dy`.
inline void kwta_gradient(Team& team, ConstMaskView mask, ConstView dy, View dx) {
  if (dy.members == 1 && mask.stride == dy.cols && dy.stride == dy.cols && dx.stride == dy.cols) {
    return team.split({dy.size(), dy.size() / simd::lanes * 4}, [&](Share share) {
      selection::keep_masked(mask.data + share.begin, dy.data + share.begin, dx.data + share.begin,
                             share.end - share.begin);
    });
  }
  team.for_each_row(dy, 4, [&](Index m, Index r) {
    selection::keep_masked(mask.row(m, r), dy.row(m, r), dx.row(m, r), dy.cols);
  });
}

}  // namespace troupe::cpu
