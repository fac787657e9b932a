#pragma once

#include <algorithm>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "troupe/io/csv/layout.hpp"
#include "troupe/table/column_builder.hpp"

namespace troupe {

/// Reads a table's rows of text one at a time, in constant memory.
class TableReader {
 public:
  explicit TableReader(InputFile file, const ReadOptions& options = {})
      : records_(csv::TextSource(std::move(file), options.format.encoding)) {
    const TableFormat& format = options.format;
    check(format);
    const char separator =
        format.separator ? *format.separator : csv::find_separator(records_, format.skip);
    sample_ = csv::take_sample(records_, separator, format.skip, columns::rows_sampled);
    const csv::Top top = csv::find_top(sample_, options);
    has_header_ = top.header >= 0;
    const std::vector<std::string> header = has_header_ ? sample_[top.header].cells : names_;
    last_above_ = top.data > 0 ? sample_[top.data - 1].line : format.skip;
    if (const Index titles = has_header_ ? top.header : top.data; titles > 0) {
      notices_.push_back(message(name(), ": skipped ", titles, titles == 1 ? " line" : " lines",
                                 " above the table, from ", cells::quote(sample_[0].cells[0])));
    }
    sample_.erase(sample_.begin(), sample_.begin() + top.data);
    decimal_ = format.decimal ? *format.decimal : csv::find_decimal(sample_, separator, name());
    if (decimal_ == ',' && !format.decimal) notices_.push_back(name() + ": reading decimal commas");
    name_columns(header);
    records_.restart(separator);
    records_.stream();
  }

  const std::string& name() const { return records_.name(); }
  bool has_header() const { return has_header_; }
  char decimal() const { return decimal_; }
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

  void name_columns(std::vector<std::string> header) {
    written_width_ = csv::usual_width(sample_);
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
  bool has_header_ = false;
  char decimal_ = '.';
  Index written_width_ = 0;
  Index last_above_ = 0;
  Index rows_ = 0;
  Index empty_rows_ = 0;
  Index totals_ = 0;
  Index total_row_ = 0;
  Index total_line_ = 0;
};

}  // namespace troupe
