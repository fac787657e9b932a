#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "troupe/table/cells.hpp"

namespace troupe {

/// Which cells are missing, and which are the same word. A model keeps this.
struct Spelling {
  /// An empty cell is missing too.
  std::vector<std::string> missing{"NA", "N/A", "NaN", "null", "?", "#N/A"};
  /// Keeps apart words that differ only in letter case or a final period, and 1 from 1.0.
  bool exact = false;

  bool is_missing(std::string_view cell) const {
    cell = cells::trim(cell);
    return cell.empty() || std::ranges::any_of(missing, [&](std::string_view marker) {
             return exact ? marker == cell : cells::same_letters(marker, cell);
           });
  }

  /// The same for a cell that holds a number, since a marker may be one, such as -999.
  bool is_missing(double value) const {
    return std::ranges::any_of(missing, [&](std::string_view marker) {
      // The glance at its end spares each cell the parsing of each word.
      return !marker.empty() && (marker.back() <= '9' || std::abs(value) == cells::extreme) &&
             cells::number(marker) == value;
    });
  }

  /// What all spellings of a word share. It is empty for a missing cell.
  std::string key(std::string_view cell, char decimal = '.') const {
    if (is_missing(cell)) return {};
    cell = cells::trim(cell);
    if (exact) return std::string(cell);
    // Longer codes have more digits than a double.
    const auto value = cells::number(cell, decimal);
    if (!value || std::abs(*value) > 1e15) return cells::fold(cell);
    return is_missing(*value) ? std::string() : cells::number_text(*value);
  }

  bool operator==(const Spelling&) const = default;
};

/// The place among some keys of the one that says what `key` does, as "true" and "1" do, or -1.
/// All of them must say yes or no.
inline std::ptrdiff_t find_truth(const std::vector<std::string>& keys, std::string_view key) {
  const auto wanted = cells::truth(key);
  const auto other = [](const std::string& of) { return !of.empty() && !cells::truth(of); };
  if (!wanted || std::ranges::any_of(keys, other)) return -1;
  const auto found = std::ranges::find(keys, wanted, cells::truth);
  return found == keys.end() ? -1 : found - keys.begin();
}

}  // namespace troupe
