#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/cpu/simd.hpp"
#include "troupe/io/csv/text_source.hpp"
#include "troupe/table/cells.hpp"

namespace troupe::csv {

inline constexpr Index most_columns = 100'000;
inline constexpr Index most_cell_bytes = Index{1} << 20;
inline constexpr Index most_row_bytes = Index{16} << 20;

/// A bit for each of 64 bytes.
struct Marks {
  std::uint64_t separators = 0;
  /// Quotes, line ends, NULs and bytes that are not ASCII.
  std::uint64_t special = 0;
};

inline Marks find_marks(const char* text, char separator) {
  Marks marks;
  for (int at = 0; at < 64; at += 16) {
    simd::Characters b;
    std::memcpy(&b, text + at, sizeof b);
    marks.separators |= simd::found_bits(b == static_cast<signed char>(separator)) << at;
    marks.special |= simd::found_bits((b <= 0) | (b == '"') | (b == '\n') | (b == '\r')) << at;
  }
  return marks;
}

/// Cuts text into rows of cells, as RFC 4180 does, with any separator and any line ends. Spaces
/// before a cell are dropped. A space as the separator stands for any run of spaces and tabs.
class Records {
 public:
  /// A fault in the text, which another separator may not meet.
  struct Fault : Error {
    using Error::Error;
  };

  explicit Records(TextSource source, Index first_line = 1)
      : source_(std::move(source)), first_line_(first_line) {
    fill(least_read);
  }

  const std::string& name() const { return source_.name(); }

  /// Goes back to the start. The text is kept for that until `stream` is called.
  void restart(char separator) {
    separator_ = separator;
    for (int c = 0; c < 256; ++c) kinds_[c] = c < 0x80 ? 0 : not_ascii;
    kinds_['\n'] = kinds_['\r'] = kinds_['\0'] = stop;
    kinds_[separator] = kinds_[separator == ' ' ? '\t' : separator] = stop;
    at_ = text_.starts_with("\xEF\xBB\xBF") ? 3 : 0;
    next_line_ = first_line_;
  }

  void stream() { streaming_ = true; }
  char separator() const { return separator_; }
  Index bytes_kept() const { return at_; }

  /// The text after this row: at least `bytes` of it, unless the file ends first.
  std::string_view ahead(Index bytes) {
    if (more_ && bytes_left() < bytes) fill(bytes - bytes_left());
    return std::string_view(text_).substr(at_);
  }

  /// Starts again, on whole rows that are ahead of another `Records`.
  void load(std::string_view rows) {
    text_ = rows;
    unescaped_.clear();
    at_ = 0;
    next_line_ = 1;
  }

  /// Moves past the rows that `part` was loaded with and has cut. Returns the lines above them.
  Index pass(const Records& part) {
    at_ += part.at_;
    return std::exchange(next_line_, next_line_ + part.next_line_ - 1) - 1;
  }

  /// Moves to the next row. Returns false at the end.
  bool next() {
    line_ = next_line_;
    // A long row is cut again after each read, so the reads grow with it.
    for (;; fill(std::max(least_read, bytes_left()))) {
      if (bytes_left() == 0 && !more_) return false;
      if (cut()) return true;
      if (bytes_left() > most_row_bytes) refuse("the row is longer than 16 MB");
    }
  }

  /// Valid until the next call of `next` or `ahead`.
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
  /// What a byte means, as bits.
  enum Kind : unsigned char { stop = 1, not_ascii = 2 };

  static constexpr Index least_read = 1 << 18;

  Index bytes_left() const { return std::ssize(text_) - at_; }
  unsigned kind(char c) const { return kinds_[static_cast<unsigned char>(c)]; }
  bool stops(char c) const { return kind(c) == stop; }

  const char* after_blanks(const char* p) const {
    while (*p == ' ' || (*p == '\t' && separator_ != '\t')) ++p;
    return p;
  }

  void fill(Index bytes) {
    unescaped_.clear();
    if (streaming_) text_.erase(0, std::exchange(at_, 0));
    more_ = source_.append_to(text_, bytes);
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
    unsigned met = 0;
    for (;; ++p) {
      if (separator_ != ' ' && *p != '"') p = cut_plain(p, end);
      const char* first = p = after_blanks(p);
      if (*p == '"') {
        p = cut_quoted(p, end);
        if (p == nullptr) return false;
        met |= not_ascii;
      } else {
        for (; !stops(*p); ++p) met |= kind(*p);
        if (separator_ != ' ' || p > first) cells_.emplace_back(first, p);
      }
      if (p - first > most_cell_bytes) refuse("column ", cells_.size(), " is longer than 1 MB");
      if (std::ssize(cells_) > most_columns) refuse("it has over ", most_columns, " columns");
      if (*p != separator_ && *p != '\t') break;
    }
    if (more_ && end - p < 2) return false;
    if ((*p == '\0' && p != end) || ((met & not_ascii) != 0 && !formatting::is_utf8({start, p}))) {
      refuse("the text is not UTF-8; name its encoding, as in `encoding` windows-1252 or ",
             "`encoding` utf-16, or save it as CSV in UTF-8");
    }
    if (p != end) p += p[0] == '\r' && p[1] == '\n' ? 2 : 1;
    at_ = p - text_.data();
    next_line_ = line_ + breaks_ + 1;
    unescape();
    return true;
  }

  /// Cuts whole cells up to a quote, the row's end or a byte that is not ASCII, 64 bytes at a time.
  /// Returns where the next cell starts.
  const char* cut_plain(const char* from, const char* end) {
    const char* const limit = from + std::min(most_cell_bytes, end - from);
    for (const char* block = from; limit - block >= 64; block += 64) {
      const Marks marks = find_marks(block, separator_);
      std::uint64_t ends = marks.separators & (marks.special - 1) & ~marks.special;
      for (; ends != 0; ends &= ends - 1) {
        const char* const last = block + std::countr_zero(ends);
        cells_.emplace_back(after_blanks(from), last);
        from = last + 1;
      }
      if (marks.special != 0) break;
    }
    return from;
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
    while (cells::is_blank(*p) && !stops(*p)) ++p;
    if (!stops(*p)) unclosed();
    if (doubled) escaped_.push_back(cells_.size());
    cells_.push_back(cell);
    return p;
  }

  /// Copies the cells that hold doubled quotes, with single ones.
  void unescape() {
    for (const std::size_t place : escaped_) {
      const std::string_view cell = cells_[place];
      std::string& copy = unescaped_.emplace_back();
      for (std::size_t c = 0; c < cell.size(); c += cell[c] == '"' ? 2 : 1) copy += cell[c];
      cells_[place] = copy;
    }
  }

  TextSource source_;
  Index first_line_;
  std::string text_;
  Index at_ = 0;
  bool more_ = true;
  bool streaming_ = false;
  char separator_ = ',';
  std::array<unsigned char, 256> kinds_{};
  Index line_ = 0;
  Index next_line_ = 1;
  Index breaks_ = 0;
  std::vector<std::string_view> cells_;
  std::vector<std::size_t> escaped_;
  std::deque<std::string> unescaped_;
};

}  // namespace troupe::csv
