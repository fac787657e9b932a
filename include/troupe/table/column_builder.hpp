#pragma once

// Gives a column its type from the first rows, and gathers its cells.

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "troupe/table/table.hpp"
#include "troupe/table/word_index.hpp"

namespace troupe::columns {

/// A column's type follows from this many rows.
inline constexpr Index rows_sampled = 2000;

/// Text with each run of digits as 9 and each run of letters as a: "31 Jan 2024" gives "9 a 9".
inline std::string shape_of(std::string_view text) {
  std::string shape;
  for (const char c : cells::trim(text)) {
    const char kind = cells::is_digit(c) ? '9' : cells::is_letter(c) ? 'a' : c;
    if (!shape.ends_with(kind)) shape += kind;
  }
  return shape;
}

inline bool looks_like_date(const std::string& shape) {
  const auto shapes = {"9/9/9", "9.9.9", "9-9-9", "9 a 9", "9-a-9", "a 9, 9", "a 9 9"};
  return std::ranges::any_of(shapes, [&](std::string_view start) {
    return shape == start || shape.starts_with(std::string(start) + " 9:9");
  });
}

/// One number with a unit or a sign that `cells::number` does not know: "12.5 kg", "12.5-".
inline bool looks_like_number(const std::string& shape) {
  const std::size_t first = shape.find('9');
  const std::size_t last = shape.rfind('9');
  return first != std::string::npos && shape.find('a') > first &&
         shape.find_first_not_of("9., '", first) > last && shape.size() - last < 8;
}

/// What the first rows hold in one column.
struct Census {
  Index filled = 0;
  Index numbers = 0;
  Index dates = 0;
  Index other_dates = 0;
  Index near_numbers = 0;
  std::set<std::string_view> distinct_numbers;
  std::set<std::string_view> distinct_words;

  Census(std::span<const std::string_view> sample, char decimal, const Spelling& spelling) {
    for (const std::string_view cell : sample) {
      if (spelling.is_missing(cell)) continue;
      ++filled;
      if (cells::number(cell, decimal)) {
        ++numbers;
        if (distinct_numbers.size() <= few) distinct_numbers.insert(cell);
        continue;
      }
      if (distinct_words.size() <= few) distinct_words.insert(cell);
      const std::string shape = shape_of(cell);
      if (cells::date(cell)) {
        ++dates;
      } else if (looks_like_date(shape)) {
        ++other_dates;
      } else if (looks_like_number(shape)) {
        ++near_numbers;
      }
    }
  }

  /// Whether the column is meant to hold numbers, so that a word in it is a fault. Codes such as
  /// 0, 1, 2, 3+ and tickets such as 1601, PC 17599 are words.
  bool numeric() const {
    const Index words = filled - numbers;
    if (numbers > words && (words <= 1 || 20 * words <= filled)) return true;
    const bool varied = distinct_numbers.size() + distinct_words.size() > few;
    const bool markers = distinct_words.size() <= 3 && (varied || near_numbers == 0);
    return (numbers > 0 && markers && (varied || numbers > words)) ||
           (varied && 10 * (numbers + near_numbers) >= 9 * filled);
  }

  static constexpr std::size_t few = 16;
};

/// A column's cells in some rows, as far as one thread can read them without changing the column.
struct Draft {
  struct Unread {
    Index row;
    std::string text;
  };

  /// For words, their numbers in the column's index.
  std::vector<double> values;
  std::vector<Unread> unread;
};

class ColumnBuilder {
 public:
  /// `sample` holds the column's first cells. The spelling must outlast this.
  ColumnBuilder(std::string name, std::span<const std::string_view> sample, char decimal,
                const Spelling& spelling)
      : decimal_(decimal), spelling_(&spelling), column_{std::move(name)} {
    for (const std::string& marker : spelling.missing) {
      number_markers_ = number_markers_ || cells::plain_number(marker);
    }
    const Census census(sample, decimal, spelling);
    typed_ = census.filled > 0;
    if (2 * (census.dates + census.other_dates) > census.filled) {
      column_.type = ColumnType::date;
      if (census.other_dates > census.dates) {
        column_.unusable = "dates that do not start with the year (write them as 2024-01-31)";
      }
    } else if (typed_ && !census.numeric()) {
      column_.type = ColumnType::category;
      mixed_ = census.numbers > 0;
    }
  }

  void declare(ColumnType type) {
    column_ = {.name = column_.name, .type = type, .declared = true};
    typed_ = true;
    mixed_ = false;
  }

  void drop(std::string why) {
    column_ = {.name = column_.name, .unusable = std::move(why)};
    spellings_ = WordIndex();
    seen_ = std::vector<Seen>();
    places_ = Places();
  }

  /// Adds a cell to a draft. Threads may do so at once.
  [[gnu::always_inline]] void note(std::string_view cell, Draft& draft) const {
    const bool plain = typed_ && column_.type == ColumnType::number && !number_markers_;
    double value = 0;
    const bool quick = plain && cells::short_number(cell, decimal_, value);
    draft.values.emplace_back(quick ? value : slowly(cell, draft));
  }

  /// Appends a draft's rows. Returns the first cell that is not of the column's type, if any.
  const Draft::Unread* take(Draft& draft) {
    for (const Draft::Unread& cell : draft.unread) {
      if (!column_.unusable.empty()) break;
      if (!learn(cell.text, draft.values[cell.row])) return &cell;
    }
    if (!column_.unusable.empty()) return nullptr;
    if (column_.type == ColumnType::category) {
      for (double& value : draft.values) {
        if (is_gap(value)) continue;
        Seen& seen = seen_[static_cast<std::size_t>(value)];
        ++seen.count;
        value = seen.place;
      }
    }
    column_.values.append(draft.values);
    return nullptr;
  }

  ColumnType type() const { return column_.type; }

  Column finish(const std::string& table, std::vector<std::string>& notices) && {
    const std::string where = message(table, ": column ", cells::quote(column_.name));
    // By place, then most common first, so that the order of the rows does not matter.
    std::vector<std::tuple<double, Index, std::string_view>> ranked;
    for (Index i = 0; i < spellings_.size(); ++i) {
      const auto [place, count] = seen_[i];
      if (!is_gap(place)) ranked.emplace_back(place, -count, spellings_[i]);
    }
    std::ranges::sort(ranked);
    bool noted = false;
    for (const auto& [place, rarity, text] : ranked) {
      Word& word = column_.words[static_cast<std::size_t>(place)];
      if (word.text.empty()) {
        word.text = cells::trim(text);
      } else if (!std::exchange(noted, true)) {
        notices.push_back(message(where, ": reading ", cells::quote(text), " as ",
                                  cells::quote(word.text), " (`exact_words` keeps them apart)"));
      }
    }
    if (mixed_) notices.push_back(where + " mixes numbers and words; reading all as words");
    return std::move(column_);
  }

 private:
  struct Seen {
    double place;
    Index count;
  };
  using Places = std::unordered_map<std::string, double>;

  [[gnu::noinline]] double slowly(std::string_view cell, Draft& draft) const {
    double value = 0;
    if (column_.unusable.empty() && !(typed_ && look_up(cell, value))) {
      draft.unread.push_back({std::ssize(draft.values), std::string(cell)});
    }
    return value;
  }

  /// Returns false for a new word, and for what is not of the column's type.
  bool look_up(std::string_view cell, double& to) const {
    if (column_.type == ColumnType::category) {
      to = static_cast<double>(spellings_.find(cell));
      return to >= 0;
    }
    const auto value = quantity_in(cell, column_.type, *spelling_, decimal_);
    to = value.value_or(no_number);
    return value.has_value();
  }

  /// The same, but takes in a new word, and gives a type to a column that has none.
  bool learn(std::string_view cell, double& to) {
    if (look_up(cell, to)) {
      typed_ = typed_ || cells::number(cell, decimal_);
      return true;
    }
    if (!std::exchange(typed_, true)) {
      column_.type = cells::date(cell) ? ColumnType::date : ColumnType::category;
      return learn(cell, to);
    }
    if (column_.type != ColumnType::category) return false;
    to = static_cast<double>(spellings_.add(cell));
    if (to >= 0) {
      seen_.push_back({place_of(cell), 0});
    } else {
      drop(message("free text: over ", WordIndex::most_words, " different values or 4 MB"));
    }
    return true;
  }

  double place_of(std::string_view cell) {
    const std::string key = spelling_->key(cell, decimal_);
    if (key.empty()) return no_number;
    const auto [found, is_new] = places_.try_emplace(key, places_.size());
    if (is_new) column_.words.push_back({key, {}});
    return found->second;
  }

  char decimal_;
  const Spelling* spelling_;
  Column column_;
  /// A column that is empty in the first rows takes the type of its first value.
  bool typed_ = false;
  bool mixed_ = false;
  bool number_markers_ = false;
  WordIndex spellings_;
  /// For each of the spellings.
  std::vector<Seen> seen_;
  Places places_;
};

}  // namespace troupe::columns
