#pragma once

#include <cstdint>
#include <string_view>

namespace troupe {

/// FNV-1a, which is the same on every machine. An earlier result as `state` carries it on.
inline std::uint64_t fingerprint(std::string_view bytes, std::uint64_t state = 0xcbf29ce484222325) {
  for (const char byte : bytes) state = (state ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return state;
}

}  // namespace troupe
