#pragma once

// What kWTA means, and rows that make it hard. Free of Eigen, so that CUDA tests can use it too.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <string_view>
#include <vector>

#include "troupe/core/random.hpp"

namespace troupe::test {

/// 1 for each of the first `k` values in a stable sort from highest to lowest, and 0 for the rest.
inline std::vector<unsigned char> reference_mask(std::span<const float> row, Index k) {
  std::vector<std::size_t> order(row.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::isnan(row[a]) ? !std::isnan(row[b]) : row[a] > row[b];
  });
  std::vector<unsigned char> mask(row.size());
  for (Index i = 0; i < k; ++i) mask[order[i]] = 1;
  return mask;
}

/// Whether `output` has the exact bits of `input` where that won, and +0 where it lost.
inline bool is_kept(float input, bool won, float output) {
  return std::bit_cast<std::uint32_t>(output) == (won ? std::bit_cast<std::uint32_t>(input) : 0U);
}

/// A place in a row, and the random numbers that belong to it.
struct Cell {
  Index column;
  Index width;
  Draws<float> draws;

  float position() const { return static_cast<float>(column); }
  float normal() const { return draws.normal() + draws.uniform(1) * 1e-3F; }
  std::uint32_t below(std::uint32_t bound) const { return (draws.bits(2) >> 8) % bound; }

  /// Zeros, denormals, extremes, infinities and NaNs, quiet and signalling, with either sign.
  float special() const {
    constexpr std::array<std::uint32_t, 9> magnitudes = {
        0, 1, 0x007fffff, 0x00800000, 0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff};
    return with_any_sign(magnitudes[below(magnitudes.size())]);
  }

  float with_any_sign(std::uint32_t magnitude) const {
    return std::bit_cast<float>(magnitude | (draws.bits(3) & 0x80000000U));
  }
};

struct RowPattern {
  std::string_view name;
  float (*value)(const Cell&);

  void fill(std::span<float> row, Stream stream) const {
    const float* quantiles = normal_quantiles().data();
    for (std::uint32_t c = 0; c < row.size(); ++c) {
      row[c] = value({c, std::ssize(row), {stream, c, quantiles}});
    }
  }
};

inline constexpr float infinity = std::numeric_limits<float>::infinity();

inline constexpr auto row_patterns = std::to_array<RowPattern>({
    {"normal", [](const Cell& c) { return c.normal(); }},
    {"after a ReLU", [](const Cell& c) { return std::max(c.normal(), 0.F); }},
    {"rising", [](const Cell& c) { return c.position() - 5; }},
    {"falling", [](const Cell& c) { return 5 - c.position(); }},
    {"organ pipe",
     [](const Cell& c) { return static_cast<float>(std::min(c.column, c.width - c.column)); }},
    {"sawtooth", [](const Cell& c) { return static_cast<float>(c.column % 16); }},
    {"all equal", [](const Cell&) { return -1.5F; }},
    {"two values", [](const Cell& c) { return static_cast<float>(c.below(2)); }},
    {"rounded", [](const Cell& c) { return std::round(c.normal() * 4); }},
    {"rare outliers", [](const Cell& c) { return c.below(100) == 0 ? c.normal() * 1e30F : 1.F; }},
    {"neighbours", [](const Cell& c) { return std::bit_cast<float>(0x3f800000U + c.below(40)); }},
    {"signed zeros", [](const Cell& c) { return c.with_any_sign(0); }},
    {"denormals", [](const Cell& c) { return c.with_any_sign(c.below(1000)); }},
    {"masked", [](const Cell& c) { return c.below(4) == 0 ? c.normal() : -infinity; }},
    {"infinities", [](const Cell& c) { return c.with_any_sign(0x7f800000U); }},
    {"all NaN", [](const Cell& c) { return c.with_any_sign(0x7f800001U + c.below(0x7fffff)); }},
    {"specials", [](const Cell& c) { return c.special(); }},
    {"a few specials", [](const Cell& c) { return c.below(16) == 0 ? c.special() : c.normal(); }},
    {"any bits", [](const Cell& c) { return std::bit_cast<float>(c.draws.bits(0)); }},
});

}  // namespace troupe::test
