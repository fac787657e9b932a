#pragma once

// A table's encoding in a model file.

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "troupe/io/json.hpp"
#include "troupe/table/encoding.hpp"

namespace troupe::model_file {

/// In the order of `ColumnType`.
inline constexpr std::array<std::string_view, 3> column_types{"number", "date", "category"};

inline Json store(const ColumnEncoding& column) {
  Json json{{"name", column.name},
            {"type", column_types.at(static_cast<std::size_t>(column.type))}};
  if (column.type == ColumnType::category) return json["keys"] = column.keys, json;
  json.update(
      {{"measures", Json::array()}, {"fill", column.fill}, {"marks_gaps", column.marks_gaps}});
  for (const auto [origin, unit] : column.measures) {
    json["measures"].push_back({{"origin", origin}, {"unit", unit}});
  }
  return json;
}

inline Json store(const TableEncoding& table) {
  Json columns = Json::array();
  for (const ColumnEncoding& column : table.columns) columns.push_back(store(column));
  return {{"columns", columns},
          {"targets", table.targets},
          {"names", table.names},
          {"has_header", table.has_header},
          {"missing", table.spelling.missing},
          {"exact_words", table.spelling.exact}};
}

inline ColumnType restore_type(const JsonField& field) {
  const auto* type = std::ranges::find(column_types, field.text());
  field.require(type != column_types.end(), "number, date or category");
  return static_cast<ColumnType>(type - column_types.begin());
}

inline ColumnEncoding restore_column(const JsonField& field) {
  ColumnEncoding column{field["name"].text(), restore_type(field["type"])};
  if (column.type == ColumnType::category) return column.keys = field["keys"].texts(), column;
  for (const JsonField& measure : field["measures"].list()) {
    column.measures.push_back({measure["origin"].number(), measure["unit"].number()});
  }
  column.fill = field["fill"].number();
  column.marks_gaps = field["marks_gaps"].boolean();
  return column;
}

/// All but its columns and targets.
inline TableEncoding restore_layout(const JsonField& field) {
  return {.names = field["names"].texts(),
          .has_header = field["has_header"].boolean(),
          .spelling = {field["missing"].texts(), field["exact_words"].boolean()}};
}

inline TableEncoding restore_table(const JsonField& field) {
  TableEncoding table = restore_layout(field);
  table.targets = field["targets"].texts();
  for (const JsonField& one : field["columns"].list()) table.columns.push_back(restore_column(one));
  return table;
}

}  // namespace troupe::model_file
