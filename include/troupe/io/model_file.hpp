#pragma once

// `save` and `load`. The format is described in docs/formats.md.

#include <filesystem>

#include "troupe/io/model_file/restore.hpp"
#include "troupe/io/model_file/store.hpp"
#include "troupe/operations.hpp"

namespace troupe {

/// Writes a model, whole or not at all. The same model always gives the same bytes.
inline void save(const Model& model, const std::filesystem::path& path) {
  model_file::write(model_file::encode(model.parts()), path);
}

/// Reads a model that may use the operations `Own` beside ours.
template <Forward... Own>
Model load(InputFile file) {
  return model_file::decode(file, model_file::restorers<Own...>(BuiltInOperations{}));
}

template <Forward... Own>
Model load(const std::filesystem::path& path) {
  return load<Own...>(InputFile(path));
}

}  // namespace troupe
