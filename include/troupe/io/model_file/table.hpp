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
  const NumberEncoding& number = column.number;
  Json json = column.type == ColumnType::category
                  ? Json{{"keys", column.category.keys}, {"binary", column.category.binary}}
                  : Json{{"centre", number.centre}, {"scale", number.scale},
                         {"limit", number.limit},   {"below", number.below},
                         {"above", number.above},   {"marks_gaps", number.marks_gaps}};
  json["name"] = column.name;
  json["type"] = column_types.at(static_cast<std::size_t>(column.type));
  return json;
}

inline Json store(const TableEncoding& table) {
  Json columns = Json::array();
  for (const ColumnEncoding& column : table.columns) columns.push_back(store(column));
  return {{"columns", columns},
          {"target", table.target},
          {"names", table.names},
          {"has_header", table.has_header},
          {"missing", table.spelling.missing},
          {"exact_words", table.spelling.exact}};
}

inline ColumnEncoding restore_column(const JsonField& field) {
  const auto* type = std::ranges::find(column_types, field["type"].text());
  field["type"].require(type != column_types.end(), "number, date or category");
  ColumnEncoding column{field["name"].text(), static_cast<ColumnType>(type - column_types.begin())};
  if (column.type == ColumnType::category) {
    column.category = {field["keys"].texts(), field["binary"].boolean()};
  } else {
    column.number = {field["centre"].number(), field["scale"].number(),
                     field["limit"].number(),  field["below"].numbers(),
                     field["above"].numbers(), field["marks_gaps"].boolean()};
  }
  return column;
}

inline TableEncoding restore_table(const JsonField& field) {
  TableEncoding table{.target = field["target"].text(),
                      .names = field["names"].texts(),
                      .has_header = field["has_header"].boolean(),
                      .spelling = {field["missing"].texts(), field["exact_words"].boolean()}};
  for (const JsonField& one : field["columns"].list()) table.columns.push_back(restore_column(one));
  return table;
}

}  // namespace troupe::model_file
