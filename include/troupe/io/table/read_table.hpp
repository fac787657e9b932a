#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <new>
#include <utility>
#include <vector>

#include "troupe/cpu/team.hpp"
#include "troupe/io/table/column_reader.hpp"

namespace troupe {

namespace csv {

/// Rows that wait for their cells to be read. Each thread takes some of the columns.
class RowBatch {
 public:
  RowBatch(const TableReader& reader, std::vector<ColumnReader>& columns, int threads)
      : reader_(reader), columns_(columns), team_(threads), faults_(columns.size()) {}

  /// Adds the reader's row.
  void add() {
    cells_.insert(cells_.end(), reader_.row().begin(), reader_.row().end());
    lines_.push_back(reader_.line());
  }

  /// Throws for the first cell that is not of its column's type.
  void flush() {
    const Index rows = std::ssize(lines_);
    if (rows == 0) return;
    std::ranges::fill(faults_, rows);
    team_.split({std::ssize(columns_), 20 * std::ssize(cells_)},
                [&](cpu::Share share) { read_columns(share.begin, share.end); });
    const Index column = std::ranges::min_element(faults_) - faults_.begin();
    if (const Index row = faults_[column]; row == out_of_memory) {
      throw std::bad_alloc();
    } else if (row < rows) {
      reader_.refuse_cell(lines_[row], column, cell(row, column),
                          message("expected ", expected_in(columns_[column].type()),
                                  ". Correct it, name it with --missing, or give the column to ",
                                  "--categorical or --ignore"));
    }
    cells_.clear();
    lines_.clear();
  }

 private:
  static constexpr Index out_of_memory = -1;

  std::string_view cell(Index row, Index column) const {
    return cells_[row * std::ssize(columns_) + column];
  }

  /// Going down a column keeps branches predictable, and doing so for a few rows at a time keeps
  /// them in the cache. A team's threads must not throw.
  void read_columns(Index begin, Index end) try {
    std::array<std::string_view, ColumnReader::band> band;
    for (Index top = 0; top < std::ssize(lines_); top += std::ssize(band)) {
      for (Index c = begin; c < end; ++c) {
        const Index count = std::clamp<Index>(faults_[c] - top, 0, std::ssize(band));
        for (Index i = 0; i < count; ++i) band[i] = cell(top + i, c);
        const Index taken = columns_[c].read(std::span(band).first(count));
        if (taken < count) faults_[c] = top + taken;
      }
    }
  } catch (const std::bad_alloc&) {
    faults_[begin] = out_of_memory;
  }

  const TableReader& reader_;
  std::vector<ColumnReader>& columns_;
  cpu::Team team_;
  std::vector<std::string_view> cells_;
  std::vector<Index> lines_;
  /// The row where each column stopped.
  std::vector<Index> faults_;
};

}  // namespace csv

/// Reads a table of separated text, plain or gzipped, into memory.
inline Table read_table(InputFile file, const ReadOptions& options = {}) {
  TableReader reader(std::move(file), options);
  std::vector<csv::ColumnReader> columns;
  for (Index c = 0; c < std::ssize(reader.names()); ++c) {
    columns.emplace_back(reader, c, options.spelling);
  }
  const auto named = [&](const std::string& name) -> csv::ColumnReader& {
    return columns[find_column(reader.names(), name)];
  };
  for (const auto& name : options.numeric) named(name).declare(ColumnType::number);
  for (const auto& name : options.categorical) named(name).declare(ColumnType::category);
  for (const auto& name : options.ignore) named(name).drop("as asked");

  Table table{.has_header = reader.has_header(), .spelling = options.spelling};
  csv::RowBatch batch(reader, columns, options.threads);
  reader.before_reuse([&] { batch.flush(); });
  try {
    for (; reader.next(); ++table.rows) {
      if (table.rows == largest_size) fail(reader.name(), "has over 2^30 rows");
      batch.add();
    }
    batch.flush();
  } catch (const std::bad_alloc&) {
    columns.clear();
    fail(reader.name(), "does not fit in memory: it ran out at line ", reader.line());
  }
  if (table.rows == 0) fail(reader.name(), "has no rows of data");
  table.notices = reader.notices();
  for (auto& column : columns) table.columns.push_back(std::move(column).finish(table.notices));
  return table;
}

inline Table read_table(const std::filesystem::path& path, const ReadOptions& options = {}) {
  return read_table(InputFile(path), options);
}

}  // namespace troupe
