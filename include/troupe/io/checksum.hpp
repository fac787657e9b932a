#pragma once

#include <zlib.h>

#include <string>

namespace troupe {

/// The CRC-32 of all that was added.
class Checksum {
 public:
  /// `values` lie in one piece. zlib would take an empty vector's null for a call to start again.
  void add(const auto& values) {
    if (values.empty()) return;
    crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(values.data()),
                   values.size() * sizeof values[0]);
  }

  std::string text() const { return std::to_string(crc_); }

 private:
  uLong crc_ = 0;
};

}  // namespace troupe
