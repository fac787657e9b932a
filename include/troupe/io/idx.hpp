#pragma once

// IDX, the format of MNIST. `read_samples` and `read_targets` in array_data.hpp read whole files.

#include <array>
#include <string_view>

#include "troupe/io/array.hpp"

namespace troupe {

/// The third byte of a file, for each type of element.
inline constexpr std::string_view idx_types = "\x08\x09\x0b\x0c\x0d\x0e";

inline bool is_idx(InputFile& file) {
  const std::string_view start = file.peek(3);
  return start.size() == 3 && start[0] == 0 && start[1] == 0 &&
         idx_types.find(start[2]) != std::string_view::npos;
}

inline ArrayHeader read_idx_header(InputFile& file) {
  if (!is_idx(file)) fail(file.name(), "is not an IDX file");
  const auto next_four = [&] {
    std::array<unsigned char, 4> bytes{};
    file.read_exactly(bytes.data(), 4, "its header");
    return bytes;
  };
  const auto magic = next_four();
  const std::size_t type = idx_types.find(static_cast<char>(magic[2]));
  ArrayHeader header{"uiiiff" [type], std::array { 1, 1, 2, 4, 4, 8 }[type], /*big_endian=*/true};
  header.shape.resize(magic[3]);
  for (Index& extent : header.shape) {
    for (const unsigned char byte : next_four()) extent = extent * 256 + byte;
  }
  return header;
}

}  // namespace troupe
