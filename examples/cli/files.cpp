#include "files.hpp"

#include <filesystem>

#include "output.hpp"
#include "troupe/io.hpp"

namespace troupe::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* default_out = "model.safetensors";

/// The files in a folder, or nothing if `data` names a file with its labels.
std::optional<ImageFolder> folder_of(const DataOptions& data, const char* labels_option) {
  if (fs::is_directory(data.path)) {
    if (data.labels) fail(labels_option, "does not apply to a folder, which holds its own labels");
    return find_image_files(data.path);
  }
  if (!data.labels) {
    // A missing or unreadable file is the more useful complaint.
    InputFile file(data.path);
    read_array_header(file);
    fail(data.path, "has no labels; name their file with ", labels_option);
  }
  return {};
}

void expect_not_input(const std::string& out, const LabelledFiles& files) {
  for (const fs::path& input : {files.samples, files.labels}) {
    if (std::error_code unknown; fs::equivalent(out, input, unknown)) {
      fail("--out", out, " is an input of this run; expected another path");
    }
  }
}

}  // namespace

TrainingFiles training_files(const Options& options) {
  const auto folder = folder_of(options.data, "--labels");
  if (folder && !folder->train) fail(options.data.path, "holds test files but no training files");
  TrainingFiles files = folder ? TrainingFiles{*folder->train, folder->test}
                               : TrainingFiles{{options.data.path, *options.data.labels}, {}};
  if (options.test) files.test = test_files({*options.test, options.test_labels}, "--test-labels");

  if (options.out) {
    expect_not_input(*options.out, files.train);
    if (files.test) expect_not_input(*options.out, *files.test);
    expect_writable(*options.out);
  } else {
    fs::remove(claim_unused(default_out));
  }
  return files;
}

LabelledFiles test_files(const DataOptions& data, const char* option) {
  const auto folder = folder_of(data, option);
  if (!folder) return {data.path, *data.labels};
  if (!folder->test) fail(data.path, "holds training files but no test files; name a file");
  return *folder->test;
}

SampleArray read_unlabelled(const std::string& path) {
  if (!fs::is_directory(path)) return read_samples(InputFile(path));
  return read_samples(InputFile(test_files({path, {}}, "").samples));
}

void expect_features(const SampleArray& samples, Index features) {
  if (const Index found = samples.inputs.view().cols(); found != features) {
    fail(samples.name, "has ", found, " values in a sample; the model takes ", features);
  }
}

Model load_model(const std::string& path) { return load(path); }

std::string save_model(const Model& model, const std::optional<std::string>& out) {
  const fs::path path = out ? fs::path(*out) : claim_unused(default_out);
  try {
    save(model, path);
  } catch (...) {
    if (!out) fs::remove(path);
    throw;
  }
  if (!out && path != default_out) notice(default_out, " exists, so this model is ", path.string());
  return path.string();
}

}  // namespace troupe::cli
