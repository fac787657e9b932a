#pragma once

// SVHN's MATLAB files: X is height x width x channel x sample, column-major, and y holds the
// labels, where 10 means the digit 0. Reading needs matio and TROUPE_WITH_MATIO, which the CMake
// target troupe::mat brings.

#include <filesystem>
#include <string>

#include "troupe/io/array_data.hpp"

#ifdef TROUPE_WITH_MATIO
#include <matio.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <utility>
#include <vector>
#endif

namespace troupe {

inline bool is_mat(InputFile& file) {
  const std::string_view start = file.peek(128);
  return start.size() == 128 && start.starts_with("MATLAB ") &&
         (start.ends_with("IM") || start.ends_with("MI"));
}

#ifdef TROUPE_WITH_MATIO

namespace svhn {

using File = std::unique_ptr<mat_t, decltype(&Mat_Close)>;
using Variable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

/// The size of a zlib stream's contents. Throws unless its checksum is right.
inline Index unpacked_size(const std::string& name, std::string packed) {
  z_stream stream{};
  stream.next_in = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  std::vector<Bytef> block(1U << 16);
  int status = inflateInit(&stream);
  while (status == Z_OK) {
    stream.next_out = block.data();
    stream.avail_out = static_cast<uInt>(block.size());
    status = inflate(&stream, Z_NO_FLUSH);
  }
  const auto size = static_cast<Index>(stream.total_out);
  inflateEnd(&stream);
  if (status != Z_STREAM_END) fail(name, "is damaged: a variable does not unpack");
  return size;
}

/// Matio reads cut and damaged variables without complaint, so this walks a file of version 5
/// first. Returns the size of the largest.
inline Index check_variables(InputFile& file) {
  const bool big_endian = file.read_string(128, "its header").ends_with("MI");
  Index largest = 0;
  while (!file.peek(1).empty()) {
    std::array<std::uint32_t, 2> tag{};
    file.read_exactly(tag.data(), sizeof(tag), "a variable");
    for (std::uint32_t& word : tag) word = big_endian ? __builtin_bswap32(word) : word;
    const auto [type, size] = tag;
    std::string bytes = file.read_string(size, "a variable");
    largest =
        std::max(largest, type == MAT_T_COMPRESSED ? unpacked_size(file.name(), std::move(bytes))
                                                   : Index{size});
  }
  return largest;
}

inline Variable read_variable(const std::string& path, const File& file, const char* name,
                              Index most_values) {
  Variable variable(Mat_VarReadInfo(file.get(), name), Mat_VarFree);
  if (!variable) fail(path, "has no variable ", name, "; expected X and y, as in SVHN");
  const matio_classes type = variable->class_type;
  if (type < MAT_C_DOUBLE || type > MAT_C_UINT64 || variable->isComplex != 0) {
    fail(path, "its variable ", name, " is not an array of real numbers");
  }
  double count = 1;
  for (int axis = 0; axis < variable->rank; ++axis) {
    expect_size(path, "a dimension", static_cast<Index>(variable->dims[axis]));
    count *= static_cast<double>(variable->dims[axis]);
  }
  const double needed = 2 * count * static_cast<double>(Mat_SizeOfClass(type));
  if (count > static_cast<double>(most_values) || needed > cpu::memory_bytes()) {
    fail(path, "its variable ", name, " claims ", count,
         " values, which is more than the file or the memory holds");
  }
  if (Mat_VarReadDataAll(file.get(), variable.get()) != 0 || variable->data == nullptr) {
    fail(path, "is damaged: its variable ", name, " cannot be read");
  }
  return variable;
}

inline Inputs images_of(const std::string& name, const matvar_t& x) {
  if (x.class_type != MAT_C_UINT8 || x.rank < 3 || x.rank > 4) {
    fail(name, "its variable X is not uint8 of height x width x channel x sample, as in SVHN");
  }
  // MATLAB drops a last dimension of 1.
  const auto extent = [&](int axis) {
    return axis < x.rank ? static_cast<Index>(x.dims[axis]) : 1;
  };
  const ImageShape shape{extent(0), extent(1), extent(2)};
  ByteMatrix pixels(extent(3), shape.size());
  const auto* from = static_cast<const unsigned char*>(x.data);
  for (Index sample = 0; sample < pixels.rows(); ++sample) {
    for (Index c = 0; c < shape.channels; ++c) {
      for (Index column = 0; column < shape.width; ++column) {
        for (Index row = 0; row < shape.height; ++row) {
          pixels(sample, (row * shape.width + column) * shape.channels + c) = *from++;
        }
      }
    }
  }
  return images(Pixels{std::move(pixels)}, shape);
}

inline MatrixOf<double> labels_of(const std::string& name, const matvar_t& y, Index samples) {
  if (y.rank != 2 || std::min(y.dims[0], y.dims[1]) != 1 ||
      std::cmp_not_equal(y.dims[0] * y.dims[1], samples)) {
    fail(name, "X holds ", samples, " samples, but y is ", y.dims[0], " x ", y.dims[1],
         "; expected one label for each sample");
  }
  // In the order of matio's classes, from MAT_C_DOUBLE.
  const int place = y.class_type - MAT_C_DOUBLE;
  const ArrayHeader header{.kind = "ffiuiuiuiu"[place],
                           .bytes = static_cast<Index>(Mat_SizeOfClass(y.class_type)),
                           .shape = {samples}};
  auto stored = InputFile::of_bytes(
      {static_cast<const char*>(y.data), static_cast<std::size_t>(samples * header.bytes)}, name);
  return read_values<double>(stored, header).unaryExpr([](double label) {
    return label == 10 ? 0 : label;
  });
}

}  // namespace svhn

inline LabelledArrays read_svhn(const std::filesystem::path& path) {
  InputFile input(path);
  const std::string& name = input.name();
  if (!is_mat(input)) fail(name, "is cut short, or is not a MATLAB file of version 5 or later");
  if (input.packed_read() >= 0 || !std::filesystem::is_regular_file(path)) {
    fail(name, "is gzipped or piped; expected a plain .mat file");
  }
  const svhn::File file(Mat_Open(path.string().c_str(), MAT_ACC_RDONLY), Mat_Close);
  if (!file) fail(name, "is damaged, or of a version that this matio does not read");
  const Index most_values = Mat_GetVersion(file.get()) == MAT_FT_MAT5
                                ? svhn::check_variables(input)
                                : std::numeric_limits<Index>::max();
  const auto variable = [&](const char* key) {
    return svhn::read_variable(name, file, key, most_values);
  };
  SampleArray samples{name, svhn::images_of(name, *variable("X"))};
  auto labels = svhn::labels_of(name, *variable("y"), samples.rows());
  return {std::move(samples), {name, std::move(labels)}};
}

#else

inline LabelledArrays read_svhn(const std::filesystem::path& path) {
  fail(path.string(),
       "is a MATLAB file, and this build lacks matio; install it (Debian: libmatio-dev) and "
       "rebuild, in a program of your own with troupe::mat linked");
}

#endif

}  // namespace troupe
