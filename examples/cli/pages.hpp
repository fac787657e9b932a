#pragma once

// What `--report` and `--charts` write. Each does nothing unless its option is given.

#include <filesystem>
#include <string>
#include <vector>

#include "rows.hpp"
#include "troupe/compare/comparison.hpp"

namespace troupe::cli {

/// Checks, before any work, that they can be written and would replace nothing of this run's.
void expect_pages(const Options& options, const std::vector<std::filesystem::path>& inputs);

struct Training {
  const Recipe& recipe;
  const std::vector<EpochReport>& epochs;
  Index rows;
  /// Of the saved model.
  std::string path;
};

/// Without test data, `results` holds at most the experts' shares.
void write_training_page(const Options& options, const Training& training, const Model& model,
                         const Results& results);

void write_evaluation_page(const Options& options, const Model& model, const Results& results);

void write_comparison_pages(const Options& options, const Recipe& recipe,
                            const Comparison& comparison);

}  // namespace troupe::cli
