#pragma once

// The files that a command reads and writes.

#include <atomic>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "commands.hpp"
#include "troupe/model.hpp"
#include "troupe/train/state.hpp"

namespace troupe::cli {

/// Checks that the file that `option` names can be written, and is not one of the inputs.
void expect_output(const char* option, const std::string& path,
                   const std::vector<std::filesystem::path>& inputs);

/// Checks that it is not where this run puts something else, which need not exist yet.
void expect_apart(const char* option, const std::string& path, const char* what,
                  const std::string& other);

/// Both for the model that training saves.
void expect_out(const Options& options, const std::vector<std::filesystem::path>& inputs);

std::optional<DataPath> test_path(const Options& options);

/// Every file that training reads.
std::vector<std::filesystem::path> training_inputs(const Options& options);

/// The model, and every file that scoring it reads.
std::vector<std::filesystem::path> evaluation_inputs(const Options& options);

/// What `--checkpoint` names.
Checkpoint open_checkpoint(const Options& options, const std::atomic<bool>& stop);

Model load_model(const std::string& path);

/// The text of each label, in order.
std::vector<std::string> label_names(const Model& model);

/// Saves to `out` or else under a name that is not taken, and returns the path.
std::string save_model(const Model& model, const std::optional<std::string>& out);

}  // namespace troupe::cli
