#pragma once

// A table in memory as a model's samples.

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "troupe/core/matrix.hpp"
#include "troupe/table/table.hpp"

namespace troupe {

/// The column of that name, in any spelling.
inline const Column& column_named(const Table& table, const std::string& name) {
  const Index place = find_name(table.columns, name, &Column::name);
  if (place < 0) fail("table", "there is no column ", cells::quote(name));
  const Column& column = table.columns[place];
  if (!column.unusable.empty())
    fail("table", "column ", cells::quote(name), " is unusable: ", column.unusable);
  return column;
}

/// Throws if the table was read in a way that the model's own table shows to be wrong.
inline void expect_read_alike(const Column& from, const ColumnEncoding& column,
                              const Notation& trained, bool from_file) {
  const std::string name = cells::quote(from.name);
  if (from.type == ColumnType::date && column.type != ColumnType::date) {
    fail("table", "column ", name,
         " was read as dates, and the model does not take it so; give it to `categorical`");
  }
  if (from.type != ColumnType::number) return;
  const bool guessed =
      from_file && trained.sure && !from.notation.sure && from.notation.decimal != trained.decimal;
  for (Index row = 0; (guessed || column.exact) && row < from.values.size(); ++row) {
    if (is_gap(from.values[row]) || is_whole(from.values[row])) continue;
    fail("table", "column ", name,
         column.exact ? " was read as numbers, and holds codes; give it to `categorical`"
                      : " may have decimals or thousands; read it with a `decimal` mark");
  }
}

/// Writes a column's values for some rows, from `out` on in each.
inline void encode_column(const Column& from, const ColumnEncoding& column,
                          const TableEncoding& table, std::span<const int> rows, View out) {
  if (from.type == column.type && column.type != ColumnType::category) {
    for (Index r = 0; r < out.rows; ++r) column.encode(from.values[rows[r]], out.row(0, r));
    return;
  }
  // A few rows may have been taken for another type than the model's, so they go by their text.
  const Notation notation =
      from.words.empty() ? Notation{.sure = true} : table.notation_of(column.name);
  std::vector<const float*> known(from.words.size());
  for (Index r = 0; r < out.rows; ++r) {
    const double place = from.values[rows[r]];
    const float* once = nullptr;
    const float*& earlier =
        known.empty() || is_gap(place) ? once : known[static_cast<std::size_t>(place)];
    if (earlier != nullptr) {
      for (Index i = 0; i < column.width(); ++i) out(0, r, i) = earlier[i];
      continue;
    }
    const std::string text = from.text(rows[r]);
    if (!encode_cell(column, table.spelling, text, notation, out.row(0, r)) &&
        column.type != ColumnType::category) {
      fail("table", "column ", cells::quote(from.name), " holds ", cells::quote(text), "; ",
           notation.complaint(text, column.type));
    }
    earlier = out.row(0, r);
  }
}

/// For each of an encoding's columns, the table's of that name.
inline std::vector<const Column*> sources_in(const Table& table, const TableEncoding& encoding) {
  std::map<std::string_view, const Column*> named;
  for (const Column& column : table.columns) {
    if (column.unusable.empty()) named.emplace(column.name, &column);
  }
  std::vector<const Column*> sources;
  for (const ColumnEncoding& column : encoding.columns) {
    sources.push_back(named.contains(column.name) ? named[column.name]
                                                  : &column_named(table, column.name));
  }
  return sources;
}

inline void expect_read_alike(const Table& table, const TableEncoding& encoding) {
  for (std::size_t c = 0; const Column* from : sources_in(table, encoding)) {
    const ColumnEncoding& column = encoding.columns[c++];
    expect_read_alike(*from, column, encoding.notation_of(column.name), table.separator != 0);
  }
}

/// Rows of a table as a model's samples.
inline Matrix encode_rows(const Table& table, const TableEncoding& encoding,
                          std::span<const int> rows) {
  const std::vector<const Column*> sources = sources_in(table, encoding);
  Matrix x(std::ssize(rows), encoding.width());
  // A few thousand rows stay in cache while each column is written.
  for (Index first = 0; first < x.rows(); first += 4096) {
    const auto some = rows.subspan(first, std::min<Index>(4096, x.rows() - first));
    View out = view_of(x).middle_rows(first, std::ssize(some));
    for (std::size_t c = 0; c < sources.size(); out.data += encoding.columns[c++].width()) {
      encode_column(*sources[c], encoding.columns[c], encoding, some, out);
    }
  }
  return x;
}

}  // namespace troupe
