#include "files.hpp"

#include <filesystem>

#include "output.hpp"
#include "troupe/io/checkpoint.hpp"
#include "troupe/io/image_folder.hpp"
#include "troupe/io/model_file.hpp"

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
    if (holds_labels(file)) return {};
    read_array_header(file);
    fail(data.path, "has no labels; name their file with ", labels_option);
  }
  return {};
}

/// Text must be a table, which lacks its --target.
void expect_array(const std::string& path) {
  InputFile file(path);
  if (is_array(file) || holds_labels(file)) return;
  refuse_packed(file);
  const std::string_view start = file.peek(64);
  if (start.empty() || start.find('\0') != std::string_view::npos) return;
  fail(path, "looks like a table; name the column to predict with --target, by name or by number");
}

}  // namespace

void expect_output(const char* option, const std::string& path,
                   const std::vector<fs::path>& inputs) {
  for (const fs::path& input : inputs) {
    if (std::error_code unknown; fs::equivalent(path, input, unknown)) {
      fail(option, path, " is an input of this run; expected another path");
    }
  }
  expect_writable(path);
}

void expect_apart(const char* option, const std::string& path, const char* what,
                  const std::string& other) {
  const auto place = [](const std::string& of) { return fs::weakly_canonical(fs::absolute(of)); };
  if (place(path) == place(other)) {
    fail(option, path, " is where the ", what, " goes; expected another path");
  }
}

void expect_out(const Options& options, const std::vector<fs::path>& inputs) {
  const std::string out = options.out.value_or(default_out);
  if (options.checkpoint) expect_apart("--checkpoint", *options.checkpoint, "model", out);
  if (options.report) expect_apart("--report", *options.report, "model", out);
  if (options.out) return expect_output("--out", out, inputs);
  fs::remove(claim_unused(default_out));
}

TrainingFiles training_files(const Options& options) {
  if (!options.data.labels && fs::is_regular_file(options.data.path))
    expect_array(options.data.path);
  const auto folder = folder_of(options.data, "--labels");
  if (folder && !folder->train) fail(options.data.path, "holds test files but no training files");
  TrainingFiles files =
      folder ? TrainingFiles{*folder->train, folder->test}
             : TrainingFiles{{options.data.path, options.data.labels.value_or("")}, {}};
  if (options.test) files.test = test_files({*options.test, options.test_labels}, "--test-labels");
  return files;
}

std::vector<fs::path> training_inputs(const Options& options) {
  if (options.target) return {options.data.path, options.test.value_or("")};
  const auto [train, given_test] = training_files(options);
  const LabelledFiles test = given_test.value_or(train);
  std::vector<fs::path> inputs = train.more;
  inputs.insert(inputs.end(), {train.samples, train.labels, test.samples, test.labels});
  return inputs;
}

std::vector<fs::path> evaluation_inputs(const Options& options) {
  const DataOptions& data = options.data;
  // DATA may be a pipe, which must not be read here.
  if (!fs::is_directory(data.path)) return {options.model, data.path, data.labels.value_or("")};
  const LabelledFiles test = test_files(data, "--labels");
  return {options.model, test.samples, test.labels};
}

LabelledFiles test_files(const DataOptions& data, const char* option) {
  const auto folder = folder_of(data, option);
  if (!folder) return {data.path, data.labels.value_or("")};
  if (!folder->test) fail(data.path, "holds training files but no test files; name a file");
  return *folder->test;
}

void read_unlabelled(const std::string& path, Index rows,
                     const std::function<void(SampleArray)>& visit) {
  const LabelledFiles files =
      fs::is_directory(path) ? test_files({path, {}}, "") : LabelledFiles{path};
  read_in_blocks(files, rows, visit);
}

Checkpoint open_checkpoint(const Options& options, const std::atomic<bool>& stop) {
  CheckpointOptions chosen{.stop = &stop};
  chosen.seconds = options.checkpoint_every.value_or(chosen.seconds);
  return checkpoint(*options.checkpoint, chosen);
}

Model load_model(const std::string& path) { return load(path); }

std::vector<std::string> label_names(const Model& model) {
  std::vector<std::string> names;
  for (Index c = 0; c < std::ssize(model.labels()); ++c) names.push_back(model.label_name(c));
  return names;
}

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
