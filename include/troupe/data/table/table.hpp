#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "troupe/data/table/encoding.hpp"

namespace troupe {

inline bool is_whole(double value) { return value == std::trunc(value); }

/// A list of numbers. A long one is held as floats, in half the memory, while that changes no whole
/// number and blurs nothing next to the list's range.
class Numbers {
 public:
  Index size() const { return std::ssize(floats_) + std::ssize(doubles_); }
  double operator[](Index row) const { return doubles_.empty() ? floats_[row] : doubles_[row]; }

  void push_back(double value) {
    if (!floats_.empty() && fits(value)) return floats_.push_back(static_cast<float>(value));
    if (!floats_.empty()) convert(floats_, doubles_);
    doubles_.push_back(value);
    if (doubles_.size() == long_list) try_floats();
  }

 private:
  static constexpr std::size_t long_list = 1 << 14;

  bool fits(double value) const {
    const double error = std::abs(static_cast<float>(value) - value);
    return !(error > tolerance_) && !(std::abs(value) > 0x1p24 && error > 0 && is_whole(value));
  }

  void try_floats() {
    std::vector<double> sorted = doubles_;
    std::erase_if(sorted, is_gap);
    std::ranges::sort(sorted);
    const std::size_t tail = sorted.size() / 100;
    if (!sorted.empty()) tolerance_ = 1e-3 * (sorted[sorted.size() - 1 - tail] - sorted[tail]);
    if (std::ranges::all_of(sorted, [&](double x) { return fits(x); })) convert(doubles_, floats_);
  }

  template <class From, class To>
  static void convert(std::vector<From>& from, std::vector<To>& to) {
    for (const From value : from) to.push_back(static_cast<To>(value));
    from = std::vector<From>();
  }

  std::vector<float> floats_;
  std::vector<double> doubles_;
  double tolerance_ = 0;
};

struct Word {
  /// From `Spelling::key`.
  std::string key;
  /// Its most common spelling.
  std::string text;
};

struct Column {
  std::string name;
  ColumnType type = ColumnType::number;
  /// A number, a date in days or a place in `words` for each row, or `no_number`. Empty if
  /// `unusable`.
  Numbers values{};
  std::vector<Word> words{};
  /// Whether the user gave the type. Such a column is not taken for ids or free text.
  bool declared = false;
  /// Why its cells were not kept, if they were not.
  std::string unusable{};
};

/// A table in memory, by column. `read_table` in troupe/io.hpp makes one.
struct Table {
  std::vector<Column> columns{};
  Index rows = 0;
  bool has_header = true;
  Spelling spelling{};
  /// What a user should know about how it was read.
  std::vector<std::string> notices{};
};

/// The place of the column that a user means by a name or by a number from 1.
inline Index find_column(const std::vector<std::string>& names, const std::string& wanted) {
  if (const Index found = find_name(names, wanted); found >= 0) return found;
  const double number = cells::plain_number(wanted).value_or(0);
  if (number >= 1 && number <= static_cast<double>(names.size()) && is_whole(number)) {
    return static_cast<Index>(number) - 1;
  }
  std::string some;
  for (std::size_t i = 0; i < std::min<std::size_t>(names.size(), 20); ++i) {
    some += cells::quote(names[i]) + ", ";
  }
  fail("table", "there is no column ", cells::quote(wanted), "; expected one of ", some,
       names.size() > 20 ? "..., " : "", "or a number from 1 to ", names.size());
}

inline std::vector<std::string> names_of(const Table& table) {
  std::vector<std::string> names;
  for (const Column& column : table.columns) names.push_back(column.name);
  return names;
}

}  // namespace troupe
