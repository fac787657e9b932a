#include "files.hpp"

#include <filesystem>

#include "output.hpp"
#include "troupe/io/checkpoint.hpp"
#include "troupe/io/model_file.hpp"

namespace troupe::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* default_out = "model.safetensors";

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

std::optional<DataPath> test_path(const Options& options) {
  if (!options.test) return {};
  return DataPath{*options.test, options.test_labels};
}

std::vector<fs::path> training_inputs(const Options& options) {
  if (!options.grid.target.empty()) return {options.data.path, options.test.value_or("")};
  const auto [train, given_test] = training_files(options.data, test_path(options));
  const LabelledFiles test = given_test.value_or(train);
  std::vector<fs::path> inputs = train.more;
  inputs.insert(inputs.end(), {train.samples, train.labels, test.samples, test.labels});
  return inputs;
}

std::vector<fs::path> evaluation_inputs(const Options& options) {
  const DataPath& data = options.data;
  // DATA may be a pipe, which must not be read here.
  if (!fs::is_directory(data.path)) return {options.model, data.path, data.labels.value_or("")};
  const LabelledFiles test = test_files(data);
  return {options.model, test.samples, test.labels};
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
