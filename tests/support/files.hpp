#pragma once

// Small files for tests, in a folder that removes itself.

#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "troupe/core/error.hpp"

namespace troupe::test {

class Folder {
 public:
  Folder() : path_((std::filesystem::temp_directory_path() / "troupe-test-XXXXXX").string()) {
    if (mkdtemp(path_.data()) == nullptr) fail(path_, "cannot be created");
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + '/' + name; }

  Index count() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& bytes) const {
    std::ofstream(*this / name, std::ios::binary) << bytes;
    return *this / name;
  }

  std::string write_gzip(const std::string& name, const std::string& bytes) const {
    gzFile file = gzopen((*this / name).c_str(), "wb");
    gzfwrite(bytes.data(), 1, bytes.size(), file);
    gzclose(file);
    return *this / name;
  }

  std::string read(const std::string& name) const {
    return message(std::ifstream(*this / name, std::ios::binary).rdbuf());
  }

 private:
  std::string path_;
};

/// The bytes of `values`, each converted to `Stored`.
template <class Stored, class Value = double>
std::string elements(const std::vector<Value>& values, bool big_endian = false) {
  std::string bytes;
  for (const Value value : values) {
    const auto stored = static_cast<Stored>(value);
    bytes.append(reinterpret_cast<const char*>(&stored), sizeof stored);
    if (big_endian) std::reverse(bytes.end() - sizeof stored, bytes.end());
  }
  return bytes;
}

inline std::string idx(const std::vector<Index>& shape, const std::string& data, char type = 8) {
  return std::string{0, 0, type, static_cast<char>(shape.size())} +
         elements<std::uint32_t>(shape, true) + data;
}

/// In each image red is the row, green is the column, and blue is 25 times the label.
inline std::string cifar_batch(const std::vector<int>& labels) {
  std::string bytes;
  for (const int label : labels) {
    bytes += static_cast<char>(label);
    for (int i = 0; i < 1024; ++i) bytes += static_cast<char>(i / 32);
    for (int i = 0; i < 1024; ++i) bytes += static_cast<char>(i % 32);
    bytes.append(1024, static_cast<char>(25 * label));
  }
  return bytes;
}

/// `shape` is as Python writes it, such as "(3,)".
inline std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                       bool fortran = false, char version = 1) {
  const std::string header =
      message("{'descr': '", type, "', 'fortran_order': ", fortran ? "True" : "False",
              ", 'shape': ", shape, ", }  \n");
  const std::string length = elements<std::uint32_t>(std::vector{header.size()});
  return "\x93NUMPY" + std::string{version, 0} + length.substr(0, version == 1 ? 2 : 4) + header +
         data;
}

}  // namespace troupe::test
