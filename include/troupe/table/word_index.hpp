#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "troupe/core/portable.hpp"
#include "troupe/table/cells.hpp"

namespace troupe::columns {

/// Numbers the different texts of a column, from 0. Threads may `find` at once.
class WordIndex {
 public:
  /// A column with more different spellings, or more bytes of them, is free text.
  static constexpr Index most_words = 50'000;
  static constexpr Index most_bytes = Index{4} << 20;

  /// -1 for a text that was not added.
  Index find(std::string_view text) const {
    if (texts_.empty()) return -1;
    const std::uint64_t end = end_of(text);
    for (const Entry& early : std::span(early_).subspan(slot_of(end), 2)) {
      if (early.end == end && early.size == text.size() &&
          (text.size() <= sizeof end || (*this)[early.number] == text)) {
        return early.number;
      }
    }
    const auto found = numbers_.find(text);
    return found == numbers_.end() ? -1 : found->second;
  }

  /// Returns the number of a new text, or -1 if it would pass the limits.
  Index add(std::string_view text) {
    if (limited_ && (size() == most_words || bytes_ + std::ssize(text) > most_bytes)) return -1;
    const Entry entry{end_of(text), text.size(), size()};
    numbers_.emplace(*texts_.emplace_back(std::make_unique<std::string>(text)), entry.number);
    bytes_ += std::ssize(text);
    early_.resize((1 << slot_bits) + 1);
    const auto slots = std::span(early_).subspan(slot_of(entry.end), 2);
    const auto free = std::ranges::find(slots, -1, &Entry::number);
    if (free != slots.end()) *free = entry;
    return entry.number;
  }

  void lift_limits() { limited_ = false; }

  Index size() const { return std::ssize(texts_); }
  std::string_view operator[](Index number) const { return *texts_[number]; }

 private:
  struct Entry {
    std::uint64_t end = 0;
    std::size_t size = std::string_view::npos;
    Index number = -1;
  };

  static constexpr int slot_bits = 7;

  static std::uint64_t end_of(std::string_view text) {
    return cells::packed(text.substr(text.size() - std::min<std::size_t>(text.size(), 8)));
  }

  static std::size_t slot_of(std::uint64_t end) {
    return end * 0x9E3779B97F4A7C15 >> (64 - slot_bits);
  }

  std::vector<std::unique_ptr<std::string>> texts_;
  std::unordered_map<std::string_view, Index> numbers_;
  /// A few words make up most of a column. They come early, and their ends tell most apart.
  std::vector<Entry> early_;
  Index bytes_ = 0;
  bool limited_ = true;
};

/// Remembers what was worked out for each text, for as many as an index holds.
template <class Result>
class WordMemo {
 public:
  template <class WorkOut>
  Result operator()(std::string_view text, const WorkOut& work_out) {
    if (const Index number = index_.find(text); number >= 0) return results_[number];
    const Result result = work_out();
    if (index_.add(text) >= 0) results_.push_back(result);
    return result;
  }

 private:
  WordIndex index_;
  std::vector<Result> results_;
};

}  // namespace troupe::columns
