#pragma once

// How a table's cells become a network's inputs. It is plain data, which a model keeps.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <tuple>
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

/// The inputs for a number x, or for a date in days. A missing x becomes `centre`. In order:
///
///   - if `scale` is not 0, z / sqrt(1 + (z / limit)^2) with z = (x - centre) / scale;
///   - for each of `below` and then of `above`, a ramp from 0 at the edge before it to 1 at that
///     edge. Both lists lead away from `centre`, so most ramps are 0 and their weights are skipped;
///   - if `marks_gaps`, 1 for a missing x.
struct NumberEncoding {
  double centre = 0;
  double scale = 0;
  double limit = 1;
  std::vector<double> below{};
  std::vector<double> above{};
  bool marks_gaps = false;

  Index width() const {
    return (scale != 0 ? 1 : 0) + std::ssize(below) + std::ssize(above) + (marks_gaps ? 1 : 0);
  }

  /// `out` holds zeros.
  void encode(double x, float* out) const {
    if (is_gap(x)) {
      if (marks_gaps) out[width() - 1] = 1;
      return;
    }
    if (scale != 0) {
      const double z = std::clamp((x - centre) / scale / limit, -1e9, 1e9);
      *out++ = static_cast<float>(limit * z / std::sqrt(1 + z * z));
    }
    if (x > centre) out += below.size();
    double from = centre;
    for (const double to : x > centre ? above : below) {
      const double ramp = (x - from) / (to - from);
      *out++ = static_cast<float>(std::clamp(ramp, 0.0, 1.0));
      if (ramp <= 1) break;
      from = to;
    }
  }

  /// For putting columns in an order.
  auto content() const { return std::tie(centre, scale, limit, below, above, marks_gaps); }
  bool operator==(const NumberEncoding&) const = default;
};

/// The inputs for a word: 1 at its place in `keys`, or if `binary` the bits of that place plus 1,
/// lowest first. Any other word gives zeros.
struct CategoryEncoding {
  /// From `Spelling::key`, in ascending order.
  std::vector<std::string> keys{};
  bool binary = false;

  Index width() const {
    return binary ? static_cast<Index>(std::bit_width(keys.size())) : std::ssize(keys);
  }

  /// -1 for a word that is not in `keys`.
  Index place(const std::string& key) const {
    const auto found = std::ranges::lower_bound(keys, key);
    return found != keys.end() && *found == key ? found - keys.begin() : -1;
  }

  /// `out` holds zeros.
  void encode(Index place, float* out) const {
    if (binary) {
      for (Index bits = place + 1; bits > 0; bits /= 2) *out++ = static_cast<float>(bits % 2);
    } else if (place >= 0) {
      out[place] = 1;
    }
  }

  auto content() const { return std::tie(keys, binary); }
  bool operator==(const CategoryEncoding&) const = default;
};

struct ColumnEncoding {
  std::string name;
  ColumnType type = ColumnType::number;
  /// `type` says which of the two counts.
  NumberEncoding number{};
  CategoryEncoding category{};

  Index width() const { return type == ColumnType::category ? category.width() : number.width(); }

  bool operator==(const ColumnEncoding&) const = default;
};

struct TableEncoding {
  /// Their inputs follow each other in this order.
  std::vector<ColumnEncoding> columns{};
  std::string target{};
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

/// Throws unless the encoding gives `features` finite inputs for any row.
inline void check(const TableEncoding& table, Index features) {
  for (const ColumnEncoding& column : table.columns) {
    const NumberEncoding& number = column.number;
    const auto leads_away = [&](const std::vector<double>& edges, double sign) {
      double from = number.centre;
      return std::ranges::all_of(edges, [&](double to) {
        return !is_gap(to) && sign * (to - std::exchange(from, to)) > 0;
      });
    };
    const auto& keys = column.category.keys;
    if (is_gap(number.centre) || is_gap(number.scale) || !(number.limit > 0) ||
        number.limit > 1e30 || !leads_away(number.below, -1) || !leads_away(number.above, 1) ||
        std::ranges::adjacent_find(keys, std::greater_equal{}) != keys.end()) {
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

/// The place of a cell's word, or -1 for a gap that has none. An unknown word gives nothing.
inline std::optional<Index> place_in(std::string_view cell, const CategoryEncoding& category,
                                     const Spelling& spelling, char decimal) {
  const std::string key = spelling.key(cell, decimal);
  const Index place = category.place(key);
  return place >= 0 || key.empty() ? std::optional(place) : std::nullopt;
}

/// Adds the inputs for a cell's text to the zeros at `out`. Returns false for text that is not the
/// number or date that the column holds, and for a word that the encoding does not know.
inline bool encode_cell(const ColumnEncoding& column, const Spelling& spelling,
                        std::string_view cell, char decimal, float* out) {
  if (column.type == ColumnType::category) {
    const auto place = place_in(cell, column.category, spelling, decimal);
    column.category.encode(place.value_or(-1), out);
    return place.has_value();
  }
  const auto value = quantity_in(cell, column.type, spelling, decimal);
  column.number.encode(value.value_or(no_number), out);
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

/// `out` holds `table.width()` zeros.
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
