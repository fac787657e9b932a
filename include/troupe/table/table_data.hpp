#pragma once

// From a table to a data set.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "troupe/data/split.hpp"
#include "troupe/table/learn.hpp"
#include "troupe/table/target.hpp"

namespace troupe {

/// Columns are given by name, or by number from 1.
struct TableOptions {
  std::string target;
  /// If empty, it is worked out from the target's values.
  std::optional<Task> task{};
  /// A column of row weights.
  std::string weight{};
  /// The fraction of the rows to keep out of training, for a test.
  double holdout = 0;
};

/// How a table will be trained on. The encoding must not see the rows that will validate.
struct EncodingOptions {
  /// The most ramps for each column of numbers. With 0 they are standardised.
  Index bins = 0;
  /// As in `FitOptions`.
  double validation = 0;
  std::uint64_t seed = 0;
  /// A table whose inputs would need more memory than this as floats is held as bytes, and given
  /// fewer of them.
  Index most_bytes = Index{256} << 20;
};

struct TableData {
  /// The training and validation rows.
  Dataset training;
  /// The table's rows that are held out, and the label or number of each.
  std::vector<int> test_rows;
  std::vector<double> test_targets;
  TableEncoding encoding;
  std::vector<std::string> label_names;
  /// What was made of each of the table's columns, in a few words.
  std::vector<std::string> summaries;
  std::vector<std::string> notices;
};

/// Encodes rows of the table that the encoding was learned from, as floats or as bytes of 1/255.
template <class Result = Matrix>
Result encode_rows(const Table& table, const TableEncoding& encoding, std::span<const int> rows) {
  struct Source {
    const Numbers* values;
    std::vector<Index> places;
  };
  std::map<std::string_view, const Column*> named;
  for (const Column& column : table.columns) named.emplace(column.name, &column);
  std::vector<Source> sources;
  for (const ColumnEncoding& column : encoding.columns) {
    const Column& from = *named.at(column.name);
    Source& source = sources.emplace_back(Source{&from.values, {column.category.place("")}});
    for (const Word& word : from.words) source.places.push_back(column.category.place(word.key));
  }
  Result x(std::ssize(rows), encoding.width());
  std::vector<float> line(static_cast<std::size_t>(x.cols()));
  for (Index r = 0; r < x.rows(); ++r) {
    std::ranges::fill(line, 0.0F);
    float* out = line.data();
    for (const Source* source = sources.data(); const ColumnEncoding& column : encoding.columns) {
      const double value = (*source->values)[rows[r]];
      if (column.type == ColumnType::category) {
        const Index word = is_gap(value) ? 0 : static_cast<Index>(value) + 1;
        column.category.encode(source->places[word], out);
      } else {
        column.number.encode(value, out);
      }
      out += column.width();
      ++source;
    }
    std::ranges::transform(line, &x(r, 0), [](float value) {
      if constexpr (std::same_as<Result, Matrix>)
        return value;
      else
        return static_cast<unsigned char>((510 * value + 1) / 2);
    });
  }
  return x;
}

namespace learning {

/// The targets and weights, with no inputs yet.
inline Dataset outline(const Target& target, const Column* weight) {
  const Index rows = std::ssize(target.rows);
  const Eigen::Map<const Eigen::VectorXd> values(target.values.data(), rows);
  Pixels blank{ByteMatrix::Zero(rows, 1)};
  Dataset data = target.task == Task::regression
                     ? regression(std::move(blank), values.cast<float>())
                     : classification(std::move(blank), values.cast<int>());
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

/// Narrows the encoding of a wide table, which would be slow, and of a long one, which would not
/// fit in memory.
inline EncodingPlan plan_encoding(const Table& table, const EncodingOptions& options) {
  constexpr Index most_inputs = 2048;
  // A lone column of 1, 2, 3 is there to be learned from.
  EncodingPlan plan{.bins = options.bins, .keep_ids = table.columns.size() == 2};
  const auto width = [&] {
    Index total = 0;
    for (const Column& column : table.columns) {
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
  const Index bytes_a_row = options.most_bytes / table.rows;
  if (4 * width() > bytes_a_row) {
    plan.scaled = options.bins == 0;
    narrow_to(plan.scaled ? bytes_a_row / 4 : bytes_a_row, std::min<Index>(plan.bins, 4));
  }
  return plan;
}

}  // namespace learning

inline TableData encode_table(const Table& table, const TableOptions& options,
                              const EncodingOptions& training) {
  expect(training.bins >= 0 && training.bins <= 1024, "table", "bins", training.bins, "0 to 1024");
  TableEncoding encoding{{}, {}, names_of(table), table.has_header, table.spelling};
  const Column* target_column = &table.columns[find_column(encoding.names, options.target)];
  const Column* weight_column = options.weight.empty()
                                    ? nullptr
                                    : &table.columns[find_column(encoding.names, options.weight)];
  encoding.target = target_column->name;
  const Target target = read_target(*target_column, options.task);
  std::vector<std::string> notices;
  if (const Index skipped = table.rows - std::ssize(target.rows); skipped > 0) {
    notices.push_back(message("rows without a target, skipped: ", skipped));
  }

  const auto [kept, test] =
      split(learning::outline(target, weight_column), options.holdout, training.seed);
  const std::vector<int> rows =
      learning::table_rows(target, split(kept, training.validation, training.seed).kept);
  const EncodingPlan plan = learning::plan_encoding(table, training);
  std::vector<std::string> summaries;
  for (const Column& column : table.columns) {
    if (&column == target_column || &column == weight_column) {
      summaries.push_back(&column == target_column ? target.summary : "row weights");
      continue;
    }
    LearnedColumn learned = learn_column(column, rows, plan);
    summaries.push_back(std::move(learned.summary));
    if (!learned.encoding) continue;
    encoding.columns.push_back(std::move(*learned.encoding));
    if (copies_target(column, target)) {
      notices.push_back(message("warning: column ", cells::quote(column.name),
                                " copies the target; --ignore it unless new rows will have it"));
    }
  }
  if (encoding.columns.empty()) {
    fail("table", "no column is left to learn from: all but the target are empty, constant, ids, ",
         "free text or ignored; --numeric or --categorical keeps one");
  }
  // Ordered by content, the inputs do not depend on the columns' order or names.
  std::ranges::stable_sort(encoding.columns, [](const auto& a, const auto& b) {
    return std::pair(a.number.content(), a.category.content()) <
           std::pair(b.number.content(), b.category.content());
  });

  Dataset data = kept.with_inputs(
      plan.scaled ? Inputs(encode_rows(table, encoding, target.rows))
                  : Inputs(Pixels{encode_rows<ByteMatrix>(table, encoding, target.rows)}));
  std::vector<int> test_rows;
  std::vector<double> test_targets;
  for (const int row : test.rows()) {
    test_rows.push_back(target.rows[row]);
    test_targets.push_back(target.values[row]);
  }
  return {std::move(data),    std::move(test_rows), std::move(test_targets), std::move(encoding),
          target.label_names, std::move(summaries), std::move(notices)};
}

}  // namespace troupe
