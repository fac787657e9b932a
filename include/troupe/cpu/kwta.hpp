#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "troupe/core/ranking.hpp"
#include "troupe/core/view.hpp"
#include "troupe/cpu/team.hpp"

namespace troupe::cpu {

/// Keeps the `k` highest values in each row of each member and zeroes the rest. `y` may be `x`, and
/// `mask` may be empty.
inline void kwta(Team& team, ConstView x, View y, MaskView mask, Index k) {
  const auto key = [](float value) { return rank_key(std::bit_cast<std::int32_t>(value)); };
  team.split({x.members * x.rows, x.size() * 20, x.cols * 4}, [&](Share share) {
    auto* keys = reinterpret_cast<std::int32_t*>(share.scratch);
    for (Index i = share.begin; i < share.end; ++i) {
      const Index m = i / x.rows;
      const Index r = i % x.rows;
      std::transform(x.row(m, r), x.row(m, r) + x.cols, keys, key);
      std::nth_element(keys, keys + x.cols - k, keys + x.cols);
      const std::int32_t cut = keys[x.cols - k];
      Index ties = std::count(keys + x.cols - k, keys + x.cols, cut);
      for (Index c = 0; c < x.cols; ++c) {
        const float value = x(m, r, c);
        const bool wins = key(value) > cut || (key(value) == cut && ties-- > 0);
        y(m, r, c) = wins ? value : 0;
        if (mask) mask(m, r, c) = wins ? 1 : 0;
      }
    }
  });
}

/// Passes `dy` where the mask is set and zero elsewhere. `dx` may be `dy`.
inline void kwta_gradient(Team& team, ConstMaskView mask, ConstView dy, View dx) {
  team.for_each_row(dy, 4, [&](Index m, Index r) {
    simd::for_each_vector(dy.cols, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      const simd::Floats won = simd::load(mask.row(m, r) + c, count);
      simd::store(dx.row(m, r) + c, won != 0 ? simd::load(dy.row(m, r) + c, count) : 0, count);
    });
  });
}

}  // namespace troupe::cpu
