#pragma once

// What ARFF and LIBSVM share: each is rewritten as CSV, line for line, and read as that.

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "troupe/core/error.hpp"
#include "troupe/io/csv/write_cell.hpp"
#include "troupe/table/cells.hpp"

namespace troupe::csv {

/// The lines of a text, with any line ends.
class Lines {
 public:
  Lines(std::string file, std::string text) : file_(std::move(file)), text_(std::move(text)) {
    restart();
  }

  void restart() { at_ = text_.starts_with("\xEF\xBB\xBF") ? 3 : 0, number_ = 0; }
  bool more() const { return at_ < text_.size(); }
  /// Of the last line, from 1.
  Index number() const { return number_; }

  /// Without its outer spaces.
  std::string_view next() {
    const auto first = text_.begin() + static_cast<Index>(at_);
    const auto end =
        std::find_if(first, text_.end(), [](char c) { return c == '\n' || c == '\r'; });
    at_ = end - text_.begin();
    at_ += text_.compare(at_, 2, "\r\n") == 0 ? 2 : 1;
    ++number_;
    return cells::trim({first, end});
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(file_, "line ", number_, ": ", parts...);
  }

 private:
  std::string file_;
  std::string text_;
  std::size_t at_ = 0;
  Index number_ = 0;
};

/// Appends a cell and a comma.
inline void add_cell(std::string& row, std::string_view text) { add_quoted(row, text), row += ','; }

}  // namespace troupe::csv
