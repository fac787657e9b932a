#pragma once

// A model of format version 1, brought up to date as it is read. Only a table's differs: its
// columns' scaling and ramps were part of the encoding, and become input layers.

#include <utility>
#include <vector>

#include "troupe/io/model_file/table.hpp"
#include "troupe/model/parts.hpp"
#include "troupe/table/input_layers.hpp"

namespace troupe::version_1 {

inline ColumnInputs inputs_of(const JsonField& field) {
  ColumnInputs column{field["name"].text(), model_file::restore_type(field["type"])};
  if (column.type == ColumnType::category) {
    column.keys = field["keys"].texts();
    column.binary = field["binary"].boolean();
    return column;
  }
  column.centre = field["centre"].number();
  column.scale = field["scale"].number();
  column.limit = field["limit"].number();
  column.below = field["below"].numbers();
  column.above = field["above"].numbers();
  column.marks_gaps = field["marks_gaps"].boolean();
  const auto leads_away = [&](const std::vector<double>& edges, double sign) {
    double from = column.centre;
    return std::ranges::all_of(
        edges, [&](double to) { return sign * (to - std::exchange(from, to)) > 0; });
  };
  field.require(column.limit > 0 && column.limit <= 1e30 && leads_away(column.below, -1) &&
                    leads_away(column.above, 1),
                "a limit above 0, and edges in order");
  return column;
}

inline void add_table(ModelParts& parts, const JsonField& field) {
  TableEncoding& table = parts.table.emplace(model_file::restore_layout(field));
  table.targets = {field["target"].text()};
  std::vector<ColumnInputs> columns;
  for (const JsonField& column : field["columns"].list()) columns.push_back(inputs_of(column));
  parts.inputs = lay_out(columns, table);
  parts.features = table.width();
}

}  // namespace troupe::version_1
