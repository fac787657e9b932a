#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/data/table/cells.hpp"
#include "troupe/io/table/text_source.hpp"

namespace troupe::csv {

inline constexpr Index most_columns = 100'000;
inline constexpr Index most_cell_bytes = Index{1} << 20;
inline constexpr Index most_row_bytes = Index{16} << 20;

/// Cuts text into rows of cells, as RFC 4180 does, with any separator and any line ends. Spaces
/// before a cell are dropped. A space as the separator stands for any run of spaces and tabs.
class Records {
 public:
  /// A fault in the text, which another separator may not meet.
  struct Fault : Error {
    using Error::Error;
  };

  explicit Records(TextSource source) : source_(std::move(source)) { fill(); }

  const std::string& name() const { return source_.name(); }

  /// Goes back to the start. The text is kept for that until `stream` is called.
  void restart(char separator) {
    separator_ = separator;
    stops_ = {};
    for (const char c : {separator, '\n', '\r', '\0', separator == ' ' ? '\t' : separator}) {
      stops_[static_cast<unsigned char>(c)] = true;
    }
    at_ = text_.starts_with("\xEF\xBB\xBF") ? 3 : 0;
    next_line_ = 1;
  }

  void stream() { streaming_ = true; }
  Index bytes_kept() const { return at_; }

  /// Moves to the next row. Returns false at the end.
  bool next() {
    line_ = next_line_;
    for (;; fill()) {
      if (at_ == std::ssize(text_) && !more_) return false;
      if (cut()) return true;
      if (std::ssize(text_) - at_ > most_row_bytes) refuse("the row is longer than 16 MB");
    }
  }

  /// Valid until the next call of `next`.
  const std::vector<std::string_view>& cells() const { return cells_; }
  /// Where the row starts, from 1.
  Index line() const { return line_; }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    refuse_line(line_, parts...);
  }

  template <class... Parts>
  [[noreturn]] void refuse_line(Index line, const Parts&... parts) const {
    throw Fault(message(name(), ": line ", line, ": ", parts...));
  }

 private:
  void fill() {
    if (streaming_) text_.erase(0, std::exchange(at_, 0));
    // A long row is cut again after each piece, so the pieces grow with it.
    more_ = source_.append_to(text_, std::max<Index>(1 << 18, std::ssize(text_) - at_));
  }

  /// Cuts one row, or returns false if it may go on in text that is not read yet. The string's
  /// closing NUL stops every scan.
  bool cut() {
    const char* const start = text_.data() + at_;
    const char* const end = text_.data() + text_.size();
    const char* p = start;
    cells_.clear();
    escaped_.clear();
    breaks_ = 0;
    unsigned char all_bits = 0;
    for (;; ++p) {
      while (*p == ' ' || (*p == '\t' && separator_ != '\t')) ++p;
      const char* first = p;
      if (*p == '"') {
        p = cut_quoted(p, end);
        if (p == nullptr) return false;
        all_bits = 0xFF;
      } else {
        for (; !stops_[static_cast<unsigned char>(*p)]; ++p) all_bits |= *p & 0x80;
        if (separator_ != ' ' || p > first) cells_.emplace_back(first, p);
      }
      if (p - first > most_cell_bytes) refuse("column ", cells_.size(), " is longer than 1 MB");
      if (std::ssize(cells_) > most_columns) refuse("it has over ", most_columns, " columns");
      if (*p != separator_ && *p != '\t') break;
    }
    if (more_ && end - p < 2) return false;
    if ((*p == '\0' && p != end) || (all_bits != 0 && !is_utf8({start, p}))) {
      refuse("the text is not UTF-8; name its encoding, as in --encoding windows-1252 or ",
             "--encoding utf-16, or save it as CSV in UTF-8");
    }
    if (p != end) p += p[0] == '\r' && p[1] == '\n' ? 2 : 1;
    at_ = p - text_.data();
    next_line_ = line_ + breaks_ + 1;
    unescape();
    return true;
  }

  /// Returns where the cell ends, or null if more text is needed.
  const char* cut_quoted(const char* quote, const char* end) {
    const Index opened = line_ + breaks_;
    const auto unclosed = [&] {
      refuse_line(opened, "the quote that opens column ", cells_.size() + 1,
                  " is not closed, or a quote inside it is not doubled");
    };
    bool doubled = false;
    const char* p = quote + 1;
    for (; p != end && (p[0] != '"' || p[1] == '"'); ++p) {
      if (*p == '"') doubled = true, ++p;
      if (*p == '\n' || (*p == '\r' && p[1] != '\n')) ++breaks_;
    }
    if (p - quote > most_cell_bytes) {
      refuse_line(opened, "column ", cells_.size() + 1,
                  " is longer than 1 MB, or its quote is not closed");
    }
    if (p == end && more_) return nullptr;
    if (p == end) unclosed();
    const std::string_view cell(quote + 1, p++);
    while (cells::is_blank(*p) && !stops_[static_cast<unsigned char>(*p)]) ++p;
    if (!stops_[static_cast<unsigned char>(*p)]) unclosed();
    if (doubled) escaped_.push_back(cells_.size());
    cells_.push_back(cell);
    return p;
  }

  /// Copies the cells that hold doubled quotes, with single ones.
  void unescape() {
    if (unescaped_.size() < escaped_.size()) unescaped_.resize(escaped_.size());
    for (std::size_t i = 0; i < escaped_.size(); ++i) {
      std::string_view& cell = cells_[escaped_[i]];
      unescaped_[i].clear();
      for (std::size_t c = 0; c < cell.size(); c += cell[c] == '"' ? 2 : 1)
        unescaped_[i] += cell[c];
      cell = unescaped_[i];
    }
  }

  TextSource source_;
  std::string text_;
  Index at_ = 0;
  bool more_ = true;
  bool streaming_ = false;
  char separator_ = ',';
  std::array<bool, 256> stops_{};
  Index line_ = 0;
  Index next_line_ = 1;
  Index breaks_ = 0;
  std::vector<std::string_view> cells_;
  std::vector<std::size_t> escaped_;
  std::vector<std::string> unescaped_;
};

}  // namespace troupe::csv
