#pragma once

// How a column writes its numbers or dates, and how its cells show that.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "troupe/table/dates.hpp"
#include "troupe/table/spelling.hpp"

namespace troupe {

enum class ColumnType { number, date, category };

/// Of a date that ends with its year.
enum class DateOrder { unknown, day_first, month_first };

/// Stands for a missing number.
inline constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

/// The test is on the bits, where -ffast-math cannot remove it.
inline bool is_gap(double value) { return std::bit_cast<std::uint64_t>(value) << 1 >> 53 == 0x7FF; }

namespace cells {

/// What programs and people put where a number or a date is lacking.
inline bool is_placeholder(std::string_view text) {
  constexpr std::array<std::string_view, 16> all{
      "-",   "--",   "---",  ".",   "\xE2\x80\x93", "\xE2\x80\x94", "none",  "nat",
      "n.a", "n.a.", "<na>", "\\n", "#div/0!",      "#value!",      "#num!", "#ref!"};
  return std::ranges::any_of(all, [&](auto one) { return same_letters(one, trim(text)); });
}

/// A unit, whatever its number: "years" is "year", but "ms" is not "m".
inline std::string_view singular(std::string_view unit) {
  if (unit.size() > 3) eat_back(unit, "s");
  return unit;
}

/// The text before its unit, if it has one.
inline std::string_view without_unit(std::string_view text) {
  text = trim(text);
  eat_back(text, unit_of(text));
  return text;
}

}  // namespace cells

/// A model keeps this for each column.
struct Notation {
  char decimal = '.';
  /// Until it is, either mark is read, and a cell such as 1,234 is not.
  bool sure = false;
  DateOrder order = DateOrder::unknown;
  /// What may follow a number.
  std::string unit{};

  /// The mark with which a cell may be read without a look at the other, or 0.
  char safe_mark() const { return sure || decimal == '.' ? decimal : '\0'; }

  std::optional<double> number(std::string_view cell) const {
    if (double value = 0; cells::short_number(cell, safe_mark(), value)) return value;
    if (!unit.empty() && cells::singular(cells::unit_of(cell)) == unit)
      cell = cells::without_unit(cell);
    const auto value = cells::number(cell, decimal);
    if (sure || (decimal == '.' && cell.find(',') == std::string_view::npos)) return value;
    const auto other = cells::number(cell, decimal == '.' ? ',' : '.');
    return !value ? other : !other || other == value ? value : std::nullopt;
  }

  std::optional<double> date(std::string_view cell) const {
    const cells::Date found = cells::date(cell);
    if (order == DateOrder::unknown) {
      return found.day_first == found.month_first ? found.day_first : std::nullopt;
    }
    return order == DateOrder::day_first ? found.day_first : found.month_first;
  }

  /// A cell's number or its date in days, or `no_number` if it is missing. Other text gives
  /// nothing.
  std::optional<double> quantity(std::string_view cell, ColumnType type,
                                 const Spelling& spelling) const {
    if (const auto value = type == ColumnType::date ? date(cell) : number(cell)) {
      return type == ColumnType::number && spelling.is_missing(*value) ? no_number : value;
    }
    if (spelling.is_missing(cell) || cells::is_placeholder(cell)) return no_number;
    return {};
  }

  /// For a message: what is wrong with a cell that gives no quantity.
  std::string complaint(std::string_view cell, ColumnType type) const {
    if (type == ColumnType::date) {
      if (!cells::date(cell)) return "expected a date or time such as 2024-01-31 12:30";
      return message(order == DateOrder::unknown ? "it may have the day or the month first"
                                                 : "the other dates have another order",
                     "; give the order as `dates` day-first or `dates` month-first");
    }
    const std::string_view digits =
        cells::singular(cells::unit_of(cell)) == unit ? cells::without_unit(cell) : cell;
    if (!cells::number(digits, '.') && !cells::number(digits, ',')) {
      return unit.empty() ? "expected a number" : "expected a number in " + cells::quote(unit);
    }
    return message(
        sure ? "the other numbers have another decimal mark" : "it may have decimals or thousands",
        "; give the decimal mark as `decimal` point or `decimal` comma");
  }

  bool operator==(const Notation&) const = default;
};

/// Counts the cells that can be read in only one way.
struct Evidence {
  Index points = 0;
  Index commas = 0;
  Index days_first = 0;
  Index months_first = 0;

  void add(std::string_view cell) {
    // A plain number shows its mark, unless three digits follow that.
    for (const char mark : {'.', ','}) {
      double value = 0;
      if (!cells::short_number(cell, mark, value)) continue;
      const std::size_t at = cell.find(mark);
      if (at == std::string_view::npos) return;
      if (cell.size() - at != 4 || std::abs(value) < 1)
        return void(++(mark == '.' ? points : commas));
    }
    if (cell.find_first_of("-/.", 1) != std::string_view::npos) {
      const cells::Date date = cells::date(cell);
      if (date && !date.month_first) ++days_first;
      if (date && !date.day_first) ++months_first;
    }
    if (cell.find_first_of(".,") == std::string_view::npos) return;
    const bool with_point = cells::number(cells::without_unit(cell), '.').has_value();
    const bool with_comma = cells::number(cells::without_unit(cell), ',').has_value();
    if (with_point != with_comma) ++(with_point ? points : commas);
  }

  void operator+=(const Evidence& other) {
    points += other.points, commas += other.commas;
    days_first += other.days_first, months_first += other.months_first;
  }

  bool shows_mark() const { return points + commas > 0; }

  /// `usual`, but for what these cells show.
  Notation applied_to(Notation usual) const {
    if (shows_mark())
      usual.decimal = commas > points ? ',' : '.', usual.sure = std::min(points, commas) == 0;
    if (days_first + months_first > 0) {
      usual.order = days_first > months_first ? DateOrder::day_first : DateOrder::month_first;
    }
    return usual;
  }
};

}  // namespace troupe
