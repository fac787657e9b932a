#pragma once

// From a table's cells to a sample of raw numbers and category codes. A model keeps this, and its
// input layers do the rest.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/core/error.hpp"
#include "troupe/table/cells.hpp"

namespace troupe {

enum class ColumnType { number, date, category };

/// For a message about a cell that is not what its column holds.
inline const char* expected_in(ColumnType type) {
  return type == ColumnType::date ? "a date such as 2024-01-31" : "a finite number";
}

/// Stands for a missing number.
inline constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

/// The test is on the bits, where -ffast-math cannot remove it.
inline bool is_gap(double value) { return std::bit_cast<std::uint64_t>(value) << 1 >> 53 == 0x7FF; }

/// How a number becomes a float. Most stay as they are; one that a float would blur is measured
/// from a nearer origin, in double.
struct Measure {
  static constexpr double farthest = 1e30;

  double origin = 0;
  double unit = 1;

  float operator()(double x) const {
    return static_cast<float>(std::clamp((x - origin) / unit, -farthest, farthest));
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

  Index width() const {
    return type == ColumnType::category ? 1 : std::ssize(measures) + (marks_gaps ? 1 : 0);
  }

  void encode(double x, float* out) const {
    for (const Measure& measure : measures) *out++ = measure(is_gap(x) ? fill : x);
    if (marks_gaps) *out = is_gap(x) ? 1 : 0;
  }

  Index code(const std::string& key) const {
    const auto found = std::ranges::lower_bound(keys, key);
    return found != keys.end() && *found == key ? found - keys.begin() + 1 : 0;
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

/// A cell's number or its date in days, or `no_number` if it is missing. Other text gives nothing.
inline std::optional<double> quantity_in(std::string_view cell, ColumnType type,
                                         const Spelling& spelling, char decimal) {
  const auto value = type == ColumnType::date ? cells::date(cell) : cells::number(cell, decimal);
  return (value ? spelling.is_missing(*value) : spelling.is_missing(cell)) ? no_number : value;
}

/// The code of a cell's word, which may be 0 for a gap. An unknown word gives nothing.
inline std::optional<Index> code_in(std::string_view cell, const ColumnEncoding& column,
                                    const Spelling& spelling, char decimal) {
  const std::string key = spelling.key(cell, decimal);
  const Index code = column.code(key);
  return code > 0 || key.empty() ? std::optional(code) : std::nullopt;
}

/// Writes the values for a cell's text. Returns false for text that is not the number or date that
/// the column holds, and for a word that the encoding does not know.
inline bool encode_cell(const ColumnEncoding& column, const Spelling& spelling,
                        std::string_view cell, char decimal, float* out) {
  if (column.type == ColumnType::category) {
    const auto code = code_in(cell, column, spelling, decimal);
    *out = static_cast<float>(code.value_or(0));
    return code.has_value();
  }
  const auto value = quantity_in(cell, column.type, spelling, decimal);
  column.encode(value.value_or(no_number), out);
  return value.has_value();
}

/// A column's name with a number or with text as a table would hold it. `no_number` and "" are
/// missing.
struct NamedValue {
  std::string name;
  std::string text;

  NamedValue(std::string column, std::string value)
      : name(std::move(column)), text(std::move(value)) {}
  NamedValue(std::string column, double value)
      : name(std::move(column)),
        text(is_gap(value) && !std::isinf(value) ? "" : cells::number_text(value)) {}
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
    if (!encode_cell(column, table.spelling, row[at].text, '.', out) &&
        column.type != ColumnType::category) {
      fail("predict_row", "column ", cells::quote(column.name), " is ", cells::quote(row[at].text),
           "; expected ", expected_in(column.type));
    }
    out += column.width();
  }
}

}  // namespace troupe
