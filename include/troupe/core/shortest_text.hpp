#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <string>

namespace troupe {

/// The shortest text that reads back as the same float, or the same double.
template <std::floating_point Number>
std::string shortest_text(Number value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

/// The same, but a double that a float can hold is shown as that: 0.1F is 0.1.
inline std::string exactly(double value) {
  const auto single = static_cast<float>(value);
  return double{single} == value ? shortest_text(single) : shortest_text(value);
}

}  // namespace troupe
