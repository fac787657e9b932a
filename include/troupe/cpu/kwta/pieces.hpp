#pragma once

// kWTA for a row so long that threads share it. They split the two passes over the whole row, and
// one of them searches the thin band that the first pass leaves.

#include <algorithm>
#include <cstring>

#include "troupe/cpu/kwta/bands.hpp"
#include "troupe/cpu/kwta/search.hpp"
#include "troupe/cpu/team.hpp"

namespace troupe::cpu::selection {

/// A band around the cut of a large sample, so wide that it almost never misses the row's.
inline Band thin_band(const Row& row, Index k) {
  constexpr Index size = 1024;
  float sample[size];
  float room[Search::room_for(size)];
  draw_sample<size>(row.x, row.width, sample);
  const float depth = static_cast<float>(k) / static_cast<float>(row.width);
  return band_around(depth, 3, size, all_numbers,
                     [&](Index place) { return Search(sample, size, place, room).finish().key; });
}

[[gnu::noinline]] inline void by_pieces(Team& team, const Row& row, Index k) {
  constexpr Index most_pieces = 64;
  const Index length = round_up(divide_up(row.width, most_pieces), lanes);
  const Work work{divide_up(row.width, length), row.width / lanes * 8};
  const auto piece = [&](Index p) {
    return row.columns(p * length, std::min(length, row.width - p * length));
  };

  // Jobs that ask for no scratch leave the team's alone, so this outlasts them.
  float* room = nullptr;
  team.split({1, 0, bands_scratch(row.width)},
             [&](Share share) { room = reinterpret_cast<float*>(share.scratch); });

  const Band band = thin_band(row, k);
  Census parts[most_pieces];
  team.split(work, [&](Share share) {
    for (Index p = share.begin; p < share.end; ++p) {
      parts[p] = pack_band(piece(p).x, piece(p).width, band, room + p * length, piece(p).x);
    }
  });
  Census whole{0, 0};
  for (Index p = 0; p < work.items; ++p) {
    // The search does not look at values that are all equal.
    if (band.low < band.high) {
      std::memmove(room + whole.inside, room + p * length, parts[p].inside * sizeof(float));
    }
    whole = {whole.above + parts[p].above, whole.inside + parts[p].inside};
  }

  Search search(row.x, row.width, k, room);
  search.narrow(band, whole);
  const Cut cut = search.finish();
  const Index end = end_of_ties(row, cut);
  team.split(work, [&](Share share) {
    for (Index p = share.begin; p < share.end; ++p) {
      keep_winners(piece(p), cut.key, std::max<Index>(end - p * length, 0), piece(p).x);
    }
  });
}

}  // namespace troupe::cpu::selection
