#pragma once

// Weka's ARFF, dense or sparse.

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/core/read_number.hpp"
#include "troupe/io/csv/records.hpp"
#include "troupe/io/csv/rewritten.hpp"

namespace troupe::csv {

inline bool is_arff(std::string_view start) {
  for (Lines lines({}, std::string(start)); lines.more();) {
    const std::string_view line = lines.next();
    if (!line.empty() && line[0] != '%') return cells::same_letters(line.substr(0, 9), "@relation");
  }
  return false;
}

class Arff {
 public:
  /// Reads the header.
  explicit Arff(Lines lines) : lines_(std::move(lines)) {
    for (std::string keyword; keyword != "@data";) {
      if (!lines_.more()) lines_.refuse("the file ends; expected @data");
      std::string_view line = lines_.next();
      keyword = cells::fold(take(line, " \t"));
      if (keyword == "@attribute") {
        add_attribute(line);
      } else if (!keyword.empty() && keyword != "@relation" && keyword != "@data") {
        lines_.refuse(cells::quote(keyword), " is unknown; expected @attribute or @data");
      }
    }
    if (attributes_.empty()) lines_.refuse("there is no @attribute above @data");
  }

  /// The places of the attributes that list their values.
  const std::vector<Index>& nominal() const { return nominal_; }

  /// Appends a line of CSV. The names stand where @data did.
  bool operator()(std::string& out) {
    if (!std::exchange(named_, true)) {
      out.append(lines_.number() - 1, '\n');
      for (const Attribute& attribute : attributes_) add_cell(out, attribute.name);
    } else if (std::string_view line = lines_.next(); line.empty() || line[0] == '%') {
      out += ',';
    } else {
      cells::eat_front(line, "{") ? add_sparse(line, out) : add_dense(line, out);
    }
    out.back() = '\n';
    return lines_.more();
  }

 private:
  struct Attribute {
    std::string name;
    /// What a sparse row means by leaving it out.
    std::string zero;
  };

  /// A value in quotes, or up to one of `ends` or a comment.
  std::string take(std::string_view& line, std::string_view ends) const {
    line = cells::trim(line);
    std::string value;
    if (!line.starts_with('\'') && !line.starts_with('"')) {
      const std::size_t end = std::min({line.find_first_of(ends), line.find(" %"), line.size()});
      value = line.starts_with('%') ? "" : cells::trim(line.substr(0, end));
      line = cells::trim(line.substr(end));
      return value;
    }
    for (std::size_t at = 1; at < line.size(); ++at) {
      if (line[at] == line[0]) return line = cells::trim(line.substr(at + 1)), value;
      const bool escaped = line[at] == '\\' && at + 1 < line.size();
      const char c = line[escaped ? ++at : at];
      value += escaped && (c == 'n' || c == 'r' || c == 't') ? ' ' : c;
    }
    lines_.refuse("a quote is not closed");
  }

  void add_attribute(std::string_view line) {
    if (std::ssize(attributes_) == most_columns)
      lines_.refuse("there are over ", most_columns, " attributes");
    Attribute& attribute = attributes_.emplace_back(Attribute{take(line, " \t{"), "0"});
    if (cells::eat_front(line, "{")) {
      nominal_.push_back(std::ssize(attributes_) - 1);
      attribute.zero = take(line, ",}");
    } else if (cells::fold(take(line, " \t")) == "relational") {
      lines_.refuse("a relational attribute holds rows of its own; expected one value a cell");
    }
  }

  void add_dense(std::string_view line, std::string& out) const {
    const bool commas = line.find(',') != std::string_view::npos;
    do {
      add_cell(out, take(line, commas ? "," : " \t"));
    } while (cells::eat_front(line, ",") || (!line.empty() && line[0] != '%'));
  }

  void add_sparse(std::string_view line, std::string& out) const {
    std::size_t next = 0;
    for (line = cells::trim(line); !cells::eat_front(line, "}"); cells::eat_front(line, ",")) {
      std::size_t place = 0;
      if (!read_number(take(line, " \t"), place) || place < next || place >= attributes_.size()) {
        lines_.refuse("expected ascending numbers of attributes, each with a value, and then }");
      }
      for (; next < place; ++next) add_cell(out, attributes_[next].zero);
      add_cell(out, take(line, ",}"));
      ++next;
    }
    if (line.find('{') != std::string_view::npos)
      lines_.refuse("the row has a weight; make that an attribute, for `weight`");
    for (; next < attributes_.size(); ++next) add_cell(out, attributes_[next].zero);
  }

  Lines lines_;
  std::vector<Attribute> attributes_;
  std::vector<Index> nominal_;
  bool named_ = false;
};

}  // namespace troupe::csv
