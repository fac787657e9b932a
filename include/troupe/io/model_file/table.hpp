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
inline constexpr std::array<std::string_view, 3> date_orders{"unknown", "day-first", "month-first"};

inline Json store(const ColumnEncoding& column) {
  Json json{{"name", column.name},
            {"type", column_types.at(static_cast<std::size_t>(column.type))}};
  if (column.type == ColumnType::category)
    return json.update({{"keys", column.keys}, {"exact", column.exact}}), json;
  json.update({{"measures", Json::array()},
               {"fill", column.fill},
               {"marks_gaps", column.marks_gaps},
               {"is_flag", column.is_flag}});
  for (const auto [origin, unit, wraps] : column.measures) {
    json["measures"].push_back({{"origin", origin}, {"unit", unit}, {"wraps", wraps}});
  }
  return json;
}

inline Json store(const TableEncoding& table) {
  Json columns = Json::array();
  for (const ColumnEncoding& column : table.columns) columns.push_back(store(column));
  Json notations = Json::object();
  for (const auto& [name, of] : table.notations) {
    notations[name] = {{"decimal_comma", of.decimal == ','},
                       {"sure", of.sure},
                       {"order", date_orders.at(static_cast<std::size_t>(of.order))},
                       {"unit", of.unit}};
  }
  return {{"columns", columns},
          {"separator", std::string(table.separator != 0 ? 1 : 0, table.separator)},
          {"notations", notations},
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
  if (column.type == ColumnType::category) {
    column.keys = field["keys"].texts();
    column.exact = field["exact"].boolean();
    return column;
  }
  for (const JsonField& measure : field["measures"].list()) {
    column.measures.push_back(
        {measure["origin"].number(), measure["unit"].number(), measure["wraps"].boolean()});
  }
  column.fill = field["fill"].number();
  column.marks_gaps = field["marks_gaps"].boolean();
  column.is_flag = field["is_flag"].boolean();
  return column;
}

inline Notation restore_notation(const JsonField& field) {
  const auto* order = std::ranges::find(date_orders, field["order"].text());
  field["order"].require(order != date_orders.end(), "unknown, day-first or month-first");
  return {field["decimal_comma"].boolean() ? ',' : '.', field["sure"].boolean(),
          static_cast<DateOrder>(order - date_orders.begin()), field["unit"].text()};
}

/// Its names and spelling.
inline TableEncoding restore_layout(const JsonField& field) {
  return {.names = field["names"].texts(),
          .has_header = field["has_header"].boolean(),
          .spelling = {field["missing"].texts(), field["exact_words"].boolean()}};
}

inline TableEncoding restore_table(const JsonField& field) {
  TableEncoding table = restore_layout(field);
  table.targets = field["targets"].texts();
  table.separator = field["separator"].text()[0];
  field["separator"].require((table.separator & 0x80) == 0, "an ASCII character");
  const JsonField notations = field["notations"];
  for (const std::string& name : notations.keys())
    table.notations[name] = restore_notation(notations[name]);
  for (const JsonField& one : field["columns"].list()) table.columns.push_back(restore_column(one));
  return table;
}

}  // namespace troupe::model_file
