#pragma once

// Gathers a column's cells. Its first rows give it a type, and all of them must bear that out.

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "troupe/table/census.hpp"
#include "troupe/table/column_names.hpp"
#include "troupe/table/table.hpp"
#include "troupe/table/word_index.hpp"

namespace troupe::columns {

inline constexpr Index rows_sampled = 2000;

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

/// A cell that is not of its column's type.
struct Misfit {
  /// From 0.
  Index row;
  std::string text;
  std::string why;
};

class ColumnBuilder {
 public:
  /// `sample` holds the column's first cells. The spelling must outlast this.
  ColumnBuilder(std::string name, std::span<const Cell> sample, const Notation& notation,
                const Spelling& spelling, bool labels = false)
      : spelling_(&spelling),
        column_{.name = std::move(name), .notation = notation},
        labels_(labels) {
    for (const std::string& marker : spelling.missing) {
      number_markers_ = number_markers_ || cells::plain_number(marker);
    }
    const Census census(sample, notation, spelling, labels);
    column_.notation.unit = census.unit();
    // A column that is empty so far is gathered as words, until there are enough to tell.
    set_type(census.type());
  }

  /// Whatever its cells look like.
  void fix_type(ColumnType type) { set_type(type), fixed_ = true; }
  void declare(ColumnType type) {
    column_.unusable.clear(), fix_type(type), column_.declared = true;
  }

  /// None of its cells are kept.
  void drop(std::string why) {
    column_ = {.name = column_.name, .unusable = std::move(why)};
    quick_ = false;
    spellings_ = WordIndex();
  }

  /// Its cells are kept only if the rows are split by it, or may be.
  void ignore(bool splits) {
    if (!splits && !ColumnName(column_.name).is_subject()) return drop("as asked");
    if (!splits) fix_type(ColumnType::category);
    column_.ignored = true;
  }

  /// Adds a cell to a draft. Threads may do so at once.
  [[gnu::always_inline]] void note(std::string_view cell, Draft& draft) const {
    double value = 0;
    const bool read = quick_ && cells::short_number(cell, mark_, value);
    draft.values.emplace_back(read ? value : slowly(cell, draft));
  }

  /// Appends a draft's rows, unless one is not of the column's type.
  std::optional<Misfit> take(Draft& draft) {
    const Index first = column_.values.size();
    for (const Draft::Unread& cell : draft.unread) {
      if (!column_.unusable.empty()) break;
      if (!learn(cell.text, first + cell.row, draft.values[cell.row]))
        return misfit(first + cell.row, cell.text);
    }
    if (column_.unusable.empty()) column_.values.append(draft.values);
    return {};
  }

  /// Call it between rounds of drafts, and with `ended` after the last. Words that have turned out
  /// to be numbers or dates become so.
  std::optional<Misfit> review(bool ended) {
    const bool grown = spellings_.size() > rows_sampled && !std::exchange(reviewed_, true);
    if (column_.type == ColumnType::category && !fixed_ && (ended || grown)) {
      if (auto cell = retype()) return cell;
    }
    if (!ended) return {};
    if (!codes_.empty()) return become_words();
    if (!doubts_.empty() && column_.notation.order == DateOrder::unknown) return first_doubt_;
    for (const auto& [row, month_first] : doubts_) {
      if (column_.notation.order == DateOrder::month_first) column_.values.set(row, month_first);
    }
    return {};
  }

  Column finish(const std::string& table, std::vector<std::string>& notices) && {
    if (column_.type != ColumnType::category) return std::move(column_);
    std::unordered_map<std::string, Index> by_text, by_key;
    std::vector<double> places;
    for (Index i = 0; i < spellings_.size(); ++i) {
      const std::string text(cells::trim(spellings_[i]));
      const std::string key = spelling_->key(text, column_.notation.decimal);
      const auto [found, is_new] = by_text.try_emplace(text, std::ssize(column_.words));
      if (is_new && !key.empty())
        column_.words.push_back({key, text, by_key.try_emplace(key, found->second).first->second});
      places.push_back(key.empty() ? no_number : static_cast<double>(found->second));
    }
    if (column_.words.size() != places.size()) column_.values = mapped(places);
    if (mixed_ && !column_.ignored) {
      notices.push_back(message(table, ": column ", cells::quote(column_.name),
                                " mixes numbers and words; reading all as words"));
    }
    return std::move(column_);
  }

 private:
  void set_type(ColumnType type) {
    column_.type = type;
    if (type == ColumnType::date) column_.values.keep_exact();
    quick_ = type == ColumnType::number && !number_markers_;
    mark_ = column_.notation.safe_mark();
  }

  Misfit misfit(Index row, std::string_view text) const {
    return {row, std::string(text), column_.notation.complaint(text, column_.type)};
  }

  /// The values, with each spelling's number replaced.
  Numbers mapped(const std::vector<double>& meanings) const {
    Numbers result;
    std::vector<double> some;
    for (Index row = 0; row < column_.values.size(); ++row) {
      some.push_back(meanings[static_cast<std::size_t>(column_.values[row])]);
      if (some.size() == 4096) result.append(some), some.clear();
    }
    result.append(some);
    return result;
  }

  [[gnu::noinline]] double slowly(std::string_view cell, Draft& draft) const {
    double value = 0;
    if (column_.unusable.empty() && !look_up(cell, value)) {
      draft.unread.push_back({std::ssize(draft.values), std::string(cell)});
    }
    return value;
  }

  /// Returns false for a new word, and for what is not plainly of the column's type.
  bool look_up(std::string_view cell, double& to) const {
    if (column_.type == ColumnType::category) {
      to = static_cast<double>(spellings_.find(cell));
      return to >= 0;
    }
    const auto value = column_.notation.quantity(cell, column_.type, *spelling_);
    to = value.value_or(no_number);
    return value.has_value();
  }

  /// The same, but takes in a new word, a code among ids, and a date whose order is not known yet.
  bool learn(std::string_view cell, Index row, double& to) {
    if (look_up(cell, to)) return true;
    if (column_.type == ColumnType::category) return learn_word(cell, row, to), true;
    if (is_stray_code(cell)) return codes_.emplace(row, cell), true;
    const cells::Date date = cells::date(cell);
    if (column_.type != ColumnType::date || !date || column_.notation.order != DateOrder::unknown)
      return false;
    to = date.day_first.value_or(date.month_first.value_or(0));
    if (date.ambiguous()) {
      if (doubts_.empty()) first_doubt_ = misfit(row, cell);
      doubts_.emplace_back(row, date.month_first.value_or(0));
    } else {
      column_.notation.order = date.day_first ? DateOrder::day_first : DateOrder::month_first;
    }
    return true;
  }

  /// Such as 136A, among the numbers of a column that is named like an id.
  bool is_stray_code(std::string_view cell) const {
    return column_.type == ColumnType::number && !fixed_ && !labels_ &&
           std::ranges::any_of(cell, cells::is_digit) &&
           std::ranges::any_of(cell, cells::is_letter) && ColumnName(column_.name).is_numbering();
  }

  /// Among fractions, the first code is a fault after all.
  std::optional<Misfit> become_words() {
    for (Index row = 0; row < column_.values.size(); ++row) {
      const double value = column_.values[row];
      if (!is_gap(value) && !is_whole(value))
        return misfit(codes_.begin()->first, codes_.begin()->second);
    }
    const Column numbers{.name = column_.name, .values = std::exchange(column_.values, {})};
    set_type(ColumnType::category);
    mixed_ = true;
    for (Index row = 0; row < numbers.values.size(); ++row) {
      const auto code = codes_.find(row);
      double place = 0;
      learn(code != codes_.end() ? code->second : numbers.text(row), row, place);
      if (!column_.unusable.empty()) break;
      column_.values.push_back(place);
    }
    return {};
  }

  void learn_word(std::string_view cell, Index row, double& to) {
    to = static_cast<double>(spellings_.add(cell));
    // Subjects that recur must stay together, however many there are.
    if (to < 0 && 50 * row > 51 * spellings_.size() &&
        (column_.ignored || ColumnName(column_.name).is_subject())) {
      spellings_.lift_limits();
      to = static_cast<double>(spellings_.add(cell));
    }
    if (to < 0)
      drop(message("free text: over ", WordIndex::most_words, " different values or 4 MB"));
  }

  std::optional<Misfit> retype() {
    std::vector<Cell> all;
    for (Index i = 0; i < spellings_.size(); ++i) all.push_back({spellings_[i], 0});
    // Nothing but words can come of texts without digits.
    const auto has_digit = [](Cell cell) {
      return std::ranges::any_of(cell.text, cells::is_digit);
    };
    if (std::ranges::none_of(all, has_digit)) return {};
    for (Index row = 0; row < column_.values.size(); ++row)
      ++all[static_cast<std::size_t>(column_.values[row])].count;
    const Census census(all, column_.notation, *spelling_, labels_);
    mixed_ = census.mixed();
    if (census.type() == ColumnType::category) return {};
    column_.notation.unit = census.unit();
    const Numbers places = std::exchange(column_.values, {});
    set_type(census.type());
    for (Index row = 0; row < places.size(); ++row) {
      const std::string_view text = spellings_[static_cast<Index>(places[row])];
      double value = 0;
      if (!learn(text, row, value)) return misfit(row, text);
      column_.values.push_back(value);
    }
    spellings_ = WordIndex();
    return {};
  }

  const Spelling* spelling_;
  Column column_;
  bool labels_;
  bool fixed_ = false;
  bool quick_ = false;
  char mark_ = '.';
  bool number_markers_ = false;
  bool mixed_ = false;
  bool reviewed_ = false;
  WordIndex spellings_;
  /// By row. They make the column one of words, once all of it is read.
  std::map<Index, std::string> codes_;
  /// The rows of dates that were read day first, with their other reading.
  std::vector<std::pair<Index, double>> doubts_;
  std::optional<Misfit> first_doubt_;
};

}  // namespace troupe::columns
