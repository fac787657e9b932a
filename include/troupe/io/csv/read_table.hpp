#pragma once

#include <algorithm>
#include <filesystem>
#include <new>
#include <utility>
#include <vector>

#include "troupe/io/csv/row_gatherer.hpp"
#include "troupe/io/version_1/columns.hpp"
#include "troupe/table/target.hpp"

namespace troupe {

inline bool has_fractions(const TableReader& reader, Index column) {
  return std::ranges::any_of(reader.sample(), [&](const csv::SampleRow& row) {
    return column < std::ssize(row.cells) &&
           !is_whole(reader.notations()[column].number(row.cells[column]).value_or(0));
  });
}

/// Reads a table of separated text, plain or gzipped, into memory.
inline Table read_table(InputFile file, ReadOptions options = {}) {
  if (!options.target.empty()) {
    const auto parts = formatting::split(options.target, ',');
    options.known_names.insert(options.known_names.end(), parts.begin(), parts.end());
    if (parts.size() > 1) options.known_names.push_back(options.target);
  }
  TableReader reader(std::move(file), options);
  std::vector<csv::ColumnBuilder> columns;
  const Index labels = find_name(reader.names(), options.target);
  for (Index c = 0; c < std::ssize(reader.names()); ++c) {
    std::vector<columns::Cell> sample;
    for (const csv::SampleRow& row : reader.sample()) {
      if (c < std::ssize(row.cells)) sample.push_back({row.cells[c]});
    }
    columns.emplace_back(reader.names()[c], sample, reader.notations()[c], options.spelling,
                         c == labels);
    if (options.version_1)
      version_1::give_type(columns.back(), sample, reader.notations()[c], options.spelling);
  }
  for (const Index place : reader.nominal()) {
    // A fault in the names leaves no columns, and reading names it.
    if (place < std::ssize(columns)) columns[place].fix_type(ColumnType::category);
  }
  // The label 1.10 keeps its text.
  if (options.task == Task::classification && labels >= 0 && has_fractions(reader, labels)) {
    columns[labels].fix_type(ColumnType::category);
  }
  const auto named = [&](const std::string& name) -> csv::ColumnBuilder& {
    return columns[find_column(reader.names(), name)];
  };
  for (const auto& name : options.numeric) named(name).declare(ColumnType::number);
  const bool numeric_target = options.task == Task::regression;
  // Otherwise the target is looked for later, so that what is wrong with the file is said first.
  if (numeric_target || options.target.find(',') != std::string::npos) {
    const std::vector<Index> targets = find_targets(reader.names(), options.target);
    for (const Index place : targets) {
      if (numeric_target || targets.size() > 1) columns[place].declare(ColumnType::number);
    }
  }
  for (const auto& name : options.categorical) named(name).declare(ColumnType::category);
  const bool splits = !options.split_by.empty() && options.split_by != "none";
  for (const auto& name : options.ignore) {
    named(name).ignore(splits && &named(name) == &named(options.split_by));
  }

  Table table{.has_header = reader.has_header(),
              .spelling = options.spelling,
              .separator = reader.separator()};
  try {
    table.rows = csv::RowGatherer(reader, columns, options.threads).read_all();
  } catch (const std::bad_alloc&) {
    columns.clear();
    fail(reader.name(), "does not fit in memory: it ran out at line ", reader.line());
  }
  if (table.rows == 0) fail(reader.name(), "has no rows of data");
  table.notices = reader.notices();
  for (auto& column : columns)
    table.columns.push_back(std::move(column).finish(reader.name(), table.notices));
  return table;
}

inline Table read_table(const std::filesystem::path& path, const ReadOptions& options = {}) {
  return read_table(InputFile(path), options);
}

}  // namespace troupe
