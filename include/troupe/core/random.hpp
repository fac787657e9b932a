#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <utility>

#include "troupe/core/lanes.hpp"

namespace troupe {

/// Counter-based randomness. A draw is a pure function of a seed, a path of forks and a position,
/// so it does not matter which thread or device makes it, or when.
class Stream {
 public:
  TROUPE_FORMULA explicit Stream(std::uint64_t seed = 0) : key_(scramble(seed + golden)) {}

  /// An independent stream for each index: a layer, a member, a step.
  TROUPE_FORMULA Stream fork(Index index) const {
    return Stream(key_ + golden * static_cast<std::uint64_t>(index));
  }

  /// The same stream, for a layer whose member 0 is number `first` of its ensemble.
  Stream from_member(Index first) const {
    Stream moved = *this;
    moved.first_member_ = first;
    return moved;
  }

  TROUPE_FORMULA Index first_member() const { return first_member_; }

  /// 32 random bits for each lane's position. Each `draw` gives another 32 for the same positions.
  template <class Bits>
  TROUPE_FORMULA Bits bits(Bits position, std::uint32_t draw = 0) const {
    Bits x = position * 0x9e3779b9U + static_cast<std::uint32_t>(key_);
    x = (x ^ (x >> 16)) * 0x21f0aaadU;
    x = x ^ (static_cast<std::uint32_t>(key_ >> 32) + draw * 0x85ebca6bU);
    x = (x ^ (x >> 15)) * 0xd35a2d97U;
    return (x ^ (x >> 15)) * 0x735a2d97U;
  }

  /// An integer in [0, bound), for bounds up to 2^32.
  std::uint64_t below(std::uint64_t bound, Index position) const {
    return fork(position).key_ % bound;
  }

 private:
  static constexpr std::uint64_t golden = 0x9e3779b97f4a7c15U;

  /// The finaliser of SplitMix64.
  TROUPE_FORMULA static std::uint64_t scramble(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
  }

  std::uint64_t key_;
  Index first_member_ = 0;
};

/// The streams that one seed gives a training run.
enum class Purpose { network, order, split, oversampling };

inline Stream stream_for(Purpose purpose, std::uint64_t seed) {
  return Stream(seed).fork(static_cast<Index>(purpose));
}

/// Where a sampler's draws come from, on every device. Their position is row * groups + group.
TROUPE_FORMULA Stream mask_stream(Stream layer, std::int64_t step, Index member) {
  return layer.fork(step).fork(layer.first_member() + member);
}

inline constexpr int normal_bits = 12;

/// The standard normal's quantiles at the middles of 4,096 equal steps. Drawing from a table gives
/// every device the same bits, which their logarithms and sines would not.
inline std::span<const float> normal_quantiles() {
  static const auto table = [] {
    std::array<float, 1 << normal_bits> quantiles{};
    const std::size_t half = quantiles.size() / 2;
    double z = 0;
    for (std::size_t i = 0; i < half; ++i) {
      const double target = (static_cast<double>(i) + 0.5) / static_cast<double>(half);
      for (int newton = 0; newton < 8; ++newton) {
        const double slope = std::sqrt(2 / std::numbers::pi) * std::exp(-z * z / 2);
        z -= (std::erf(z / std::numbers::sqrt2) - target) / slope;
      }
      quantiles[half + i] = static_cast<float>(z);
      quantiles[half - 1 - i] = static_cast<float>(-z);
    }
    return quantiles;
  }();
  return table;
}

/// The random numbers that belong to one position in each lane. The same `draw` gives the same
/// number again; different ones are independent.
template <class V>
struct Draws {
  Stream stream;
  typename Lanes<V>::Bits position;
  const float* quantiles = nullptr;

  /// In [0, 1).
  TROUPE_FORMULA V uniform(int draw = 0) const {
    return Lanes<V>::from_integer(bits(draw) >> 8) * 0x1p-24F;
  }

  TROUPE_FORMULA V normal(int draw = 0) const {
    return Lanes<V>::look_up(quantiles, bits(draw) >> (32 - normal_bits));
  }

  TROUPE_FORMULA auto bits(int draw) const {
    return stream.bits(position, static_cast<std::uint32_t>(draw));
  }
};

/// The sampler that draws nothing: the mean of a group's nodes.
struct GroupMean {
  int group = 1;

  TROUPE_FORMULA int nodes() const { return group; }
  TROUPE_FORMULA float mean() const { return 1 / static_cast<float>(group); }

  template <class V>
  TROUPE_FORMULA V mask(const Draws<V>&, int) const {
    return Lanes<V>::all(mean());
  }
};

template <class T>
void shuffle(std::span<T> values, Stream stream) {
  for (std::size_t i = values.size(); i > 1; --i) {
    std::swap(values[i - 1], values[stream.below(i, static_cast<Index>(i))]);
  }
}

}  // namespace troupe
