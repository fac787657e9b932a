#pragma once

// A sample as an image inside the page: a BMP file, which needs no compressor, in a data URL.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "troupe/core/view.hpp"
#include "troupe/report/markup.hpp"

namespace troupe::report {

inline std::string base64(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string result;
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::string_view some = bytes.substr(first, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < 3; ++i) {
      bits = bits << 8 | (i < some.size() ? static_cast<unsigned char>(some[i]) : 0);
    }
    for (std::size_t i = 0; i < 4; ++i) {
      result += i <= some.size() ? digits[bits >> (18 - 6 * i) & 63] : '=';
    }
  }
  return result;
}

/// With fewer than three channels the first is grey. A large image keeps every nth pixel.
inline std::string bitmap(const unsigned char* pixels, ImageShape shape) {
  const Index stride = divide_up(std::max(shape.height, shape.width), 128);
  const Index height = divide_up(shape.height, stride);
  const Index width = divide_up(shape.width, stride);
  const Index row_bytes = divide_up(3 * width, 4) * 4;
  constexpr Index header = 54;
  // The file's size, a spare and the pixels' offset; then the size of the rest of the header, the
  // image's, and one plane of 24 bits. The other fields are 0.
  std::string file = "BM";
  for (const Index field : {header + height * row_bytes, Index{0}, header, Index{40}, width, height,
                            Index{24 << 16 | 1}}) {
    for (int shift = 0; shift < 32; shift += 8) file += static_cast<char>(field >> shift);
  }
  file.resize(header);
  for (Index row = height - 1; row >= 0; --row) {
    for (Index column = 0; column < width; ++column) {
      const unsigned char* pixel = pixels + (row * shape.width + column) * stride * shape.channels;
      for (const int c : {2, 1, 0}) file += static_cast<char>(pixel[shape.channels < 3 ? 0 : c]);
    }
    file.append(row_bytes - 3 * width, '\0');
  }
  return file;
}

inline Markup picture(const unsigned char* pixels, ImageShape shape, std::string_view name) {
  return tag("img",
             {{"alt", name}, {"src", "data:image/bmp;base64," + base64(bitmap(pixels, shape))}});
}

}  // namespace troupe::report
