#pragma once

#include <algorithm>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "troupe/io/csv/header_row.hpp"
#include "troupe/io/csv/open_text.hpp"
#include "troupe/table/column_builder.hpp"

namespace troupe {

/// Reads a table's rows of text one at a time, in constant memory.
class TableReader {
 public:
  explicit TableReader(InputFile file, const ReadOptions& options = {})
      : TableReader(csv::open_text(std::move(file), options), options) {}

  const std::string& name() const { return records_.name(); }
  bool has_header() const { return has_header_; }
  char separator() const { return records_.separator(); }
  /// What the first rows show of each column, and its notation by that, the options and the others.
  const std::vector<Evidence>& evidence() const { return evidence_; }
  const std::vector<Notation>& notations() const { return notations_; }
  /// The places of the columns that the file itself says are categories.
  const std::vector<Index>& nominal() const { return nominal_; }
  /// A column without a name has its number, from 1. Empty columns at the right are left out.
  const std::vector<std::string>& names() const { return names_; }
  /// The number of cells in most rows, empty ones at the right included.
  Index written_width() const { return written_width_; }
  /// The first rows of data.
  const csv::Sample& sample() const { return sample_; }
  /// What a user should know about how it is read.
  const std::vector<std::string>& notices() const { return notices_; }

  /// Moves to the next row that is neither blank nor a comment. Returns false at the end.
  bool next() {
    empty_rows_ = 0;
    while (records_.next()) {
      const auto& cut = records_.cells();
      const Index filled = csv::extent(cut);
      if (line() <= last_above_) continue;
      if (filled == 0) {
        if (cut.size() >= names_.size()) ++empty_rows_;
        continue;
      }
      if (filled > std::ssize(names_) || cut.size() < names_.size()) {
        if (cut[0].starts_with('#')) continue;
        refuse_width(filled);
      }
      note_total(cut[0]);
      ++rows_;
      return true;
    }
    refuse_totals();
    return false;
  }

  /// Valid until the next call of `next`.
  std::string_view cell(Index column) const {
    return column < std::ssize(records_.cells()) ? records_.cells()[column] : std::string_view();
  }

  /// How many rows of empty cells, such as `,,`, the last call of `next` passed over.
  Index empty_rows() const { return empty_rows_; }

  Index line() const { return records_.line(); }

  /// The row's cells, one for each name.
  std::span<const std::string_view> row() const { return {records_.cells().data(), names_.size()}; }

  /// The text after this row: at least `bytes` of it, unless the file ends first. It is empty while
  /// the first row is still to come.
  std::string_view ahead(Index bytes) { return rows_ > 0 ? records_.ahead(bytes) : ""; }

  /// A reader of the same layout, which another thread can `load` with whole rows from `ahead`.
  TableReader part() const { return {records_.separator(), names_}; }

  void load(std::string_view rows) {
    records_.load(rows);
    rows_ = totals_ = 0;
  }

  /// Moves past the rows that `part` has read to their end. Returns the lines above them.
  Index pass(const TableReader& part) {
    const Index above = records_.pass(part.records_);
    if (part.totals_ > 0) {
      totals_ += part.totals_;
      total_row_ = rows_ + part.total_row_;
      total_line_ = above + part.total_line_;
    }
    rows_ += part.rows_;
    return above;
  }

  /// Throws an error that names the file, the line, the column and the cell's text.
  [[noreturn]] void refuse_cell(Index line, Index column, std::string_view text,
                                const std::string& why) const {
    records_.refuse_line(line, "column ", column + 1,
                         has_header_ ? " (" + cells::quote(names_[column]) + ")" : "", " is ",
                         cells::quote(text), "; ", why);
  }

 private:
  TableReader(csv::Text text, const ReadOptions& options)
      : records_(std::move(text.records)), nominal_(std::move(text.nominal)) {
    check(options.format);
    const TableFormat format = text.rewritten ? TableFormat{.separator = ',',
                                                            .decimal = '.',
                                                            .skip = -1,
                                                            .dates = options.format.dates}
                                              : options.format;
    const char separator = format.separator ? *format.separator
                           : options.trained != nullptr
                               ? csv::find_separator(records_, format.skip, *options.trained)
                               : csv::find_separator(records_, format.skip);
    sample_ = csv::take_sample(records_, separator, format.skip, columns::rows_sampled);
    const csv::Top top =
        text.rewritten && !sample_.empty() ? csv::Top{0, 1} : csv::find_top(sample_, options);
    has_header_ = top.header >= 0;
    const std::vector<std::string> header = has_header_ ? sample_[top.header].cells : names_;
    last_above_ = top.data > 0 ? sample_[top.data - 1].line : format.skip;
    if (const Index titles = has_header_ ? top.header : top.data; titles > 0) {
      notices_.push_back(message(name(), ": skipped ", titles, titles == 1 ? " line" : " lines",
                                 " above the table, from ", cells::quote(sample_[0].cells[0])));
    }
    sample_.erase(sample_.begin(), sample_.begin() + top.data);
    name_columns(header);
    find_notations(format);
    records_.restart(separator);
    records_.stream();
  }

  TableReader(char separator, std::vector<std::string> names)
      : records_(csv::TextSource(InputFile::of_bytes(""), "")), names_(std::move(names)) {
    records_.restart(separator);
  }

  static void check(const TableFormat& format) {
    const char separator = format.separator.value_or(',');
    expect(separator == '\t' || (separator >= ' ' && separator <= '~' && separator != '"'), "table",
           "the separator", separator, "a tab or an ASCII character other than a quote");
    const char decimal = format.decimal.value_or('.');
    expect(decimal == '.' || decimal == ',', "table", "the decimal mark", decimal, ". or ,");
  }

  /// A column's own cells decide, and where they cannot, those of the other columns do.
  void find_notations(const TableFormat& format) {
    evidence_.resize(names_.size());
    for (const csv::SampleRow& first : sample_) {
      for (std::size_t c = 0; c < std::min(names_.size(), first.cells.size()); ++c)
        evidence_[c].add(first.cells[c]);
    }
    Evidence all;
    for (const Evidence& one : evidence_) all += one;
    Notation usual = all.applied_to({});
    // Those who write a point between thousands separate their cells with semicolons.
    if (!usual.sure && separator() == ';') usual.decimal = ',';
    if (all.days_first > 0 && all.months_first > 0) usual.order = DateOrder::unknown;
    for (const Evidence& one : evidence_) {
      Notation& notation = notations_.emplace_back(one.applied_to(usual));
      if (format.decimal) notation.decimal = *format.decimal, notation.sure = true;
      notation.order = format.dates.value_or(notation.order);
    }
    if (!format.decimal && all.commas > all.points)
      notices_.push_back(name() + ": reading decimal commas");
  }

  /// R leaves the column of its rows' names out of the header.
  bool has_row_names(const std::vector<std::string>& header) const {
    if (!has_header_ || std::ssize(header) != written_width_ - 1 ||
        (header.size() == 1 && separator() == ','))
      return false;
    std::set<std::string_view> firsts;
    bool full = false;
    for (const csv::SampleRow& first : sample_) {
      if (std::ssize(first.cells) != written_width_ || !firsts.insert(first.cells[0]).second)
        return false;
      full = full || csv::extent(first.cells) == written_width_;
    }
    return full;
  }

  void name_columns(std::vector<std::string> header) {
    written_width_ = csv::usual_width(sample_);
    if (has_row_names(header)) header.emplace(header.begin());
    Index width = csv::extent(header);
    for (const csv::SampleRow& first : sample_) {
      if (std::ssize(first.cells) == written_width_)
        width = std::max(width, csv::extent(first.cells));
    }
    if (has_header_) width = std::min(width, std::ssize(header));
    header.resize(static_cast<std::size_t>(width));
    std::set<std::string> taken;
    for (std::string_view written : header) {
      // NumPy writes its header as a comment.
      if (names_.empty()) cells::eat_front(written, "# ");
      const std::string number = std::to_string(names_.size() + 1);
      std::string name(cells::trim(written));
      if (name.empty()) name = has_header_ ? "column " + number : number;
      while (!taken.insert(name).second) name += " (" + number + ")";
      names_.push_back(name);
    }
  }

  [[noreturn]] void refuse_width(Index filled) const {
    const Index width = std::ssize(names_);
    const Index count = std::ssize(records_.cells());
    if (count < width) {
      records_.refuse("the row ends after column ", count, " (", cells::quote(cell(count - 1)),
                      "); expected ", width, " columns");
    }
    records_.refuse("column ", filled, " is ", cells::quote(cell(filled - 1)), "; expected only ",
                    width, " columns. Put quotes around cells that hold the separator, or check ",
                    "`separator`");
  }

  void note_total(std::string_view first) {
    if (first.size() < 3 || first.size() > 12 || !cells::is_letter(first[0])) return;
    std::string word = cells::fold(first);
    if (word.ends_with(':')) word.pop_back();
    if (word != "total" && word != "totals" && word != "grand total" && word != "sum") return;
    ++totals_;
    total_row_ = rows_;
    total_line_ = line();
  }

  void refuse_totals() const {
    if (totals_ == 1 && total_row_ == rows_ - 1 && rows_ > 2) {
      records_.refuse_line(total_line_, "the last row holds totals; remove it");
    }
  }

  csv::Records records_;
  csv::Sample sample_;
  std::vector<std::string> names_;
  std::vector<std::string> notices_;
  std::vector<Index> nominal_;
  std::vector<Evidence> evidence_;
  std::vector<Notation> notations_;
  bool has_header_ = false;
  Index written_width_ = 0;
  Index last_above_ = 0;
  Index rows_ = 0;
  Index empty_rows_ = 0;
  Index totals_ = 0;
  Index total_row_ = 0;
  Index total_line_ = 0;
};

}  // namespace troupe
