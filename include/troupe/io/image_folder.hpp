#pragma once

// Folders laid out like MNIST's, CIFAR's or SVHN's. Names tell training from test files; content
// tells images from labels.

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "troupe/io/labelled_files.hpp"
#include "troupe/table/cells.hpp"

namespace troupe {

/// It has at least one of the two.
struct ImageFolder {
  std::optional<LabelledFiles> train;
  std::optional<LabelledFiles> test;
};

namespace folders {

namespace fs = std::filesystem;

/// CIFAR's batches go by their names alone, so that reading them can say what else they are.
inline std::optional<LabelledFiles> find_batches(const std::vector<fs::path>& paths, bool test) {
  std::vector<fs::path> batches;
  for (const fs::path& path : paths) {
    if (!path.filename().string().starts_with(test ? "test_batch" : "data_batch")) continue;
    const bool unpacked = !batches.empty() && path.stem() == batches.back().filename();
    if (!unpacked) batches.push_back(path);
  }
  if (batches.empty()) return {};
  return LabelledFiles{batches[0], {}, {batches.begin() + 1, batches.end()}};
}

/// The test or the training files among `paths`.
inline std::optional<LabelledFiles> find_split(const std::vector<fs::path>& paths, bool test) {
  LabelledFiles found;
  bool own_labels = false;
  for (const fs::path& path : paths) {
    std::string name = path.filename().string();
    std::ranges::transform(name, name.begin(), cells::lower);
    const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
    if (name.starts_with('.') || !(test ? has("test") || has("t10k") : has("train"))) continue;
    InputFile file(path);
    const bool mat = is_mat(file);
    if (!mat && !is_array(file)) continue;
    own_labels |= mat;
    const bool labels = !mat && (read_array_header(file).shape.size() == 1 || has("label"));
    fs::path& slot = labels ? found.labels : found.samples;
    // Unpacking often leaves the archive behind. Paths are sorted, so it comes second.
    if (!slot.empty() && path.extension() == ".gz" && path.stem() == slot.filename()) continue;
    if (!slot.empty()) {
      fail(path.parent_path().string(), "holds both ", slot.filename(), " and ", path.filename(),
           "; name the files to use");
    }
    slot = path;
  }
  if (found.samples.empty() && found.labels.empty()) return {};
  if (own_labels) return found;
  if (found.labels.empty()) fail(found.samples.string(), "has no file of labels beside it");
  if (found.samples.empty()) fail(found.labels.string(), "has no file of images beside it");
  return found;
}

}  // namespace folders

/// Finds CIFAR's batches, or else the IDX, NPY or MATLAB files whose names hold "train", and "test"
/// or "t10k".
inline ImageFolder find_image_files(const std::filesystem::path& folder) {
  std::error_code error;
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (std::error_code unknown; entry.is_regular_file(unknown)) paths.push_back(entry.path());
  }
  if (error) fail(folder.string(), "cannot be listed: ", error.message());
  std::ranges::sort(paths);
  ImageFolder found{folders::find_batches(paths, false), folders::find_batches(paths, true)};
  if (found.train || found.test) return found;
  found = {folders::find_split(paths, false), folders::find_split(paths, true)};
  if (!found.train && !found.test) {
    fail(folder.string(),
         "holds no data set; expected files with names such as train-images-idx3-ubyte and "
         "train-labels-idx1-ubyte, data_batch_1.bin or train_32x32.mat");
  }
  return found;
}

}  // namespace troupe
