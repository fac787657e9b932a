#pragma once

// What `--report` and `--charts` write. Each does nothing unless its option is given.

#include <filesystem>
#include <string>
#include <vector>

#include "commands.hpp"
#include "troupe/compare/comparison.hpp"

namespace troupe {
struct Trained;
}

namespace troupe::cli {

/// Checks, before any work, that they can be written and would replace nothing of this run's.
void expect_pages(const Options& options, const std::vector<std::filesystem::path>& inputs);

/// `rows` trained the model, which is saved as `path`.
void write_training_page(const Options& options, const Trained& run, Index rows,
                         const std::string& path);

void write_evaluation_page(const Options& options, const Model& model, const Results& results);

/// `first` are the settings of its first run.
void write_comparison_pages(const Options& options, const Settings& first,
                            const Comparison& comparison);

}  // namespace troupe::cli
