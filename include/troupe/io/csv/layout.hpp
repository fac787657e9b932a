#pragma once

// Works out from a file's first rows how its table is laid out.

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "troupe/io/csv/format.hpp"
#include "troupe/io/csv/records.hpp"

namespace troupe::csv {

/// The number of cells up to the last one that is not empty.
template <class Cells>
Index extent(const Cells& row) {
  Index count = std::ssize(row);
  while (count > 0 && cells::trim(row[count - 1]).empty()) --count;
  return count;
}

inline bool is_number(std::string_view cell) {
  return cells::number(cell, '.') || cells::number(cell, ',');
}

struct SampleRow {
  Index line;
  std::vector<std::string> cells;
};
using Sample = std::vector<SampleRow>;

/// The first rows that are not blank. A fault ends the sample; reading meets it again later.
inline Sample take_sample(Records& records, char separator, Index skip, std::size_t most) {
  Sample rows;
  records.restart(separator);
  try {
    for (Index cells = 0; rows.size() < most && records.bytes_kept() < most_row_bytes &&
                          cells < 10 * most_columns && records.next();) {
      if (records.line() <= skip || extent(records.cells()) == 0) continue;
      rows.push_back({records.line(), {records.cells().begin(), records.cells().end()}});
      cells += std::ssize(records.cells());
    }
  } catch (const Records::Fault&) {
    return rows;
  }
  return rows;
}

/// The most common number of cells in a row, and the largest of those that tie.
inline Index usual_width(std::span<const SampleRow> rows) {
  std::map<Index, Index> counts;
  for (const SampleRow& row : rows) counts[std::ssize(row.cells)] += row.cells[0][0] != '#' ? 9 : 1;
  Index usual = 0;
  for (Index most = 0; const auto& [width, count] : counts) {
    if (count >= most) most = count, usual = width;
  }
  return usual;
}

/// The separator that cuts the most rows to one width. Where that is close, as with `1,5;2,5`, the
/// one that leaves more numbers whole wins, and then the one that is rarer inside cells.
inline char find_separator(Records& records, Index skip) {
  char best = ',';
  Index best_rows = 0;
  Index best_numbers = 0;
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    const Sample sample = take_sample(records, separator, skip, 200);
    const Index width = usual_width(sample);
    Index rows = 0;
    Index numbers = 0;
    for (const SampleRow& row : sample) {
      if (width < 2 || std::ssize(row.cells) != width) continue;
      ++rows;
      numbers += std::ranges::count_if(row.cells, is_number);
    }
    // Text is full of spaces, so they separate only where nothing else does as well.
    const bool closely = separator != ' ' && rows >= best_rows && numbers >= best_numbers &&
                         rows + numbers > best_rows + best_numbers;
    const bool clearly = separator == ' ' ? rows > best_rows && numbers >= best_numbers &&
                                                (best_rows == 0 || numbers > rows / 2)
                                          : 4 * rows > 5 * best_rows;
    if (closely || clearly) best = separator, best_rows = rows, best_numbers = numbers;
  }
  return best;
}

/// Tells rows of data from the titles and headers above them, by what the columns hold lower down.
class Profile {
 public:
  Profile(const Sample& sample, Index width, const Spelling& spelling)
      : spelling_(spelling), columns_(static_cast<std::size_t>(width)) {
    for (std::size_t r = 0; r < sample.size(); ++r) {
      for (std::size_t c = 0; c < std::min(columns_.size(), sample[r].cells.size()); ++c) {
        const std::string& cell = sample[r].cells[c];
        if (spelling.is_missing(cell)) continue;
        if (!is_value(cell)) ++columns_[c].words[cells::fold(cell)];
        if (r >= std::min<std::size_t>(sample.size() / 2, 30)) {
          columns_[c].numbers += is_value(cell) ? 1 : -1;
        }
      }
    }
  }

  /// Each cell votes: a number among numbers or a word that recurs for data, and a word among
  /// numbers or one that does not recur against it.
  bool is_data(const std::vector<std::string>& row) const {
    Index votes = 0;
    for (std::size_t c = 0; c < std::min(columns_.size(), row.size()); ++c) {
      if (spelling_.is_missing(row[c])) continue;
      const auto& [numbers, words] = columns_[c];
      if (numbers > 0) {
        votes += is_value(row[c]) ? 3 : -4;
      } else if (!is_value(row[c])) {
        votes += words.at(cells::fold(row[c])) > 1 ? 2 : std::ssize(words) < -numbers ? -1 : 0;
      }
    }
    return votes > 0;
  }

 private:
  struct Seen {
    /// Less the words.
    Index numbers = 0;
    std::map<std::string, Index> words;
  };

  static bool is_value(std::string_view cell) { return is_number(cell) || cells::date(cell); }

  const Spelling& spelling_;
  std::vector<Seen> columns_;
};

inline std::set<std::string> distinct_names(const std::vector<std::string>& row) {
  std::set<std::string> names;
  for (const std::string& cell : row) names.insert(cells::fold(cell));
  names.erase("");
  return names;
}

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

/// Whether a row is 0, 1, 2 and so on, as pandas names columns that have no names.
inline bool counts_columns(const std::vector<std::string>& row) {
  const std::size_t first = row[0].empty() ? 1 : 0;
  std::size_t count = 0;
  while (first + count < row.size() && row[first + count] == std::to_string(count)) ++count;
  return count >= 4 && first + count + 1 >= row.size();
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
  Top top;
  Index most_names = 0;
  for (; top.data < std::ssize(sample); ++top.data) {
    const auto& row = sample[top.data].cells;
    const Index names = std::ssize(distinct_names(row));
    const bool wide = 2 * (names + (row[0].empty() ? 1 : 0)) > filled;
    const bool comment = row[0][0] == '#' && std::ssize(row) != width;
    if (comment || (row[0].starts_with("sep=") && names == 1)) continue;
    if (may_have_header && wide && (has_known_names(row, known) || counts_columns(row))) {
      return {top.data, top.data + 1};
    }
    const bool full = 2 * std::ssize(row) > width;
    if (full && (profile.is_data(row) || (wide && !may_have_header))) break;
    if (wide && names > most_names) most_names = names, top.header = top.data;
  }
  // What follows a header is data, even a row of units, which reading then refuses by its line.
  if (top.header >= 0) return {top.header, top.header + 1};
  if (top.data == std::ssize(sample)) top.data = 0;
  return options.format.header.value_or(false) ? Top{top.data, top.data + 1} : top;
}

/// The mark that more cells need in order to be numbers. Throws if the cells allow both.
inline char find_decimal(std::span<const SampleRow> rows, char separator, const std::string& file) {
  Index points = 0;
  Index commas = 0;
  std::string doubt;
  for (const SampleRow& row : rows) {
    for (const std::string& cell : row.cells) {
      const auto with_point = cells::number(cell, '.');
      const auto with_comma = cells::number(cell, ',');
      if (with_point == with_comma) continue;
      if (!with_comma) ++points;
      if (!with_point) ++commas;
      // Those who write a point between thousands separate their cells with semicolons.
      if (doubt.empty() && (separator == ';' || cell.find(',') != std::string::npos)) {
        doubt = message("line ", row.line, ": ", cells::quote(cell));
      }
    }
  }
  if (points + commas == 0 && !doubt.empty()) {
    fail(file, doubt, " may have decimals or thousands; give the decimal mark as `decimal` point ",
         "or `decimal` comma");
  }
  return commas > points ? ',' : '.';
}

}  // namespace troupe::csv
