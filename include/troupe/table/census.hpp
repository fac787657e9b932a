#pragma once

// The rules that give a column its type. docs/tables.md has them in words.

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "troupe/table/notation.hpp"

namespace troupe::columns {

/// A text, and how many cells hold it.
struct Cell {
  std::string_view text;
  Index count = 1;
};

/// What some of a column's cells hold.
class Census {
 public:
  /// Few different `labels` keep their text, even if they could be read as times or measures.
  Census(std::span<const Cell> all, const Notation& notation, const Spelling& spelling, bool labels)
      : labels_(labels) {
    Kind dates, bare;
    std::map<std::string_view, Kind> by_unit;
    const auto number_in = [&](std::string_view text) {
      const auto value = cells::number(text, notation.decimal);
      return value || notation.sure ? value : notation.number(text);
    };
    for (const auto& [written, count] : all) {
      const std::string_view text = cells::trim(written);
      if (spelling.is_missing(text)) continue;
      filled_ += count;
      if (const auto value = number_in(text)) {
        bare.add(text, count), note_code(text, *value);
      } else if (cells::date(text)) {
        dates.add(text, count);
      } else if (!cells::unit_of(text).empty() && number_in(cells::without_unit(text))) {
        by_unit[cells::singular(cells::unit_of(text))].add(text, count);
      } else {
        (cells::is_placeholder(text) ? placeholders_ : strays_).add(text, count);
      }
    }
    for (const auto& [name, kind] : by_unit) {
      const bool spaced = (*kind.texts.begin()).find(' ') != std::string_view::npos;
      const bool measures = 2 * kind.cells > filled_ && (varied(kind) || (spaced && !labels));
      if (measures) unit_ = name;
      (measures ? bare : strays_).add(kind);
    }
    const bool dated = dates.cells > bare.cells && (!labels || varied(dates));
    quantity_ = dated ? ColumnType::date : ColumnType::number;
    values_ = dated ? dates : bare;
    strays_.add(dated ? bare : dates);
    if (!varied(values_)) strays_.add(placeholders_);
    if (code_like_) code_like_ = repeats(all);
  }

  const std::string& unit() const { return unit_; }
  /// Whether there are both quantities and words.
  bool mixed() const { return values_.cells > 0 && strays_.cells > 0; }

  /// In a column of numbers or dates, a word is a fault.
  ColumnType type() const {
    const Index words = strays_.cells;
    const bool rare = words < values_.cells &&
                      (500 * words <= filled_ || (words == 1 && (labels_ || filled_ < 30)));
    const bool markers = strays_.texts.size() <= (20 * words <= filled_ ? few : 3);
    const bool quantities = words == 0 ? values_.cells > 0 : varied(values_) ? markers : rare;
    const bool codes = quantity_ == ColumnType::number &&
                       (too_long_ || code_like_ || (twins_ && !varied(values_)));
    return quantities && !codes ? quantity_ : ColumnType::category;
  }

 private:
  static constexpr std::size_t few = 16;

  /// Cells of one kind, and a few more than `few` of their different texts.
  struct Kind {
    Index cells = 0;
    std::set<std::string_view> texts;

    void add(std::string_view text, Index count) {
      cells += count;
      if (texts.size() <= few) texts.insert(text);
    }
    void add(const Kind& other) {
      cells += other.cells;
      texts.insert(other.texts.begin(), other.texts.end());
    }
  };

  static bool varied(const Kind& kind) {
    const Index different = std::ssize(kind.texts);
    return different > Index{few} || (different > 8 && 2 * different > kind.cells);
  }

  static bool repeats(std::span<const Cell> all) {
    std::set<std::string_view> different;
    Index cells = 0;
    for (const auto& [text, count] : all) different.insert(text), cells += count;
    return different.size() <= few || 10 * std::ssize(different) <= cells;
  }

  /// Looks for what a number would lose: the zeros of 007 or of 1.10, or a sixteenth digit.
  void note_code(std::string_view text, double value) {
    if (value == std::trunc(value) && std::ranges::all_of(text, cells::is_digit)) {
      const bool long_code = text.size() > 15 && !text.ends_with("000");
      code_like_ = code_like_ || long_code || (text.size() > 1 && text[0] == '0');
      too_long_ = too_long_ || (long_code && value > 0x1p53);
    } else if (value != std::trunc(value) && lengths_.size() <= few) {
      const std::size_t digits = std::ranges::count_if(text, cells::is_digit);
      twins_ = twins_ || (lengths_.try_emplace(value, digits).first->second != digits && value > 1);
    }
  }

  bool labels_;
  Index filled_ = 0;
  ColumnType quantity_ = ColumnType::number;
  Kind values_, strays_, placeholders_;
  std::string unit_;
  std::map<double, std::size_t> lengths_;
  /// Codes, if their values recur.
  bool code_like_ = false;
  bool too_long_ = false;
  bool twins_ = false;
};

}  // namespace troupe::columns
