#pragma once

// A table from columns in memory.

#include <algorithm>
#include <concepts>
#include <functional>
#include <iterator>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/table/column_builder.hpp"

namespace troupe {

/// A name, with numbers or with texts. NaN is a missing number. Texts are taken as a file's cells
/// are, so they may be words, dates or numbers. It refers to the values.
struct ColumnOf {
  std::string name;
  Index rows;
  std::function<double(Index)> number{};
  std::function<std::string_view(Index)> text{};

  template <class Values>
  ColumnOf(std::string column, const Values& values)
      : name(std::move(column)), rows(std::ssize(values)) {
    const auto at = [&values](Index row) -> decltype(auto) { return std::begin(values)[row]; };
    if constexpr (std::convertible_to<decltype(at(0)), std::string_view>) {
      text = at;
    } else {
      number = [at](Index row) { return static_cast<double>(at(row)); };
    }
  }
};

namespace columns {

inline Column of_numbers(const ColumnOf& given, const Spelling& spelling) {
  Column column{given.name};
  for (Index row = 0; row < given.rows; ++row) {
    const double value = std::clamp(given.number(row), -cells::extreme, cells::extreme);
    column.values.push_back(spelling.is_missing(value) ? no_number : value);
  }
  return column;
}

inline Column of_texts(const ColumnOf& given, bool labels, Table& table) {
  std::vector<Cell> sample;
  Evidence evidence;
  for (Index row = 0; row < std::min(given.rows, rows_sampled); ++row) {
    sample.push_back({given.text(row)});
    evidence.add(given.text(row));
  }
  ColumnBuilder builder(given.name, sample, evidence.applied_to({}), table.spelling, labels);
  for (Index first = 0; first < given.rows; first += rows_sampled) {
    const Index end = std::min(first + rows_sampled, given.rows);
    Draft draft;
    for (Index row = first; row < end; ++row) builder.note(given.text(row), draft);
    std::optional<Misfit> cell = builder.take(draft);
    if (!cell) cell = builder.review(end == given.rows);
    if (!cell) continue;
    fail("make_table", "row ", cell->row, " (counting from 0) of column ", cells::quote(given.name),
         " is ", cells::quote(cell->text), "; ", cell->why);
  }
  return std::move(builder).finish("table", table.notices);
}

}  // namespace columns

/// `make_table({{"age", ages}, {"job", jobs}})`, of any lists that are as long as each other.
/// A `target` that is named here keeps labels such as "6 months" as they are written.
inline Table make_table(const std::vector<ColumnOf>& given, Spelling spelling = {},
                        const std::string& target = "") {
  expect_size("make_table", "the number of columns", std::ssize(given));
  expect_size("make_table", "the number of rows", given[0].rows);
  Table table{.rows = given[0].rows, .spelling = std::move(spelling)};
  std::set<std::string> names;
  const Index labels = find_name(given, target, &ColumnOf::name);
  for (const ColumnOf& column : given) {
    const std::string name = cells::quote(column.name);
    if (!names.insert(column.name).second) fail("make_table", "two columns are called ", name);
    if (column.rows != table.rows) {
      fail("make_table", "column ", name, " has ", column.rows, " rows; expected ", table.rows);
    }
    table.columns.push_back(
        column.number ? columns::of_numbers(column, table.spelling)
                      : columns::of_texts(column, std::ssize(table.columns) == labels, table));
  }
  return table;
}

}  // namespace troupe
