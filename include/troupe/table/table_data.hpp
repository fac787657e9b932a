#pragma once

// From a table to a data set.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "troupe/data/split.hpp"
#include "troupe/table/learn.hpp"
#include "troupe/table/target.hpp"

namespace troupe {

/// Columns are given by name, or by number from 1.
struct TableOptions {
  /// Several numeric ones have commas between them.
  std::string target;
  /// If empty, it is worked out from the target's values.
  std::optional<Task> task{};
  /// A column of row weights.
  std::string weight{};
  /// The fraction of the rows to keep out of training, for a test.
  double holdout = 0;
  /// Columns to leave out.
  std::vector<std::string> ignore{};
};

/// How a table will be trained on. The encoding must not see the rows that will validate.
struct EncodingOptions {
  /// The most ramps for each column of numbers. With 0 they are standardised.
  Index bins = 0;
  /// As in `FitOptions`.
  double validation = 0;
  std::uint64_t seed = 0;
  /// Limits rows times inputs, and so the work of an epoch. From a quarter of it on, a number gives
  /// only its ramps.
  Index most_values = Index{256} << 20;
};

struct TableData {
  /// The training and validation rows, with their input layers.
  Dataset training;
  /// The table's rows that are held out.
  std::vector<int> test_rows;
  TableEncoding encoding;
  std::vector<std::string> label_names;
  /// What was made of each of the table's columns, in a few words.
  std::vector<std::string> summaries;
  std::vector<std::string> notices;
};

/// The column of that name, in any spelling.
inline const Column& column_named(const Table& table, const std::string& name) {
  const Index place = find_name(table.columns, name, &Column::name);
  if (place < 0) fail("table", "there is no column ", cells::quote(name));
  const Column& column = table.columns[place];
  if (!column.unusable.empty())
    fail("table", "column ", cells::quote(name), " is unusable: ", column.unusable);
  return column;
}

/// The key of the word, or of the number, in a row.
inline std::string key_in(const Column& column, Index row) {
  const double value = column.values[row];
  if (is_gap(value)) return {};
  if (column.type != ColumnType::category) return cells::number_text(value);
  return column.words[static_cast<std::size_t>(value)].key;
}

/// Writes a column's values for some rows, from `out` on in each.
inline void encode_column(const Column& from, const ColumnEncoding& column,
                          std::span<const int> rows, View out) {
  if (column.type != ColumnType::category) {
    for (Index r = 0; r < out.rows; ++r) {
      const double value = from.values[rows[r]];
      if (from.type != column.type && !is_gap(value)) {
        fail("table", "column ", cells::quote(from.name), " is of another type; expected ",
             expected_in(column.type));
      }
      column.encode(value, out.row(0, r));
    }
    return;
  }
  std::vector<Index> codes(from.words.size(), -1);
  for (Index r = 0; r < out.rows; ++r) {
    const double value = from.values[rows[r]];
    Index once = -1;
    Index& code = codes.empty() || is_gap(value) ? once : codes[static_cast<std::size_t>(value)];
    if (code < 0) code = column.code(key_in(from, rows[r]));
    out(0, r, 0) = static_cast<float>(code);
  }
}

/// Rows of a table as a model's samples. Columns are matched by name.
inline Matrix encode_rows(const Table& table, const TableEncoding& encoding,
                          std::span<const int> rows) {
  std::map<std::string_view, const Column*> named;
  for (const Column& column : table.columns) {
    if (column.unusable.empty()) named.emplace(column.name, &column);
  }
  std::vector<const Column*> sources;
  for (const ColumnEncoding& column : encoding.columns) {
    sources.push_back(named.contains(column.name) ? named[column.name]
                                                  : &column_named(table, column.name));
  }
  Matrix x(std::ssize(rows), encoding.width());
  // A few thousand rows stay in cache while each column is written.
  for (Index first = 0; first < x.rows(); first += 4096) {
    const auto some = rows.subspan(first, std::min<Index>(4096, x.rows() - first));
    View out = view_of(x).middle_rows(first, std::ssize(some));
    for (std::size_t c = 0; c < sources.size(); out.data += encoding.columns[c++].width()) {
      encode_column(*sources[c], encoding.columns[c], some, out);
    }
  }
  return x;
}

namespace learning {

/// The targets and weights, with no inputs yet.
inline Dataset outline(const Target& target, const Column* weight) {
  const Index rows = std::ssize(target.rows);
  const auto values = as_rows(target.values, std::ssize(target.values) / rows);
  Matrix blank = Matrix::Zero(rows, 1);
  Dataset data = target.task == Task::regression
                     ? regression(std::move(blank), values.cast<float>())
                     : classification(std::move(blank), target.values);
  if (weight == nullptr) return data;
  Eigen::VectorXf weights(rows);
  for (Index i = 0; i < rows; ++i) {
    const bool numbers = weight->type == ColumnType::number && weight->unusable.empty();
    const double value = numbers ? weight->values[target.rows[i]] : no_number;
    if (is_gap(value) || value < 0) {
      fail("weight", "column ", cells::quote(weight->name), " has no number from 0 up in row ",
           target.rows[i] + 1, " of the data");
    }
    weights[i] = static_cast<float>(value);
  }
  return data.weighted(std::move(weights));
}

/// The table's rows, in its order, that a set's rows stand for.
inline std::vector<int> table_rows(const Target& target, const Dataset& data) {
  std::vector<int> rows;
  for (const int row : data.rows()) rows.push_back(target.rows[row]);
  std::ranges::sort(rows);
  return rows;
}

/// Gives a wide table fewer inputs, and a long one too, since either would be slow.
inline EncodingPlan plan_encoding(const Table& table, const std::vector<Index>& ignored,
                                  const EncodingOptions& options) {
  constexpr Index most_inputs = 2048;
  // A lone column of 1, 2, 3 is there to be learned from.
  EncodingPlan plan{.bins = options.bins, .keep_ids = table.columns.size() == 2};
  const auto width = [&] {
    Index total = 0;
    for (Index c = 0; const Column& column : table.columns) {
      if (std::ranges::binary_search(ignored, c++)) continue;
      const std::size_t words = column.words.size();
      const auto bits = static_cast<Index>(std::bit_width(words));
      const Index category = std::ssize(column.words) > plan.most_one_hot ? bits : Index(words);
      if (column.unusable.empty()) total += words > 0 ? category : std::max<Index>(plan.bins, 1);
    }
    return total;
  };
  const auto narrow_to = [&](Index most, Index least_bins) {
    while (width() > most && (plan.most_one_hot > 4 || plan.bins > least_bins)) {
      if (plan.most_one_hot > std::max<Index>(2 * plan.bins, 4) || plan.bins <= least_bins) {
        plan.most_one_hot /= 2;
      } else {
        --plan.bins;
      }
    }
  };
  narrow_to(most_inputs, std::min<Index>(options.bins, 1));
  const Index most_in_a_row = options.most_values / table.rows;
  if (4 * width() > most_in_a_row) {
    plan.scaled = options.bins == 0;
    narrow_to(plan.scaled ? most_in_a_row / 4 : most_in_a_row, std::min<Index>(plan.bins, 4));
  }
  return plan;
}

}  // namespace learning

inline TableData encode_table(const Table& table, const TableOptions& options,
                              const EncodingOptions& training) {
  expect(training.bins >= 0 && training.bins <= 1024, "table", "bins", training.bins, "0 to 1024");
  TableEncoding encoding{{}, {}, names_of(table), table.has_header, table.spelling};
  const std::vector<Index> targets = find_targets(encoding.names, options.target);
  for (const Index place : targets) encoding.targets.push_back(encoding.names[place]);
  const Target target = read_targets(table, targets, options.task);
  // What a column is that the network does not get.
  std::vector<std::string> summaries(table.columns.size());
  std::vector<Index> ignored;
  for (const std::string& name : options.ignore) {
    summaries[ignored.emplace_back(find_column(encoding.names, name))] = "ignored: as asked";
  }
  std::ranges::sort(ignored);
  const Index weights = options.weight.empty() ? -1 : find_column(encoding.names, options.weight);
  if (weights >= 0) summaries[weights] = "row weights";
  for (const Index place : targets) summaries[place] = target.summary;
  std::vector<std::string> notices;
  if (const Index skipped = table.rows - std::ssize(target.rows); skipped > 0) {
    notices.push_back(message("rows without a target, skipped: ", skipped));
  }

  const auto [kept, test] =
      split(learning::outline(target, weights < 0 ? nullptr : &table.columns[weights]),
            options.holdout, training.seed);
  const std::vector<int> rows =
      learning::table_rows(target, split(kept, training.validation, training.seed).kept);
  const EncodingPlan plan = learning::plan_encoding(table, ignored, training);
  std::vector<ColumnInputs> inputs;
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    if (!summaries[c].empty()) continue;
    const Column& column = table.columns[c];
    LearnedColumn learned = learn_column(column, rows, plan);
    summaries[c] = std::move(learned.summary);
    if (!learned.inputs) continue;
    inputs.push_back(std::move(*learned.inputs));
    for (std::size_t output = 0; output < targets.size(); ++output) {
      if (!copies_target(column, target, output)) continue;
      notices.push_back(message("warning: column ", cells::quote(column.name),
                                " copies the target; `ignore` it unless new rows will have it"));
    }
  }
  if (inputs.empty()) {
    fail("table", "no column is left to learn from: all but the target are empty, constant, ids, ",
         "free text or ignored; `numeric` or `categorical` keeps one");
  }
  // Ordered by content, the inputs do not depend on the columns' order or names.
  std::ranges::stable_sort(inputs,
                           [](const auto& a, const auto& b) { return a.content() < b.content(); });
  Operations layers = lay_out(inputs, encoding);

  const Dataset data = kept.with_inputs(encode_rows(table, encoding, target.rows));
  std::vector<int> test_rows;
  for (const int row : test.rows()) test_rows.push_back(target.rows[row]);
  return {data.with_input_layers(std::move(layers)),
          std::move(test_rows),
          std::move(encoding),
          target.label_names,
          std::move(summaries),
          std::move(notices)};
}

}  // namespace troupe
