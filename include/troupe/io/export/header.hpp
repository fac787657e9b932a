#pragma once

#include <filesystem>

#include "troupe/export/header.hpp"
#include "troupe/io/atomic_file.hpp"

namespace troupe {

/// Writes `to_header` under the file's name, and replaces that only with a whole one.
inline void export_header(const Model& model, const std::filesystem::path& path) {
  write_atomically(path, to_header(model, path.stem().string()));
}

}  // namespace troupe
