#pragma once

// Finds the k-th highest of many values: guess a band that holds it, pack the values inside that
// band, and repeat on those until few are left. A bad guess costs time, never exactness.

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

#include "troupe/cpu/kwta/pairs.hpp"
#include "troupe/cpu/kwta/rows.hpp"
#include "troupe/cpu/kwta/sample.hpp"

namespace troupe::cpu::selection {

/// How many values lie above a band, and how many inside it.
struct Census {
  Index above;
  Index inside;
};

/// Packs the values inside a band. `to` needs room for all `count`, in whole vectors.
/// Meanwhile it prefetches as many `upcoming` values.
[[gnu::noinline]] inline Census pack_band(const float* from, Index count, Band band, float* to,
                                          const float* upcoming) {
  const Floats floor = bar_of(band.low - 1);
  const Floats ceiling = bar_of(band.high);
  Ints reached{};
  float* end = to;
  const auto pack = [&](Floats values, simd::Flags reaching) TROUPE_INLINE_LAMBDA {
    reached = simd::tally(reached, reaching);
    end = simd::pack(end, values, simd::at_most(values, ceiling, reaching));
  };
  Index first = 0;
  for (; first + lanes <= count; first += lanes) {
    simd::prefetch(upcoming + first);
    const Floats values = simd::load(from + first);
    pack(values, simd::above(values, floor));
  }
  if (first < count) {
    const Floats values = simd::load(from + first, count - first);
    pack(values,
         simd::above(values, floor) & simd::above(simd::repeat(count - first), simd::iota()));
  }
  return {simd::total(reached) - (end - to), end - to};
}

/// The k-th highest key, how many values have it, and how many of those are among the k highest.
struct Cut {
  Key key;
  Index ties;
  Index winning_ties;
};

class Search {
 public:
  /// How many floats of room a search of `count` values needs.
  static constexpr Index room_for(Index count) {
    return 2 * (round_up(count, lanes) + Ranking::capacity);
  }

  /// Uninitialised, so that an array of searches costs nothing until they are assigned.
  Search() = default;

  Search(const float* values, Index count, Index k, float* room)
      : values_(values),
        count_(count),
        k_(k),
        bounds_(all_numbers),
        room_(room),
        spare_(room + room_for(count) / 2),
        first_count_(static_cast<float>(count)),
        stalls_(0) {
    if (count < Ranking::capacity) {
      std::copy_n(values, count, room);
      values_ = room;
    }
  }

  std::span<const float> candidates() const { return {values_, values_ + count_}; }
  bool finished() const { return count_ <= Ranking::capacity || bounds_.low == bounds_.high; }

  [[gnu::noinline]] Band guess() const {
    // Input that defeats every guess still ends after one round for each bit of a key.
    if (stalls_ >= most_stalls) return {bounds_.low, std::midpoint(bounds_.low, bounds_.high)};
    const bool finite = bounds_.low > -infinity_key && bounds_.high < infinity_key;
    return finite && stalls_ == 0 ? interpolated() : sampled();
  }

  /// Keeps the values in `band` or, if the cut is not there, those on the side where it is.
  void narrow(Band band, const float* upcoming) {
    narrow(band, pack_band(values_, count_, band, room_, upcoming));
  }

  /// The same, once the caller has packed the band into the room.
  [[gnu::noinline]] void narrow(Band band, Census census) {
    while (k_ <= census.above || k_ > census.above + census.inside) {
      if (k_ > census.above) {
        bounds_.high = band.low - 1;
      } else if (band.high < infinity_key) {
        bounds_.low = band.high + 1;
      } else {
        band = {nan_key, nan_key};
        census = {0, census.above};
        break;
      }
      band = bounds_;
      census = pack_band(values_, count_, band, room_, values_);
    }
    stalls_ += census.inside > count_ * 3 / 4 ? 1 : 0;
    values_ = room_;
    count_ = census.inside;
    k_ -= census.above;
    bounds_ = band;
    std::swap(room_, spare_);
  }

  [[gnu::noinline]] Cut finish() {
    while (!finished()) narrow(guess(), values_);
    if (bounds_.low == bounds_.high) return {bounds_.low, count_, k_};
    const Ranking ranking(values_, count_);
    const Key key = ranking.kth(k_);
    const Index above = ranking.count_above(key);
    return {key, ranking.count_above(key - 1) - above, k_ - above};
  }

 private:
  static constexpr int most_stalls = 8;
  /// How far a band reaches either way. A miss costs a second pass, and a wide band a longer next
  /// one.
  static constexpr float deviations = 1.5F;

  /// The share of the values that lies above the cut.
  float depth() const { return (static_cast<float>(k_) - 0.5F) / static_cast<float>(count_); }

  TROUPE_INLINE Band sampled() const {
    float sample[Ranking::capacity];
    draw_sample<Ranking::capacity>(values_, count_, sample);
    const Ranking ranking(sample, Ranking::capacity);
    return band_around(depth(), deviations, Ranking::capacity, bounds_,
                       [&](Index k) TROUPE_INLINE_LAMBDA { return ranking.kth(k); });
  }

  /// A band around where the cut would be if the values were spread evenly within their bounds. The
  /// smaller their share of the row, the more nearly they are.
  TROUPE_INLINE Band interpolated() const {
    const auto key_at = [this](float share) {
      const float value = (1 - share) * value_of(bounds_.high) + share * value_of(bounds_.low);
      return std::clamp(rank_key(std::bit_cast<Key>(value)), bounds_.low, bounds_.high);
    };
    const auto count = static_cast<float>(count_);
    const float chance = (deviations * deviation(depth(), count) + 1) / count;
    const float reach = chance + 0.2F * count / first_count_;
    const Key low = key_at(std::min(depth() + reach, 1.F));
    return {low, std::max(low, key_at(std::max(depth() - reach, 0.F)))};
  }

  // The cut is the k-th highest of these values, whose keys lie within the bounds or are NaN's.
  const float* values_;
  Index count_;
  Index k_;
  Band bounds_;

  float* room_;
  float* spare_;
  float first_count_;
  /// Rounds that kept over three quarters of their values.
  int stalls_;
};

}  // namespace troupe::cpu::selection
