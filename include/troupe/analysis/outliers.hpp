#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "troupe/core/text.hpp"
#include "troupe/model/parts.hpp"

namespace troupe {

/// Counts, by column, the values that lie beyond those of a model's training rows.
class Outliers {
 public:
  /// The model must outlast this.
  explicit Outliers(const ModelParts& model) : model_(model), counts_(model.extents.size()) {}

  void add(SampleView x) {
    if (x.cols() != std::ssize(counts_)) return;
    const auto count = [&](Index c, float value) {
      counts_[c] += Index{value < model_.extents[c].low} + Index{value > model_.extents[c].high};
    };
    const Origins& origins = model_.input_origins;
    for (Index r = 0; r < x.rows(); ++r) {
      if (x.floats && origins.empty()) {
        for (Index c = 0; c < x.cols(); ++c) count(c, x.floats(0, r, c));
      } else {
        for (Index c = 0; c < x.cols(); ++c)
          count(c, static_cast<float>(x(r, c) - (origins.empty() ? 0 : origins[c])));
      }
    }
  }

  /// Adds one if there are any.
  void add_notice(std::vector<std::string>& notices) const {
    constexpr std::size_t most_named = 10;
    std::vector<std::pair<Index, std::string>> found;
    for (Index c = 0; c < std::ssize(counts_) && !model_.table; ++c) {
      if (counts_[c] > 0) found.emplace_back(counts_[c], message("column ", c));
    }
    for (std::size_t c = 0, first = 0;
         model_.table && !counts_.empty() && c < model_.table->columns.size(); ++c) {
      const ColumnEncoding& column = model_.table->columns[c];
      if (!column.measures.empty() && !column.measures[0].wraps && counts_[first] > 0) {
        found.emplace_back(counts_[first], cells::quote(column.name));
      }
      first += column.width();
    }
    if (found.empty()) return;
    std::ranges::stable_sort(found, {}, [](const auto& of) { return -of.first; });
    const std::size_t others = found.size() - std::min(found.size(), most_named);
    found.resize(found.size() - others);
    const auto show = [](const auto& of) { return message(of.first, " in ", of.second); };
    notices.push_back(message(
        "cells beyond the range of the training rows: ", formatting::joined(found, ", ", show),
        others > 0 ? message(", and some in ", others, " more columns") : "",
        model_.table ? "" : " (counting from 0)"));
  }

 private:
  const ModelParts& model_;
  std::vector<Index> counts_;
};

}  // namespace troupe
