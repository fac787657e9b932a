#pragma once

// What a column's name says of it.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "troupe/core/text.hpp"
#include "troupe/table/cells.hpp"

namespace troupe {

class ColumnName {
 public:
  /// "PatientID", "patient_id" and "Patient Id" have the same words.
  explicit ColumnName(std::string_view name) : unnamed_(name == "column 1") {
    const auto is_capital = [](char c) { return c != cells::lower(c); };
    for (char before = ' '; const char c : name) {
      const bool starts = !cells::is_letter(before) || (is_capital(c) && !is_capital(before));
      if (cells::is_letter(c) && starts) words_.emplace_back();
      if (cells::is_letter(c)) words_.back() += cells::lower(c);
      before = c;
    }
  }

  /// Of a column that tells apart people or things, which may have several rows each.
  bool is_subject() const {
    if (ends_in("id uuid guid uid") || starts_with("id")) return true;
    if (words_.size() == 2) return starts_with(subjects) && ends_in(numberings);
    return words_.size() == 1 && is_person();
  }

  /// Of such a column that is sure not to number kinds of thing, as `type_id` does.
  bool is_person() const {
    std::string_view stem = words_.empty() ? std::string_view() : words_[0];
    cells::eat_back(stem, "id");
    return is_among(stem, subjects);
  }

  /// Of the row numbers that pandas and R write.
  bool is_index() const {
    return unnamed_ || (words_.size() == 1 && ends_in("unnamed index idx row rowid rownames"));
  }

  bool is_numbering() const { return is_subject() || ends_in(numberings); }
  bool is_postcode() const { return has("zip zipcode postcode postal postalcode plz"); }
  bool is_birth() const { return has("birth birthday birthdate dob born"); }
  bool is_class() const { return ends_in("class label category type kind species code digit"); }
  bool is_amount() const {
    return has("price cost amount salary income rent count age") &&
           !ends_in("range group band level bracket tier");
  }

  bool is_time() const {
    return has(
        "t time timestamp date second seconds minute minutes hour hours day days week "
        "weeks month months quarter year years period step epoch cycle age");
  }

 private:
  static constexpr std::string_view subjects =
      "subject patient participant person customer client user student employee speaker household";
  static constexpr std::string_view numberings = "no nr nbr num number key serial";

  static bool is_among(std::string_view word, std::string_view list) {
    return std::ranges::count(formatting::split(list, ' '), word) > 0;
  }

  bool has(std::string_view list) const {
    return std::ranges::any_of(words_, [&](const auto& word) { return is_among(word, list); });
  }
  bool starts_with(std::string_view list) const {
    return !words_.empty() && is_among(words_[0], list);
  }
  bool ends_in(std::string_view list) const {
    return !words_.empty() && is_among(words_.back(), list);
  }

  bool unnamed_;
  std::vector<std::string> words_;
};

}  // namespace troupe
