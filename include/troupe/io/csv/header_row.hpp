#pragma once

// Finds where a table's header and its data begin.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "troupe/io/csv/layout.hpp"

namespace troupe::csv {

/// Tells rows of data from the titles and headers above them, by what the columns hold lower down.
class Profile {
 public:
  Profile(const Sample& sample, Index width, const Spelling& spelling)
      : spelling_(spelling), columns_(static_cast<std::size_t>(width)) {
    for (std::size_t r = 0; r < sample.size(); ++r) {
      for (std::size_t c = 0; c < std::min(columns_.size(), sample[r].cells.size()); ++c) {
        const std::string& cell = sample[r].cells[c];
        if (spelling.is_missing(cell)) {
          columns_[c].gaps = columns_[c].gaps || r > 0;
          continue;
        }
        if (!is_value(cell)) ++columns_[c].words[cells::fold(cell)];
        if (r < std::min<std::size_t>(sample.size() / 2, 30)) continue;
        columns_[c].numbers += is_value(cell) ? 1 : -1;
        const auto value = cells::number(cell, cell.find(',') == std::string::npos ? '.' : ',');
        if (value) columns_[c].note(*value);
      }
    }
  }

  /// Each cell votes: a number among numbers or a word that recurs for data, and a word among
  /// numbers or one that does not recur against it.
  bool is_data(const std::vector<std::string>& row) const {
    Index votes = 0;
    for (std::size_t c = 0; c < std::min(columns_.size(), row.size()); ++c) {
      if (spelling_.is_missing(row[c])) continue;
      const Index numbers = columns_[c].numbers;
      const auto& words = columns_[c].words;
      if (numbers > 0) {
        votes += is_value(row[c]) ? 3 : -4;
      } else if (!is_value(row[c])) {
        votes += words.at(cells::fold(row[c])) > 1 ? 2 : std::ssize(words) < -numbers ? -1 : 0;
      }
    }
    return votes > 0;
  }

  /// Whether a row's numbers are names: years, or 0, 1, 2 as pandas has it, above other numbers.
  bool is_numbering(const std::vector<std::string>& row) const {
    std::vector<double> numbers;
    std::size_t odd = 0;
    for (std::size_t c = 0; c < std::min(columns_.size(), row.size()); ++c) {
      const auto value = cells::plain_number(row[c]);
      if (!value) continue;
      if (!std::ranges::all_of(row[c], cells::is_digit) ||
          (!numbers.empty() && *value <= numbers.back()))
        return false;
      numbers.push_back(*value);
      const Seen& below = columns_[c];
      if (below.numbers < 0 || below.fractions > below.wholes || *value < below.low / 2 ||
          *value > 2 * below.high)
        ++odd;
    }
    // A matrix leaves the corner above its rows' names empty.
    if (row[0].empty() && !columns_[0].gaps && numbers.size() >= 3 &&
        numbers.size() + 1 == row.size())
      return true;
    if (numbers.size() < 2 || 2 * odd <= numbers.size()) return false;
    const bool years = numbers.front() >= 1700 && numbers.back() <= 2200;
    return years ||
           (numbers.front() == 0 && numbers.back() + 1 == static_cast<double>(numbers.size()));
  }

 private:
  struct Seen {
    /// Less the words.
    Index numbers = 0;
    std::map<std::string, Index> words;
    /// Below the first row.
    bool gaps = false;
    Index wholes = 0;
    Index fractions = 0;
    double low = cells::extreme;
    double high = -cells::extreme;

    void note(double value) {
      ++(value == std::trunc(value) ? wholes : fractions);
      low = std::min(low, value), high = std::max(high, value);
    }
  };

  const Spelling& spelling_;
  std::vector<Seen> columns_;
};

/// Whether a row holds most of the names that are known to be in the header. Numbers count only
/// beside a word or if all are there, since a row of data may hold a few by chance.
inline bool has_known_names(const std::vector<std::string>& row,
                            const std::set<std::string>& known) {
  const std::set<std::string> names = distinct_names(row);
  std::size_t found = 0;
  bool word = false;
  for (const std::string& name : names) {
    if (known.contains(name)) ++found, word = word || !is_number(name);
  }
  return 2 * found > std::min(known.size(), names.size()) &&
         (word || (found == names.size() && found > 3));
}

/// Whether a row is 0, 1, 2 and so on, at least so far, as pandas names columns without names.
inline bool counts_columns(const std::vector<std::string>& row, std::size_t least) {
  const std::size_t first = row[0].empty() ? 1 : 0;
  std::size_t count = 0;
  while (first + count < row.size() && row[first + count] == std::to_string(count)) ++count;
  return count >= least && first + count + 1 >= row.size();
}

struct Top {
  /// The place of the header in the sample, or -1.
  Index header = -1;
  /// The place of the first row of data.
  Index data = 0;
};

inline Top find_top(const Sample& sample, const ReadOptions& options) {
  const Index width = usual_width(sample);
  Index filled = 0;
  for (const SampleRow& row : std::span(sample).last((sample.size() + 1) / 2)) {
    filled = std::max(filled, std::min(width, extent(row.cells)));
  }
  const Profile profile(sample, width, options.spelling);
  const std::set<std::string> known = distinct_names(options.known_names);
  const bool may_have_header = options.format.header.value_or(true);
  const TableEncoding* trained = options.trained;
  const auto is_header = [&](const std::vector<std::string>& row) {
    if (has_known_names(row, known) || counts_columns(row, 4)) return true;
    if (trained != nullptr) return names_all(row, *trained);
    const bool has_target = !options.target.empty() && std::ranges::count(row, options.target) > 0;
    const double position = cells::plain_number(options.target).value_or(0);
    if (has_target &&
        (position < 1 || position > static_cast<double>(width) || counts_columns(row, 3)))
      return true;
    return profile.is_numbering(row);
  };
  Top top;
  Index most_names = 0;
  for (; top.data < std::ssize(sample); ++top.data) {
    const auto& row = sample[top.data].cells;
    const Index names = std::ssize(distinct_names(row));
    const bool wide = 2 * (names + (row[0].empty() ? 1 : 0)) > filled;
    const bool comment = row[0][0] == '#' && std::ssize(row) != width;
    if (comment || (row[0].starts_with("sep=") && names == 1)) continue;
    if (may_have_header && wide && is_header(row)) return {top.data, top.data + 1};
    if (trained != nullptr && fitting_cells(row, *trained) > 0) break;
    const bool full = 2 * std::ssize(row) > width;
    if (full && (profile.is_data(row) || (wide && !may_have_header))) break;
    if (wide && names > most_names) most_names = names, top.header = top.data;
  }
  // What follows a header is data, even a row of units, which reading then refuses by its line.
  if (top.header >= 0) return {top.header, top.header + 1};
  if (top.data == std::ssize(sample)) top.data = 0;
  return options.format.header.value_or(false) ? Top{top.data, top.data + 1} : top;
}

}  // namespace troupe::csv
