#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "troupe/table/notation.hpp"

namespace troupe {

inline bool is_whole(double value) { return value == std::trunc(value); }

/// A list of numbers. A long one is held as floats, in half the memory, while that changes no whole
/// number and blurs nothing next to the list's range.
class Numbers {
 public:
  Numbers() = default;
  /// `blur` is the share of the range that a float may be off by.
  explicit Numbers(double blur) : blur_(blur) {}

  Index size() const { return std::ssize(floats_) + std::ssize(doubles_); }
  double operator[](Index row) const { return doubles_.empty() ? floats_[row] : doubles_[row]; }

  /// Keeps what is still to come in doubles.
  void keep_exact() { exact_ = true; }

  /// Only for a list that is kept exact.
  void set(Index row, double value) { doubles_[row] = value; }

  void push_back(double value) { append({&value, 1}); }

  void append(std::span<const double> values) {
    // Both changes come at the same row however the values arrive, so that a table's form cannot
    // change them.
    if (!floats_.empty()) {
      const auto small = values.first(fitting(values));
      floats_.insert(floats_.end(), small.begin(), small.end());
      values = values.subspan(small.size());
      if (values.empty()) return;
      convert(floats_, doubles_);
    }
    const std::size_t before = long_list - std::min(long_list, doubles_.size());
    const auto first = values.first(before > 0 ? std::min(before, values.size()) : values.size());
    doubles_.insert(doubles_.end(), first.begin(), first.end());
    if (before > 0 && doubles_.size() == long_list && !exact_) try_floats();
    if (first.size() < values.size()) append(values.subspan(first.size()));
  }

 private:
  static constexpr std::size_t long_list = 1 << 14;

  /// How many of the first values a float can stand for.
  std::size_t fitting(std::span<const double> values) const {
    // Most values are too small to be far from a float.
    const double safe = std::min(0x1p24, 0x1p24 * tolerance_);
    const auto misfit = std::ranges::find_if(values, [&](double value) {
      if (!(std::abs(value) > safe)) return false;
      const double error = std::abs(static_cast<float>(value) - value);
      return error > tolerance_ || (error > 0 && is_whole(value));
    });
    return misfit - values.begin();
  }

  void try_floats() {
    std::vector<double> some;
    for (std::size_t i = 0; i < long_list; i += 31) some.push_back(doubles_[i]);
    std::erase_if(some, is_gap);
    std::ranges::sort(some);
    const std::size_t tail = some.size() / 100;
    if (!some.empty()) tolerance_ = blur_ * (some[some.size() - 1 - tail] - some[tail]);
    if (fitting(doubles_) == doubles_.size()) convert(doubles_, floats_);
  }

  template <class From, class To>
  static void convert(std::vector<From>& from, std::vector<To>& to) {
    for (const From value : from) to.push_back(static_cast<To>(value));
    from = std::vector<From>();
  }

  std::vector<float> floats_;
  std::vector<double> doubles_;
  double blur_ = 1e-4;
  double tolerance_ = 0;
  bool exact_ = false;
};

}  // namespace troupe
