#pragma once

// From a table's cells to a sample of raw numbers and category codes. A model keeps this, and its
// input layers do the rest.

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/core/error.hpp"
#include "troupe/table/notation.hpp"

namespace troupe {

/// How a number becomes a float. Most stay as they are; one that a float would blur is measured
/// from a nearer origin, in double.
struct Measure {
  static constexpr double farthest = 1e30;

  double origin = 0;
  double unit = 1;
  /// Whether only the fraction of a unit counts, as for the hour of a date.
  bool wraps = false;

  float operator()(double x) const {
    const double z = std::clamp((x - origin) / unit, -farthest, farthest);
    return static_cast<float>(wraps ? z - std::floor(z) : z);
  }

  bool operator==(const Measure&) const = default;
};

/// A column's part of a sample.
struct ColumnEncoding {
  std::string name;
  ColumnType type = ColumnType::number;

  // A number, or a date in days, gives each of its measures and then any mark.
  std::vector<Measure> measures{};
  /// Takes the place of a missing one.
  double fill = 0;
  /// Adds a value that is 1 for a missing one.
  bool marks_gaps = false;

  /// A word gives its place here, from 1, or else 0. From `Spelling::key`, in ascending order.
  std::vector<std::string> keys{};
  /// Whether the keys are the words as they are written, since AA is not aa here, or 01 not 1.
  bool exact = false;
  /// Whether the numbers are all 0 or 1, and so may also be written as no and yes.
  bool is_flag = false;

  Index width() const {
    return type == ColumnType::category ? 1 : std::ssize(measures) + (marks_gaps ? 1 : 0);
  }

  void encode(double x, float* out) const {
    for (const Measure& measure : measures) *out++ = measure(is_gap(x) ? fill : x);
    if (marks_gaps) *out = is_gap(x) ? 1 : 0;
  }

  Index code(const std::string& key) const {
    const auto found = std::ranges::lower_bound(keys, key);
    return (found != keys.end() && *found == key ? found - keys.begin() : find_truth(keys, key)) +
           1;
  }

  bool operator==(const ColumnEncoding&) const = default;
};

struct TableEncoding {
  /// Their values follow each other in this order.
  std::vector<ColumnEncoding> columns{};
  std::vector<std::string> targets{};
  /// All of the training table's columns, in its order, for rows that come without names.
  std::vector<std::string> names{};
  /// Without a header, a column's name is its number, from 1.
  bool has_header = true;
  Spelling spelling{};
  /// How the training table was written: its separator or 0, and its columns' notations by name.
  char separator = 0;
  std::map<std::string, Notation> notations{};

  Notation notation_of(const std::string& name) const {
    const auto found = notations.find(name);
    return found == notations.end() ? Notation{} : found->second;
  }

  Index width() const {
    Index total = 0;
    for (const ColumnEncoding& column : columns) total += column.width();
    return total;
  }

  bool operator==(const TableEncoding&) const = default;
};

/// Throws unless the encoding gives `features` finite values for any row.
inline void check(const TableEncoding& table, Index features) {
  const auto sound = [](Measure of) {
    return !is_gap(of.origin) && !is_gap(of.unit) && of.unit > 0;
  };
  for (const ColumnEncoding& column : table.columns) {
    if (is_gap(column.fill) || !std::ranges::all_of(column.measures, sound) ||
        std::ranges::adjacent_find(column.keys, std::greater_equal{}) != column.keys.end()) {
      fail("Model", "the encoding of column ", cells::quote(column.name),
           " is not finite or is out of order");
    }
  }
  if (table.width() != features) {
    fail("Model", "its columns give ", table.width(), " inputs; expected ", features);
  }
}

/// What a column looks a word up by. It is empty for a missing cell.
inline std::string key_in(std::string_view cell, const ColumnEncoding& column,
                          const Spelling& spelling, char decimal) {
  const std::string key = spelling.key(cell, decimal);
  return column.exact && !key.empty() ? std::string(cells::trim(cell)) : key;
}

/// The code of a cell's word, which may be 0 for a gap. An unknown word gives nothing.
inline std::optional<Index> code_in(std::string_view cell, const ColumnEncoding& column,
                                    const Spelling& spelling, char decimal) {
  const std::string key = key_in(cell, column, spelling, decimal);
  const Index code = column.code(key);
  return code > 0 || key.empty() ? std::optional(code) : std::nullopt;
}

/// Writes the values for a cell's text. Returns false for text that is not the number or date that
/// the column holds, and for a word that the encoding does not know.
inline bool encode_cell(const ColumnEncoding& column, const Spelling& spelling,
                        std::string_view cell, const Notation& notation, float* out) {
  if (column.type == ColumnType::category) {
    const auto code = code_in(cell, column, spelling, notation.decimal);
    *out = static_cast<float>(code.value_or(0));
    return code.has_value();
  }
  std::optional<double> value = notation.quantity(cell, column.type, spelling);
  if (!value && column.is_flag) value = cells::truth(cells::fold(cell));
  column.encode(value.value_or(no_number), out);
  return value.has_value();
}

/// A column's name with a number or with text as a table would hold it. `no_number` and "" are
/// missing.
struct NamedValue {
  std::string name;
  std::string text;
  bool is_number = false;

  NamedValue(std::string column, std::string value)
      : name(std::move(column)), text(std::move(value)) {}
  NamedValue(std::string column, double value)
      : name(std::move(column)),
        text(is_gap(value) && !std::isinf(value) ? "" : cells::number_text(value)),
        is_number(true) {}

  /// That of the training table, unless the text itself shows another.
  Notation notation(Notation trained) const {
    if (is_number) return {.sure = true};
    Evidence evidence;
    evidence.add(text);
    if (!trained.sure) trained.decimal = '.', trained.sure = true;
    return evidence.applied_to(std::move(trained));
  }
};

/// In any order. Columns that the model does not use are ignored.
using Row = std::vector<NamedValue>;

/// Finds a column by its name or else by another spelling of it. Returns -1 if there is none.
template <class Columns, class NameOf = std::identity>
Index find_name(const Columns& columns, const std::string& name, NameOf name_of = {}) {
  auto found = std::ranges::find(columns, name, name_of);
  if (found == columns.end()) {
    found = std::ranges::find(columns, cells::fold(name), [&](const auto& column) {
      return cells::fold(std::invoke(name_of, column));
    });
  }
  return found == columns.end() ? -1 : found - columns.begin();
}

/// `out` has room for `table.width()` values.
inline void encode_row(const TableEncoding& table, const Row& row, float* out) {
  for (const ColumnEncoding& column : table.columns) {
    const Index at = find_name(row, column.name, &NamedValue::name);
    if (at < 0) fail("predict_row", "the row has no column ", cells::quote(column.name));
    const std::string& text = row[at].text;
    const Notation notation = row[at].notation(table.notation_of(column.name));
    if (!encode_cell(column, table.spelling, text, notation, out) &&
        column.type != ColumnType::category) {
      fail("predict_row", "column ", cells::quote(column.name), " is ", cells::quote(text), "; ",
           notation.complaint(text, column.type));
    }
    out += column.width();
  }
}

}  // namespace troupe
