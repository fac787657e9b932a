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

}  // namespace troupe
