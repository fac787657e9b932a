#pragma once

// Spellings of one word, such as Yes and yes, and whether they mean the same.

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/table/table.hpp"

namespace troupe {

class Twins {
 public:
  /// `rows` counts each of the column's spellings.
  Twins(const Column& column, const std::vector<Index>& rows)
      : column_(column), usual_(rows.size(), -1) {
    const auto rank = [&](Index i) {
      return std::pair(-rows[i], std::string_view(column.words[i].text));
    };
    for (Index i = 0; i < std::ssize(rows); ++i) {
      Index& usual = usual_[column.words[i].first];
      if (rows[i] > 0 && (usual < 0 || rank(i) < rank(usual))) usual = i;
    }
    for (Index i = 0; i < std::ssize(rows); ++i) {
      if (rows[i] > 0 && usual_[column.words[i].first] != i) others_.push_back(i);
    }
  }

  Index groups() const { return std::ssize(usual_) - std::ranges::count(usual_, -1); }

  /// The commonest spelling of a word that has rows.
  const Word& usual(const Word& word) const { return column_.words[usual_[word.first]]; }

  /// Whether some differ in their digits, as 01 and 001 or 1.1 and 1.10 do, but not 1 and 1.0.
  bool are_codes() const {
    return std::ranges::any_of(others_, [&](Index i) {
      return digits_of(column_.words[i].text) != digits_of(usual(column_.words[i]).text);
    });
  }

  /// Whether the targets of some differ by four standard errors. `places` has each row's spelling.
  bool differ(std::span<const double> places, std::span<const double> targets, bool classes) const {
    if (others_.empty()) return false;
    std::vector<std::vector<double>> by_spelling(usual_.size());
    for (std::size_t i = 0; i < places.size(); ++i)
      by_spelling[static_cast<std::size_t>(places[i])].push_back(targets[i]);
    return std::ranges::any_of(others_, [&](Index i) {
      const auto& a = by_spelling[i];
      const auto& b = by_spelling[usual_[column_.words[i].first]];
      if (a.size() < 5 || b.size() < 5) return false;
      if (!classes) return far_apart(a, b, [&](double y) { return y - a[0]; });
      // A class that is common under either spelling is among its first rows.
      return std::ranges::any_of(std::array{a[0], a[1], a[2], b[0], b[1], b[2]}, [&](double label) {
        return far_apart(a, b, [&](double y) { return y == label ? 1.0 : 0.0; });
      });
    });
  }

  /// Names one that is read as another, if there is one.
  std::string notice() const {
    if (others_.empty()) return {};
    const Word& other = column_.words[others_[0]];
    return message("column ", cells::quote(column_.name), ": reading ", cells::quote(other.text),
                   " as ", cells::quote(usual(other).text), " (`exact_words` keeps them apart)");
  }

 private:
  static std::string digits_of(std::string_view text) {
    const std::size_t mark = text.find_last_not_of('0');
    if (mark != std::string_view::npos && (text[mark] == '.' || text[mark] == ',') &&
        text.size() - mark != 4) {
      text = text.substr(0, mark);
    }
    std::string digits;
    std::ranges::copy_if(text, std::back_inserter(digits), cells::is_digit);
    return digits;
  }

  static bool far_apart(std::span<const double> a, std::span<const double> b, const auto& value) {
    double a_sum = 0, b_sum = 0, squares = 0;
    for (const double y : a) a_sum += value(y), squares += value(y) * value(y);
    for (const double y : b) b_sum += value(y), squares += value(y) * value(y);
    const auto m = static_cast<double>(a.size());
    const auto n = static_cast<double>(b.size());
    const double variance = squares / (m + n) - std::pow((a_sum + b_sum) / (m + n), 2);
    return std::pow(a_sum / m - b_sum / n, 2) > 16 * variance * (1 / m + 1 / n) && variance > 0;
  }

  const Column& column_;
  /// By a word's `first`.
  std::vector<Index> usual_;
  std::vector<Index> others_;
};

}  // namespace troupe
