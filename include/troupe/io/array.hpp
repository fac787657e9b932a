#pragma once

// What IDX and NPY files share: after a header, the elements of one array.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

#include "troupe/core/matrix.hpp"
#include "troupe/cpu/machine.hpp"
#include "troupe/io/input_file.hpp"

namespace troupe {

struct ArrayHeader {
  /// NumPy's letter: 'u' unsigned, 'i' signed, 'f' floating, 'b' boolean, 'U' or 'S' text.
  char kind = 'u';
  /// Of one element.
  Index bytes = 1;
  bool big_endian = false;
  /// Whether the first index changes fastest.
  bool fortran_order = false;
  /// There is a sample for each index of the first dimension.
  std::vector<Index> shape{};

  bool holds_text() const { return kind == 'U' || kind == 'S'; }
  bool holds_bytes() const { return bytes == 1 && kind != 'i' && !holds_text(); }
};

namespace arrays {

/// Calls `body(Stored{})` with the type of the elements.
template <class Body>
void with_stored_type(const InputFile& file, const ArrayHeader& header, const Body& body) {
  const auto is = [&](char kind, Index bytes) {
    return header.kind == kind && header.bytes == bytes;
  };
  if (is('u', 1) || is('b', 1)) return body(std::uint8_t{});
  if (is('u', 2)) return body(std::uint16_t{});
  if (is('u', 4)) return body(std::uint32_t{});
  if (is('u', 8)) return body(std::uint64_t{});
  if (is('i', 1)) return body(std::int8_t{});
  if (is('i', 2)) return body(std::int16_t{});
  if (is('i', 4)) return body(std::int32_t{});
  if (is('i', 8)) return body(std::int64_t{});
  if (is('f', 2)) return body(Eigen::half{});
  if (is('f', 4)) return body(float{});
  if (is('f', 8)) return body(double{});
  fail(file.name(), "its elements are of type ", header.kind, header.bytes,
       "; expected booleans, integers or floats of up to 8 bytes");
}

/// The number of elements, once it is clear that the file and the memory can hold them.
inline Index checked_count(const InputFile& file, const ArrayHeader& header, Index bytes_kept) {
  if (header.shape.empty()) fail(file.name(), "holds one number; expected an array of samples");
  double count = 1;
  for (const Index extent : header.shape) {
    expect_size(file.name(), "a dimension", extent);
    count *= static_cast<double>(extent);
  }
  const double stored = count * static_cast<double>(header.bytes);
  if (stored > static_cast<double>(file.most_left())) {
    fail(file.name(), "is cut short: its header claims ", stored, " bytes of values, and at most ",
         file.most_left(), " follow");
  }
  const double needed = count * static_cast<double>(bytes_kept * (header.fortran_order ? 2 : 1));
  if (needed > cpu::memory_bytes()) {
    fail(file.name(), "its values need ", needed / 1e9, " GB; the memory holds ",
         cpu::memory_bytes() / 1e9, " GB");
  }
  return static_cast<Index>(count);
}

template <class Stored, class T>
void read_converted(InputFile& file, bool big_endian, T* to, Index count) {
  if constexpr (sizeof(Stored) == 1 && std::is_same_v<Stored, T>) {
    file.read_exactly(to, count, "its values");
  } else {
    std::array<std::array<char, sizeof(Stored)>, 4096> block;
    for (Index left = count; left > 0; left -= std::ssize(block)) {
      const Index size = std::min(left, std::ssize(block));
      file.read_exactly(block.data(), size * Index{sizeof(Stored)}, "its values");
      for (Index i = 0; i < size; ++i) {
        if (big_endian) std::ranges::reverse(block[i]);
        *to++ = static_cast<T>(std::bit_cast<Stored>(block[i]));
      }
    }
  }
}

template <class T>
MatrixOf<T> from_fortran_order(const MatrixOf<T>& stored, const std::vector<Index>& shape) {
  MatrixOf<T> values(stored.rows(), stored.cols());
  for (Index place = 0; place < values.cols(); ++place) {
    Index column = 0;
    Index rest = place;
    for (std::size_t axis = 1; axis < shape.size(); rest /= shape[axis++]) {
      column = column * shape[axis] + rest % shape[axis];
    }
    const T* from = stored.data() + place * values.rows();
    for (Index row = 0; row < values.rows(); ++row) values(row, column) = from[row];
  }
  return values;
}

}  // namespace arrays

/// Reads the elements that follow a header, a sample a row. `T` is `float`, `double` or,
/// if the header `holds_bytes`, `unsigned char`.
template <class T>
MatrixOf<T> read_values(InputFile& file, const ArrayHeader& header) {
  const Index count = arrays::checked_count(file, header, sizeof(T));
  MatrixOf<T> values(0, 1);
  // Gzip files and pipes do not tell their size, so memory grows, in place, as values arrive.
  for (Index held = 0; held < count; held = values.size()) {
    values.conservativeResize(std::min(count, 2 * held + (1 << 20)), 1);
    const auto read = [&]<class Stored>(Stored) {
      arrays::read_converted<Stored>(file, header.big_endian, values.data() + held,
                                     values.size() - held);
    };
    if constexpr (sizeof(T) == 1) {
      read(T{});
    } else {
      arrays::with_stored_type(file, header, read);
    }
  }
  // With as many elements as before, this keeps them.
  values.resize(header.shape[0], count / header.shape[0]);
  if (header.fortran_order) return arrays::from_fortran_order(values, header.shape);
  return values;
}

}  // namespace troupe
