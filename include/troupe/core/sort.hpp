#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numeric>
#include <type_traits>
#include <vector>

namespace troupe {

/// Sorts numbers, none of them NaN. A long list goes by its bytes, lowest first, which is several
/// times quicker than comparisons that the processor cannot predict.
template <std::floating_point T>
void sort_numbers(std::vector<T>& values) {
  if (values.size() < 1024) return std::sort(values.begin(), values.end());
  using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  const auto byte_of = [](T value, std::size_t place) {
    const auto bits = std::bit_cast<Bits>(value);
    constexpr Bits sign = std::numeric_limits<Bits>::min();
    // Negating, unlike inverting, keeps the low bytes 0 where they all were, and those are skipped.
    const Bits ordered = bits < 0 ? sign - bits : bits;
    return static_cast<unsigned char>((ordered ^ sign) >> 8 * place);
  };
  std::array<std::array<std::size_t, 256>, sizeof(T)> counts{};
  for (const T value : values) {
    for (std::size_t place = 0; place < sizeof(T); ++place) ++counts[place][byte_of(value, place)];
  }
  std::vector<T> sorted(values.size());
  for (std::size_t place = 0; place < sizeof(T); ++place) {
    auto& next = counts[place];
    if (std::ranges::max(next) == values.size()) continue;
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
    for (const T value : values) sorted[next[byte_of(value, place)]++] = value;
    values.swap(sorted);
  }
}

}  // namespace troupe
