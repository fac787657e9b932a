#pragma once

// What a column is for, by its name and all of its cells. No target is looked at.

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "troupe/core/sort.hpp"
#include "troupe/table/column_names.hpp"
#include "troupe/table/table.hpp"

namespace troupe {

struct Role {
  /// The table's own, or a copy with another type.
  std::shared_ptr<const Column> column;
  /// Why the network does not get it. Empty if it does.
  std::string ignored{};
  /// How many people or things it tells apart, if they are enough to split by. Or else 0.
  Index subjects = 0;
  /// Whether those have so many rows each that a model can know them, as it does shops.
  bool regulars = false;
  /// Whether the user left it out.
  bool unwanted = false;

  void leave_out() { ignored = "as asked", unwanted = true; }
};

/// Whatever its cells hold. The column must outlast the result.
inline Role role_as_read(const Column& column) {
  Role role{{std::shared_ptr<void>(), &column}, column.unusable};
  if (column.ignored) role.leave_out();
  return role;
}

struct RoleOptions {
  bool subjects = true;
  bool compact_dates = true;
  /// A lone column of 1, 2, 3 is there to be learned from.
  bool lone = false;
};

namespace roles {

inline constexpr Index rows_of_a_regular = 20;

/// How many rows have a value, and how many different ones they have.
struct Variety {
  Index filled = 0;
  Index distinct = 0;
};

inline Variety variety_of(const Column& column) {
  Variety variety;
  std::vector<double> values;
  for (Index row = 0; row < column.values.size(); ++row) {
    if (is_gap(column.values[row])) continue;
    ++variety.filled;
    if (column.words.empty()) values.push_back(column.values[row]);
  }
  for (Index i = 0; const Word& word : column.words) variety.distinct += word.first == i++ ? 1 : 0;
  sort_numbers(values);
  variety.distinct += std::unique(values.begin(), values.end()) - values.begin();
  return variety;
}

/// From the least to the greatest, if all are whole numbers. Or else negative.
inline double whole_span(const Column& column) {
  double least = cells::extreme, greatest = -cells::extreme;
  if (column.type != ColumnType::number) return -1;
  for (Index row = 0; row < column.values.size(); ++row) {
    const double value = column.values[row];
    if (is_gap(value)) continue;
    if (!is_whole(value)) return -1;
    least = std::min(least, value), greatest = std::max(greatest, value);
  }
  return greatest - least;
}

inline Column as_words(const Column& numbers) {
  Column column{.name = numbers.name, .type = ColumnType::category};
  std::map<double, Index> places;
  for (Index row = 0; row < numbers.values.size(); ++row) {
    double value = numbers.values[row];
    if (!is_gap(value)) {
      const auto [found, is_new] = places.try_emplace(value, std::ssize(places));
      if (is_new) column.words.push_back({numbers.text(row), numbers.text(row), found->second});
      value = static_cast<double>(found->second);
    }
    column.values.push_back(value);
  }
  return column;
}

/// If every number is a date such as 20240131, with or without a time.
inline std::optional<Column> as_dates(const Column& numbers) {
  Column column{.name = numbers.name, .type = ColumnType::date};
  column.values.keep_exact();
  for (Index row = 0; row < numbers.values.size(); ++row) {
    const std::string text = numbers.text(row);
    const auto days = text.empty() ? no_number : cells::date(text).day_first;
    if (!days || text.size() % 2 != 0) return {};
    column.values.push_back(*days);
  }
  return column;
}

/// Whole numbers that all differ, and are named as a numbering or are as dense as one.
inline bool numbers_rows(const Column& column, const ColumnName& name, double span) {
  const auto rows = static_cast<double>(column.values.size());
  const bool dense = span >= rows - 1 && span < 2 * rows && !name.is_time() && !name.is_amount();
  if (!dense && !name.is_numbering()) return false;
  const auto [filled, distinct] = variety_of(column);
  return filled >= (name.is_numbering() ? 10 : 20) && distinct == filled;
}

}  // namespace roles

/// The column must outlast the result.
inline Role role_of(const Column& column, RoleOptions options) {
  using namespace roles;
  Role role = role_as_read(column);
  if (!column.unusable.empty() || column.type == ColumnType::date) return role;
  const auto retype = [&](Column other) {
    role.column = std::make_shared<const Column>(std::move(other));
  };
  const auto ignore = [&](const char* why) {
    if (!column.declared && role.ignored.empty()) role.ignored = why;
  };
  const ColumnName name(column.name);
  const double span = whole_span(column);
  const bool words = column.type == ColumnType::category;
  if (!words && span < 0) return role;
  if (!words && !column.declared && options.compact_dates && !name.is_numbering()) {
    if (auto dates = as_dates(column)) return retype(std::move(*dates)), role;
  }
  if (!words && (name.is_index() || numbers_rows(column, name, span))) {
    const bool index = name.is_index() && 10 * span >= static_cast<double>(column.values.size());
    if (name.is_index() ? index : !options.lone || name.is_numbering())
      return ignore("an id (`numeric` keeps it)"), role;
  }
  const bool subject = options.subjects && name.is_subject();
  if (!words && !subject && !name.is_postcode()) return role;
  const auto [filled, distinct] = variety_of(column);
  if (subject && distinct >= (name.is_person() ? 4 : 10) && distinct < filled) {
    role.subjects = distinct;
    role.regulars = filled >= rows_of_a_regular * distinct;
    if (!role.regulars) ignore("an id of subjects (`categorical` keeps it)");
  }
  const bool too_varied = distinct > 8 && 2 * distinct > filled;
  if (words && too_varied) ignore("ids or free text (`categorical` keeps it)");
  if (!words && !too_varied && !column.declared && role.ignored.empty()) retype(as_words(column));
  return role;
}

}  // namespace troupe
