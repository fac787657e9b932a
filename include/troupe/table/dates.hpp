#pragma once

// Dates and times as people write them, in days since 1970 in UTC. A time alone is on day 0.

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "troupe/core/error.hpp"
#include "troupe/table/cells.hpp"

namespace troupe::cells {

/// The readings of a date. They differ for one such as 01/02/2024, and 31/01/2024 has only one.
struct Date {
  std::optional<double> day_first{};
  std::optional<double> month_first{};

  explicit operator bool() const { return day_first || month_first; }
  bool ambiguous() const { return day_first && month_first && day_first != month_first; }
};

class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : rest_(trim(text)) {}

  Date scan() {
    if (rest_.size() < 4 || rest_.size() > 60) return {};
    if (rest_[1] == ':' || rest_[2] == ':') {
      const auto time = clock();
      if (!time) return {};
      return {*time - std::floor(*time), *time - std::floor(*time)};
    }
    if (name_among(weekdays) > 0) skip("., ");
    Date date = day();
    if (!date || rest_.empty()) return date;
    skip("T_, ");
    const auto time = clock();
    if (!time) return {};
    if (date.day_first) *date.day_first += *time;
    if (date.month_first) *date.month_first += *time;
    return date;
  }

 private:
  /// A number with its count of digits, or a month by name, which has none.
  struct Field {
    int value = 0;
    int digits = 0;

    bool named() const { return value > 0 && digits == 0; }
    bool small() const { return digits == 1 || digits == 2; }
    bool may_be_year() const { return digits == 2 || digits == 4; }
    int year() const { return digits == 4 ? value : value + (value < 69 ? 2000 : 1900); }
  };

  static constexpr std::array<std::string_view, 7> weekdays{
      "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
  static constexpr std::array<std::string_view, 12> months{
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};

  static std::optional<double> days(int year, int month, int day) {
    if (month < 1 || month > 12 || day < 1 || day > 31) return {};
    return std::chrono::sys_days(std::chrono::year(year) / month / day).time_since_epoch().count();
  }

  static Date one_way(std::optional<double> days) { return {days, days}; }

  /// Returns the first mark that it passed, or 0.
  char skip(std::string_view marks) {
    const std::size_t count = std::min(rest_.find_first_not_of(marks), rest_.size());
    const char first = count > 0 ? rest_[0] : '\0';
    rest_.remove_prefix(count);
    return first;
  }

  std::string_view letters() const {
    return {rest_.begin(), std::ranges::find_if_not(rest_, is_letter)};
  }

  /// Takes a name or three or more of its first letters, and gives its place from 1, or else 0.
  int name_among(const auto& names) {
    const std::string_view word = letters();
    for (std::size_t i = 0; i < names.size() && word.size() >= 3; ++i) {
      if (!same_letters(names[i].substr(0, word.size()), word)) continue;
      rest_.remove_prefix(word.size());
      return static_cast<int>(i) + 1;
    }
    return 0;
  }

  bool eat_word(std::string_view word) {
    const std::string_view next = letters();
    return same_letters(next, word) && eat_front(rest_, next);
  }

  Field number(int most_digits) {
    Field field;
    for (; field.digits < most_digits && !rest_.empty() && is_digit(rest_[0]); ++field.digits) {
      field.value = 10 * field.value + (rest_[0] - '0');
      rest_.remove_prefix(1);
    }
    return field;
  }

  Field field(int most_digits = 4) {
    const Field found = number(most_digits);
    if (found.digits == 0) return {name_among(months), 0};
    if (!letters().empty())
      std::ignore = eat_word("st") || eat_word("nd") || eat_word("rd") || eat_word("th");
    return found;
  }

  Date day() {
    constexpr std::string_view marks = "-/., ";
    const Field a = field(8);
    if (a.digits == 8) {
      if (a.value < 1900'00'00 || a.value > 2100'00'00) return {};
      return one_way(days(a.value / 10'000, a.value / 100 % 100, a.value % 100));
    }
    const char mark = skip(marks);
    const Field b = field();
    if (rest_.empty()) {
      const auto [year, month] = a.digits == 4 ? std::pair(a, b) : std::pair(b, a);
      const bool dashed = month.digits == 2 && (mark == '-' || mark == '/');
      const bool modern = year.value >= 1700 && year.value <= 2200;
      return modern && (month.named() || dashed) ? one_way(days(year.value, month.value, 1))
                                                 : Date{};
    }
    const char second_mark = skip(marks);
    const Field c = field();
    if (a.named())
      return b.small() && c.may_be_year() ? one_way(days(c.year(), a.value, b.value)) : Date{};
    if (!b.named() && (!b.small() || mark != second_mark || mark == ' ' || mark == ',')) return {};
    if (a.digits == 4) return c.small() ? one_way(days(a.value, b.value, c.value)) : Date{};
    if (!a.small() || !c.may_be_year()) return {};
    if (b.named()) return one_way(days(c.year(), b.value, a.value));
    // 1.2.10 is a version.
    if (mark == '.' && a.digits + b.digits + c.digits < 6) return {};
    return {days(c.year(), b.value, a.value), days(c.year(), a.value, b.value)};
  }

  /// All the rest, as a part of a day.
  std::optional<double> clock() {
    const Field hour = number(2);
    const auto sixtieths = [&] { return eat_front(rest_, ":"), number(2); };
    const Field minute = sixtieths();
    double second = sixtieths().value;
    if (skip(".,") != 0) {
      const Field part = number(9);
      second += part.value / std::pow(10, part.digits);
    }
    skip(" ");
    const bool afternoon = eat_word("pm");
    const int hours =
        afternoon || eat_word("am") ? hour.value % 12 + (afternoon ? 12 : 0) : hour.value;
    skip(" ");
    const int ahead = zone();
    if (hour.digits == 0 || minute.digits == 1 || hours > 24 || minute.value > 59 || second >= 61 ||
        !rest_.empty()) {
      return {};
    }
    return (60 * (60 * hours + minute.value - ahead) + second) / 86400;
  }

  /// Minutes ahead of UTC.
  int zone() {
    std::ignore = eat_word("z") || eat_word("utc") || eat_word("gmt");
    const char sign = skip("+-");
    if (sign == 0) return 0;
    const int hours = number(2).value;
    eat_front(rest_, ":");
    return (sign == '-' ? -1 : 1) * (60 * hours + number(2).value);
  }

  std::string_view rest_;
};

inline Date date(std::string_view text) { return DateScanner(text).scan(); }

/// Such as 2024-01-31.
inline std::string date_text(double days) {
  const std::chrono::year_month_day day{
      std::chrono::sys_days(std::chrono::days(static_cast<int>(std::floor(days))))};
  return message(static_cast<int>(day.year()), '-', std::setfill('0'), std::setw(2),
                 static_cast<unsigned>(day.month()), '-', std::setw(2),
                 static_cast<unsigned>(day.day()));
}

}  // namespace troupe::cells
