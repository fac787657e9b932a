#pragma once

#include <filesystem>

#include "troupe/export/onnx.hpp"
#include "troupe/io/atomic_file.hpp"

namespace troupe {

/// Writes `to_onnx`, and replaces the file only with a whole one.
inline void export_onnx(const Model& model, const std::filesystem::path& path) {
  write_atomically(path, to_onnx(model));
}

}  // namespace troupe
