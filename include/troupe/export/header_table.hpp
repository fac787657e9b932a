#pragma once

// A table's encoding as C++: see `ColumnEncoding`.

#include <string>

#include "troupe/export/columns.hpp"
#include "troupe/export/header_operations.hpp"

namespace troupe::exporting {

/// The statements that write a column's values, from `first` on, for the number in `cell`.
inline std::string encode_number(HeaderDetail& detail, const ColumnEncoding& column,
                                 const Spelling& spelling, const std::string& cell, Index first) {
  detail.need({kernels::numbers});
  std::string gap = message("detail::is_gap(", cell, ')');
  for (const double marker : missing_numbers(spelling)) {
    gap += message(" || ", cell, " == ", literal(marker));
  }
  std::string text = message("  {\n    const bool gap = ", gap, ";\n");
  for (const auto [origin, unit, wraps] : column.measures) {
    text += message("    input[", first++, "] = detail::", wraps ? "phase" : "measure", "(gap ? ",
                    literal(column.fill), " : ", cell, ", ", literal(origin), ", ", literal(unit),
                    ");\n");
  }
  if (column.marks_gaps) text += message("    input[", first, "] = gap ? 1 : 0;\n");
  return text + "  }\n";
}

/// The same for a word.
inline std::string encode_word(HeaderDetail& detail, const ColumnEncoding& column,
                               const Spelling& spelling, const std::string& cell, Index first) {
  detail.need({kernels::words});
  const auto show = [](const auto& entry) {
    const auto& [word, code] = entry;
    return message("{{", literal(word), ", ", word.size(), "}, ", code, '}');
  };
  const std::string list =
      detail.define("Word", "words", "[]", braced(spellings(column, spelling), show));
  return message("  input[", first, "] = static_cast<float>(detail::code_of(", cell, ", ", list,
                 ", ", truth(any_case(column, spelling)), "));\n");
}

/// `Row`, and the `predict` that takes one.
inline std::string row_interface(HeaderDetail& detail, const TableEncoding& table) {
  Names names;
  std::string fields;
  std::string statements;
  for (const auto [column, first] : placed_columns(table)) {
    const bool words = column->type == ColumnType::category;
    const std::string field = names.claim(identifier(column->name, "column"));
    fields += message(words ? "  std::string_view " : "  double ", field,
                      words ? "{}" : " = std::numeric_limits<double>::quiet_NaN()", ";  // ",
                      literal(column->name),
                      column->type == ColumnType::date ? ", in days since 1970\n" : "\n");
    if (column->width() == 0) continue;
    const std::string cell = "row." + field;
    statements += words ? encode_word(detail, *column, table.spelling, cell, first)
                        : encode_number(detail, *column, table.spelling, cell, first);
  }
  return message(R"(
// A row of the table. A cell that is left as it is counts as missing.
struct Row {
)",
                 fields, R"(};

// Writes the input_count numbers and category codes that stand for a row.
inline void encode(const Row& row, float* input) {
)",
                 statements, R"(}

inline bool predict(const Row& row, Output* output, Scratch& scratch) {
  encode(row, scratch.input);
  return predict_encoded(scratch.input, output, scratch);
}
)");
}

}  // namespace troupe::exporting
