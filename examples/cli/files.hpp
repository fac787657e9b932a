#pragma once

// From the paths on the command line to data and models, and back.

#include <atomic>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "commands.hpp"
#include "troupe/io/labelled_files.hpp"
#include "troupe/model.hpp"
#include "troupe/train/state.hpp"

namespace troupe::cli {

struct TrainingFiles {
  LabelledFiles train;
  std::optional<LabelledFiles> test;
};

/// Checks that the file that `option` names can be written, and is not one of the inputs.
void expect_output(const char* option, const std::string& path,
                   const std::vector<std::filesystem::path>& inputs);

/// Checks that it is not where this run puts something else, which need not exist yet.
void expect_apart(const char* option, const std::string& path, const char* what,
                  const std::string& other);

/// Both for the model that training saves.
void expect_out(const Options& options, const std::vector<std::filesystem::path>& inputs);

TrainingFiles training_files(const Options& options);

/// Every file that training reads.
std::vector<std::filesystem::path> training_inputs(const Options& options);

/// The model, and every file that scoring it reads.
std::vector<std::filesystem::path> evaluation_inputs(const Options& options);

/// A file with the labels that `option` named, or a folder's test files.
LabelledFiles test_files(const DataOptions& data, const char* option);

/// Visits a file's samples, or a folder's test samples: as `read_in_blocks` does.
void read_unlabelled(const std::string& path, Index rows,
                     const std::function<void(SampleArray)>& visit);

/// What `--checkpoint` names.
Checkpoint open_checkpoint(const Options& options, const std::atomic<bool>& stop);

Model load_model(const std::string& path);

/// The text of each label, in order.
std::vector<std::string> label_names(const Model& model);

/// Saves to `out` or else under a name that is not taken, and returns the path.
std::string save_model(const Model& model, const std::optional<std::string>& out);

}  // namespace troupe::cli
