#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "troupe/analysis/rows.hpp"

namespace troupe {

/// What `train` and `compare` take: a table or a data set, and perhaps other rows to score on.
/// It refers to a table that is not a temporary.
struct TrainingData {
  std::shared_ptr<const Table> table;
  std::optional<Dataset> arrays;
  /// Opens the test rows, for a model of which all but the operations is known.
  std::function<Rows(const ModelParts&)> test;
  /// Whether it can do so only once, as for a pipe.
  bool test_once = false;
  /// From reading it.
  std::vector<std::string> notices;

  // NOLINTBEGIN(google-explicit-constructor)
  TrainingData(const Table& rows) : table(std::shared_ptr<void>(), &rows), notices(rows.notices) {}
  TrainingData(Table&& rows)
      : table(std::make_shared<const Table>(std::move(rows))), notices(table->notices) {}
  TrainingData(Dataset rows) : arrays(std::move(rows)) {}
  // NOLINTEND(google-explicit-constructor)

  /// Training rows, and test rows of the same kind.
  TrainingData(TrainingData training, const TrainingData& tested)
      : TrainingData(std::move(training)) {
    if ((table == nullptr) != (tested.table == nullptr))
      fail("train", "expected two tables, or two data sets");
    if (arrays && tested.arrays &&
        (arrays->task() != tested.arrays->task() ||
         arrays->features() != tested.arrays->features() ||
         arrays->inputs().scale() != tested.arrays->inputs().scale())) {
      fail("train", "the test rows have another task, width or scale than the training rows");
    }
    test = [tested](const ModelParts& model) {
      return tested.arrays ? rows_of(*tested.arrays) : rows_of(*tested.table, model);
    };
  }
};

}  // namespace troupe
