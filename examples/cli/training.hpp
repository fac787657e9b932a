#pragma once

// What `train` and `compare` share.

#include "commands.hpp"
#include "output.hpp"
#include "troupe/compare/grid.hpp"
#include "troupe/job/prepare.hpp"

namespace troupe::cli {

/// Reads the files for the grid's settings, and for the defaults that a checkpoint holds.
TrainingData read_training_data(const Options& options, const Facts& held = {});

/// What was made of each of a table's columns.
inline void describe_columns(const TrainingData& data, const Prepared& job,
                             const std::string& path) {
  if (!data.table || !job.outline.table) return;
  constexpr std::size_t most_lines = 200;
  const Table& table = *data.table;
  const TableEncoding& encoding = *job.outline.table;
  notice(path, ": ", table.rows, " rows, ", table.columns.size(), " columns, ",
         table.has_header ? "a header" : "no header");
  const std::size_t shown = std::min(table.columns.size(), most_lines);
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    if (c >= shown && find_name(encoding.targets, table.columns[c].name) < 0) continue;
    notice("  ", std::left, std::setw(24), table.columns[c].name, ' ', job.columns[c]);
  }
  if (shown < table.columns.size()) notice("  ... ", encoding.columns.size(), " used in all");
}

}  // namespace troupe::cli
