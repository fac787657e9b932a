#pragma once

// Rows to run a model on, a block at a time. troupe/io/rows.hpp takes them from files.

#include <algorithm>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "troupe/data/target_array.hpp"
#include "troupe/model.hpp"
#include "troupe/table/labels.hpp"
#include "troupe/table/table_data.hpp"

namespace troupe {

/// What is known of rows once all are read.
struct Truth {
  TargetArray targets{};
  /// The text of those of a table's labels that the model does not know.
  std::map<int, std::string> unseen_names{};
  std::vector<std::string> notices{};
};

/// Calls its argument on each block in order. Call it once.
using Rows = std::function<Truth(const std::function<void(SampleView)>&)>;

enum class Labels { ignored, needed };

/// How many rows of `width` values make a block.
inline Index block_rows(Index width) { return divide_up(1 << 20, std::max<Index>(width, 256)); }

/// Calls `rows(visit)`. If a prediction overflows, the error counts rows from the first block.
inline Truth for_each_block(const Rows& rows, const std::function<void(SampleView)>& visit) {
  Index first = 0;
  try {
    return rows([&](SampleView x) { visit(x), first += x.rows(); });
  } catch (const Overflow& error) {
    throw Overflow(first + error.row);
  }
}

/// Of some rows. It is empty if the samples have none.
inline MatrixOf<double> doubles_of(SampleView x, std::span<const int> rows) {
  if (!x.doubles) return {};
  MatrixOf<double> some(std::ssize(rows), x.cols());
  for (Index r = 0; r < some.rows(); ++r)
    std::copy_n(x.doubles.row(0, rows[r]), x.cols(), &some(r, 0));
  return some;
}

/// A data set's rows, with their targets.
inline Rows rows_of(const Dataset& data) {
  return [data](const auto& visit) {
    const Index block = block_rows(data.features());
    for (Index first = 0; first < data.size(); first += block) {
      const auto rows = std::span(data.rows()).subspan(first, std::min(block, data.size() - first));
      const SampleView all = data.inputs().view();
      Rounded x(Matrix(std::ssize(rows), all.cols()));
      cpu::gather(all, rows, 1, view_of(x.floats));
      x.doubles = doubles_of(all, rows);
      visit(samples_of(x));
    }
    Truth truth{{"the rows", targets_of(data)}};
    truth.targets.names = data.label_names();
    return truth;
  };
}

/// Gives labels that are words the numbers that a model has for them.
inline Truth matched_to(const ModelParts& model, Truth truth) {
  TargetArray& targets = truth.targets;
  if (model.table || model.labels.empty() || targets.values.cols() != 1 ||
      targets.names == model.label_names)
    return truth;
  LabelMatcher matcher(model.labels, model.label_names, {.missing = {}});
  for (double& value : targets.values.reshaped()) {
    value = matcher(targets.names.empty() ? cells::number_text(value)
                                          : targets.names.at(static_cast<std::size_t>(value)));
  }
  targets.names = model.label_names;
  truth.unseen_names = matcher.unseen();
  return truth;
}

/// The targets of some of a table's rows. It drops the rows that lack one.
inline Truth truth_in(const Table& table, const ModelParts& model, std::vector<int>& rows) {
  std::vector<const Column*> columns;
  for (const std::string& name : model.table->targets) {
    const Column* column = columns.emplace_back(&column_named(table, name));
    if (model.task == Task::regression) read_target(*column, model.task);
  }
  Truth truth;
  const auto skipped = std::erase_if(rows, [&](int row) {
    return std::ranges::any_of(columns, [&](const Column* of) { return is_gap(of->values[row]); });
  });
  if (skipped > 0)
    truth.notices.push_back(message("test rows without a target, skipped: ", skipped));
  if (rows.empty()) fail("table", "has no rows with a target");
  LabelMatcher matcher(model.labels, model.label_names, model.table->spelling);
  truth.targets = {"the table", MatrixOf<double>(rows.size(), columns.size())};
  double* next = truth.targets.values.data();
  for (const int row : rows) {
    for (const Column* column : columns) {
      *next++ =
          model.task == Task::regression
              ? column->values[row]
              : matcher(column->text(row), column->words.empty() ? '.' : column->notation.decimal);
    }
  }
  truth.unseen_names = matcher.unseen();
  return truth;
}

/// A table's rows, or some of them, for a model of a table. The table must outlast the result.
inline Rows rows_of(const Table& table, const ModelParts& model, Labels labels = Labels::needed,
                    std::vector<int> rows = {}) {
  if (!model.table) fail("predict", "this model was not trained on a table");
  if (rows.empty()) rows = row_numbers(table.rows);
  expect_read_alike(table, *model.table);
  Truth truth = labels == Labels::needed ? truth_in(table, model, rows) : Truth{};
  return [&table, encoding = *model.table, rows = std::move(rows),
          truth](const auto& visit) -> Truth {
    const Index block = block_rows(encoding.width());
    for (Index first = 0; first < std::ssize(rows); first += block) {
      const Matrix x =
          encode_rows(table, encoding,
                      std::span(rows).subspan(first, std::min(block, std::ssize(rows) - first)));
      visit({.floats = view_of(x)});
    }
    return truth;
  };
}

}  // namespace troupe
