#pragma once

// Gives a column its type from the first rows, and gathers its cells.

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "troupe/data/table/table.hpp"
#include "troupe/io/table/reader.hpp"

namespace troupe::csv {

/// A column with more different spellings, or more bytes of them, is free text and is dropped.
inline constexpr Index most_categories = 50'000;
inline constexpr Index most_category_bytes = Index{4} << 20;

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

  Census(const TableReader& reader, Index column, const Spelling& spelling) {
    for (const SampleRow& row : reader.sample()) {
      if (column >= std::ssize(row.cells) || spelling.is_missing(row.cells[column])) continue;
      const std::string& cell = row.cells[column];
      ++filled;
      if (cells::number(cell, reader.decimal())) {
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

class ColumnReader {
 public:
  ColumnReader(const TableReader& reader, Index index, const Spelling& spelling)
      : reader_(&reader), spelling_(&spelling), column_{reader.names()[index]} {
    for (const std::string& marker : spelling.missing) {
      number_markers_ = number_markers_ || cells::plain_number(marker);
    }
    const Census census(reader, index, spelling);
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
    spellings_ = Spellings();
    places_ = Places();
  }

  static constexpr std::size_t band = 32;

  /// Takes the column's next cells, up to `band` of them. Stops at one that is not of its type, and
  /// returns how many it took.
  Index read(std::span<const std::string_view> texts) {
    std::array<double, band> values;
    const char decimal = reader_->decimal();
    const bool quick = typed_ && column_.type == ColumnType::number && !number_markers_;
    std::size_t count = 0;
    for (; count < texts.size(); ++count) {
      if (quick && cells::short_number(texts[count], decimal, values[count])) continue;
      if (!column_.unusable.empty()) break;
      if (!read(texts[count], values[count])) return static_cast<Index>(count);
    }
    if (column_.unusable.empty()) column_.values.append(std::span(values).first(count));
    return std::ssize(texts);
  }

  ColumnType type() const { return column_.type; }

  Column finish(std::vector<std::string>& notices) && {
    const std::string where = message(reader_->name(), ": column ", cells::quote(column_.name));
    // By place, then most common first, so that the order of the rows does not matter.
    std::vector<std::tuple<double, Index, std::string_view>> ranked;
    for (const auto& [text, seen] : spellings_) {
      if (!is_gap(seen.place)) ranked.emplace_back(seen.place, -seen.count, text);
    }
    std::ranges::sort(ranked);
    bool noted = false;
    for (const auto& [place, rarity, text] : ranked) {
      Word& word = column_.words[static_cast<std::size_t>(place)];
      if (word.text.empty()) {
        word.text = cells::trim(text);
      } else if (!std::exchange(noted, true)) {
        notices.push_back(message(where, ": reading ", cells::quote(text), " as ",
                                  cells::quote(word.text), " (--exact-words keeps them apart)"));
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
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Spellings = std::unordered_map<std::string, Seen, Hash, std::equal_to<>>;
  using Places = std::unordered_map<std::string, double>;

  bool read(std::string_view cell, double& to) {
    if (column_.type == ColumnType::category) {
      to = read_word(cell);
      return true;
    }
    const auto value = column_.type == ColumnType::date ? cells::date(cell)
                                                        : cells::number(cell, reader_->decimal());
    to = value && !(number_markers_ && spelling_->is_missing(*value)) ? *value : no_number;
    if (!value && spelling_->is_missing(cell)) return true;
    if (std::exchange(typed_, true) || value) return value.has_value();
    column_.type = cells::date(cell) ? ColumnType::date : ColumnType::category;
    return read(cell, to);
  }

  double read_word(std::string_view cell) {
    // A few words make up most of a column, and their length and last letters tell most apart.
    std::size_t mix = cell.size();
    for (const char c : cell.substr(cell.size() - std::min<std::size_t>(cell.size(), 2))) {
      mix = 11 * mix + static_cast<unsigned char>(c);
    }
    Spellings::value_type*& recent = recent_[mix % recent_.size()];
    if (recent == nullptr || recent->first != cell) recent = look_up(cell);
    if (recent == nullptr) {
      drop(message("free text: over ", most_categories, " different values or 4 MB"));
      return no_number;
    }
    ++recent->second.count;
    return recent->second.place;
  }

  /// Returns null if a new spelling would pass the limits.
  Spellings::value_type* look_up(std::string_view cell) {
    auto found = spellings_.find(cell);
    if (found == spellings_.end()) {
      bytes_ += std::ssize(cell);
      if (std::ssize(spellings_) == most_categories || bytes_ > most_category_bytes) return nullptr;
      found = spellings_.emplace(cell, Seen{place_of(cell), 0}).first;
    }
    return &*found;
  }

  double place_of(std::string_view cell) {
    const std::string key = spelling_->key(cell, reader_->decimal());
    if (key.empty()) return no_number;
    const auto [found, is_new] = places_.try_emplace(key, places_.size());
    if (is_new) column_.words.push_back({key, {}});
    return found->second;
  }

  const TableReader* reader_;
  const Spelling* spelling_;
  Column column_;
  /// A column that is empty in the first rows takes the type of its first value.
  bool typed_ = false;
  bool mixed_ = false;
  bool number_markers_ = false;
  Spellings spellings_;
  std::array<Spellings::value_type*, 64> recent_{};
  Places places_;
  Index bytes_ = 0;
};

}  // namespace troupe::csv
