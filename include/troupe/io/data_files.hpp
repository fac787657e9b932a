#pragma once

// From the paths that a user gives to the files of arrays behind them.

#include <filesystem>
#include <optional>
#include <string>

#include "troupe/io/image_folder.hpp"

namespace troupe {

/// A table, an array with a file of labels, a file that holds both, or a folder of such.
struct DataPath {
  std::string path;
  std::optional<std::string> labels{};
};

/// The files in a folder, or nothing if `data` names a file with its labels. `labels` is what
/// messages call the file of those.
inline std::optional<ImageFolder> folder_of(const DataPath& data, const char* labels) {
  if (std::filesystem::is_directory(data.path)) {
    if (data.labels) fail(labels, "does not apply to a folder, which holds its own labels");
    return find_image_files(data.path);
  }
  if (!data.labels) {
    // A missing or unreadable file is the more useful complaint.
    InputFile file(data.path);
    if (holds_labels(file)) return {};
    read_array_header(file);
    fail(data.path, "has no labels; name their file with ", labels);
  }
  return {};
}

/// A file with its labels, or a folder's test files.
inline LabelledFiles test_files(const DataPath& data, const char* labels = "`labels`") {
  const auto folder = folder_of(data, labels);
  if (!folder) return {data.path, data.labels.value_or("")};
  if (!folder->test) fail(data.path, "holds training files but no test files; name a file");
  return *folder->test;
}

/// Text must be a table, which lacks its target.
inline void expect_array(const std::string& path) {
  InputFile file(path);
  if (is_array(file) || holds_labels(file)) return;
  refuse_other_formats(file);
  const std::string_view start = file.peek(64);
  if (start.empty() || start.find('\0') != std::string_view::npos) return;
  fail(path, "looks like a table; name the column to predict with `target`, by name or by number");
}

struct TrainingFiles {
  LabelledFiles train;
  std::optional<LabelledFiles> test;
};

inline TrainingFiles training_files(const DataPath& data, const std::optional<DataPath>& test) {
  if (!data.labels && std::filesystem::is_regular_file(data.path)) expect_array(data.path);
  const auto folder = folder_of(data, "`labels`");
  if (folder && !folder->train) fail(data.path, "holds test files but no training files");
  TrainingFiles files = folder ? TrainingFiles{*folder->train, folder->test}
                               : TrainingFiles{{data.path, data.labels.value_or("")}, {}};
  if (test) files.test = test_files(*test, "`test_labels`");
  return files;
}

}  // namespace troupe
