#pragma once

// NumPy's NPY, versions 1 to 3. `read_samples` and `read_targets` in array_data.hpp read whole
// files.

#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "troupe/core/read_number.hpp"
#include "troupe/io/array.hpp"

namespace troupe {

inline bool is_npy(InputFile& file) { return file.peek(6) == "\x93NUMPY"; }

/// Parses the Python dictionary that describes an array, such as
/// {'descr': '<f4', 'fortran_order': False, 'shape': (3, 2), }.
class NpyDictionary {
 public:
  NpyDictionary(std::string_view file, std::string_view text) : file_(file), rest_(text) {}

  ArrayHeader parse() {
    bool has_type = false;
    bool has_order = false;
    bool has_shape = false;
    require("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      require(":");
      if (key == "descr" && !std::exchange(has_type, true)) {
        parse_type();
      } else if (key == "fortran_order" && !std::exchange(has_order, true)) {
        header_.fortran_order = accept("True");
        if (!header_.fortran_order) require("False");
      } else if (key == "shape" && !std::exchange(has_shape, true)) {
        parse_shape();
      } else {
        malformed("no other keys than descr, fortran_order and shape");
      }
      accept(",");
    }
    if (!has_type || !has_order || !has_shape) malformed("descr, fortran_order and shape");
    return header_;
  }

 private:
  void parse_type() {
    if (accept("[")) fail(file_, "holds records with named fields; expected an array of numbers");
    std::string_view type = quoted();
    if (type.find_first_of("<>|=") == 0) {
      header_.big_endian = type[0] == '>';
      type.remove_prefix(1);
    }
    if (type.starts_with('O'))
      fail(file_, "holds Python objects; expected numbers, or words as astype(str) gives");
    if (type.find_first_of("US") == 0) {
      Index length = 0;
      if (!read_number(type.substr(1), length) || length < 1 || length > 1 << 16)
        malformed("words of 1 to 65536 characters");
      header_.kind = type[0];
      header_.bytes = length * (type[0] == 'U' ? 4 : 1);
      return;
    }
    if (type.size() != 2 || type.find_first_of("buif") != 0 || type[1] < '1' || type[1] > '8') {
      fail(file_, "its type of element is unknown; expected booleans, integers or real floats");
    }
    header_.kind = type[0];
    header_.bytes = type[1] - '0';
  }

  void parse_shape() {
    require("(");
    while (!accept(")")) {
      Index& extent = header_.shape.emplace_back();
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc{}) malformed("a dimension");
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2 marked long integers.
      accept(",");
      if (header_.shape.size() > 64) malformed("at most 64 dimensions");
    }
  }

  std::string_view quoted() {
    const std::string_view quote = accept("'") ? "'" : accept("\"") ? "\"" : "";
    const std::size_t end = rest_.find(quote);
    if (quote.empty() || end == std::string_view::npos) malformed("a quoted word");
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  bool accept(std::string_view token) {
    while (rest_.find_first_of(" \t\r\n") == 0) rest_.remove_prefix(1);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void require(std::string_view token) {
    if (!accept(token)) malformed(token);
  }

  [[noreturn]] void malformed(std::string_view expected) const {
    fail(file_, "its NPY header is malformed; expected ", expected);
  }

  std::string_view file_;
  std::string_view rest_;
  ArrayHeader header_;
};

inline ArrayHeader read_npy_header(InputFile& file) {
  if (!is_npy(file)) fail(file.name(), "is not an NPY file");
  std::array<unsigned char, 8> start{};
  file.read_exactly(start.data(), 8, "its header");
  const int version = start[6];
  expect(version >= 1 && version <= 3, file.name(), "its NPY version", version, "1 to 3");
  std::uint32_t length = 0;
  file.read_exactly(&length, version == 1 ? 2 : 4, "its header");
  expect(length <= 1U << 20, file.name(), "its header's length", length, "at most 2^20 bytes");
  const std::string text = file.read_string(length, "its header");
  return NpyDictionary(file.name(), text).parse();
}

}  // namespace troupe
