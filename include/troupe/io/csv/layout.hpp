#pragma once

// Works out from a file's first rows how its cells are separated.

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "troupe/io/csv/format.hpp"
#include "troupe/io/csv/records.hpp"

namespace troupe::csv {

/// The number of cells up to the last one that is not empty.
template <class Cells>
Index extent(const Cells& row) {
  Index count = std::ssize(row);
  while (count > 0 && cells::trim(row[count - 1]).empty()) --count;
  return count;
}

inline bool is_number(std::string_view cell) {
  return cells::number(cell, '.') || cells::number(cell, ',');
}

inline bool is_value(std::string_view cell) {
  double value = 0;
  return cells::short_number(cell, '.', value) || is_number(cells::without_unit(cell)) ||
         cells::date(cell);
}

struct SampleRow {
  Index line;
  std::vector<std::string> cells;
};
using Sample = std::vector<SampleRow>;

/// The first rows that are not blank. A fault ends the sample; reading meets it again later.
inline Sample take_sample(Records& records, char separator, Index skip, std::size_t most) {
  Sample rows;
  records.restart(separator);
  try {
    for (Index cells = 0; rows.size() < most && records.bytes_kept() < most_row_bytes &&
                          cells < 10 * most_columns && records.next();) {
      if (records.line() <= skip || extent(records.cells()) == 0) continue;
      rows.push_back({records.line(), {records.cells().begin(), records.cells().end()}});
      cells += std::ssize(records.cells());
    }
  } catch (const Records::Fault&) {
    return rows;
  }
  return rows;
}

/// The most common number of cells in a row, and the largest of those that tie.
inline Index usual_width(std::span<const SampleRow> rows) {
  std::map<Index, Index> counts;
  for (const SampleRow& row : rows) counts[std::ssize(row.cells)] += row.cells[0][0] != '#' ? 9 : 1;
  Index usual = 0;
  for (Index most = 0; const auto& [width, count] : counts) {
    if (count >= most) most = count, usual = width;
  }
  return usual;
}

/// The separator that cuts the most rows to one width. Where that is close, as with `1,5;2,5`, the
/// one that leaves more numbers whole wins, and then the one that is rarer inside cells.
inline char find_separator(Records& records, Index skip) {
  char best = ',';
  Index best_rows = 0;
  Index best_numbers = 0;
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    const Sample sample = take_sample(records, separator, skip, 200);
    const Index width = usual_width(sample);
    Index rows = 0;
    Index numbers = 0;
    for (const SampleRow& row : sample) {
      if (width < 2 || std::ssize(row.cells) != width) continue;
      ++rows;
      numbers += std::ranges::count_if(row.cells, is_number);
    }
    // Text is full of spaces, so they separate only where nothing else does as well.
    const bool closely = separator != ' ' && rows >= best_rows && numbers >= best_numbers &&
                         rows + numbers > best_rows + best_numbers;
    const bool clearly = separator == ' ' ? rows > best_rows && numbers >= best_numbers &&
                                                (best_rows == 0 || numbers > rows / 2)
                                          : 4 * rows > 5 * best_rows;
    // Aligned columns may have a tab among their spaces.
    const bool aligned = separator == ' ' && best == '\t' && rows >= best_rows &&
                         2 * (numbers - best_numbers) > 3 * rows;
    if (closely || clearly || aligned) best = separator, best_rows = rows, best_numbers = numbers;
  }
  return best;
}

inline std::set<std::string> distinct_names(const std::vector<std::string>& row) {
  std::set<std::string> names;
  for (const std::string& cell : row) names.insert(cells::fold(cell));
  names.erase("");
  return names;
}

/// Whether a row names every column that a model takes.
inline bool names_all(const std::vector<std::string>& row, const TableEncoding& trained) {
  const std::set<std::string> names = distinct_names(row);
  return trained.has_header && std::ranges::all_of(trained.columns, [&](const auto& column) {
           return names.contains(cells::fold(column.name));
         });
}

/// The training table's names for so many columns without any: all, or all but the targets, or
/// none.
inline std::vector<std::string> names_by_position(Index width, const TableEncoding& trained) {
  std::vector<std::string> names = trained.names;
  if (std::ssize(names) == width) return names;
  for (const std::string& target : trained.targets) std::erase(names, target);
  return std::ssize(names) == width ? names : std::vector<std::string>();
}

/// How many of a row's cells are a number where a model takes one, or a word that it knows. A word
/// in place of a number makes that 0.
inline Index fitting_cells(const std::vector<std::string>& row, const TableEncoding& trained) {
  std::map<std::string, std::string_view> by_name;
  for (std::size_t c = 0; const std::string& name : names_by_position(std::ssize(row), trained))
    by_name[name] = row[c++];
  Index count = 0;
  for (const ColumnEncoding& column : trained.columns) {
    const std::string_view cell = by_name[column.name];
    if (trained.spelling.is_missing(cell) || cells::is_placeholder(cell)) continue;
    const bool words = column.type == ColumnType::category;
    const bool fits = words ? code_in(cell, column, trained.spelling, '.').has_value()
                            : is_value(cell) || (column.is_flag && cells::truth(cells::fold(cell)));
    if (!fits && !words) return 0;
    count += fits ? 1 : 0;
  }
  return count;
}

/// The separator of rows for a model: one that leaves its names whole, or else that of its own
/// table, unless another gives more cells that the model can take.
inline char find_separator(Records& records, Index skip, const TableEncoding& trained) {
  const char likeliest = find_separator(records, skip);
  const char own = trained.separator != 0 ? trained.separator : '\t';
  for (const char separator : {own, likeliest, '\t'}) {
    const Sample sample = take_sample(records, separator, skip, 200);
    const auto header = std::ranges::find_if(
        sample, [&](const SampleRow& row) { return names_all(row.cells, trained); });
    if (header == sample.end()) continue;
    const Index width = std::ssize(header->cells);
    if (usual_width({header, sample.end()}) == width || width > 1) return separator;
  }
  const auto fit_of = [&](char separator) {
    Index count = 0;
    for (const SampleRow& row : take_sample(records, separator, skip, 200))
      count += fitting_cells(row.cells, trained);
    return count;
  };
  // `1,5;red` has two cells either way.
  if (likeliest != own && fit_of(likeliest) > fit_of(own)) return likeliest;
  const Index width = usual_width(take_sample(records, own, skip, 200));
  // Commas and spaces may stand inside a lone column's cells.
  const bool doubtful = likeliest == ' ' || (likeliest == ',' && trained.separator != 0);
  return !names_by_position(width, trained).empty() && (width > 1 || doubtful) ? own : likeliest;
}

}  // namespace troupe::csv
