#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "troupe/data/dataset.hpp"
#include "troupe/model.hpp"
#include "troupe/train/rescaling.hpp"

namespace troupe {

/// Gives each column of an array a mean of 0 and a deviation of 1.
class Standardiser {
 public:
  /// Learns from the set's rows.
  explicit Standardiser(const Dataset& data) {
    const SampleView x = data.inputs().view();
    const auto count = static_cast<double>(data.size());
    struct Moments {
      double mean, variance, reach;
    };
    std::vector<Moments> columns(static_cast<std::size_t>(x.cols()));
    for (const int row : data.rows()) {
      for (Index c = 0; c < x.cols(); ++c) columns[c].mean += raw(x, row, c);
    }
    for (Moments& column : columns) column.mean /= count;
    for (const int row : data.rows()) {
      for (Index c = 0; c < x.cols(); ++c) {
        const double distance = std::abs(raw(x, row, c) - columns[c].mean);
        columns[c].variance += distance * distance / count;
        columns[c].reach = std::max(columns[c].reach, distance);
      }
    }
    for (const auto& [mean, variance, reach] : columns) {
      // A column that is rarely anything but 0 must not become huge where it is.
      const double deviation = std::max(std::sqrt(variance), reach / 20);
      scale_.push_back(deviation > 1e-30 ? static_cast<float>(1 / deviation) : 0);
      offset_.push_back(static_cast<float>(-mean * scale_.back()));
    }
  }

  /// The same set with standardised inputs.
  Dataset apply(const Dataset& data) const {
    const SampleView x = data.inputs().view();
    Matrix scaled(x.rows(), x.cols());
    for (Index row = 0; row < x.rows(); ++row) {
      for (Index c = 0; c < x.cols(); ++c) {
        scaled(row, c) = static_cast<float>(raw(x, row, c) * scale_[c] + offset_[c]);
      }
    }
    const ImageShape image = data.inputs().image();
    return data.with_inputs(image ? images(std::move(scaled), image) : std::move(scaled));
  }

  /// Makes a model that was trained on standardised inputs take raw ones.
  Model prepend(const Model& model) const {
    const Operation first = rescaling(scale_, offset_);
    ModelParts parts = model.parts();
    parts.members.insert(parts.members.begin(), first);
    if (model.has_gate()) parts.gate.insert(parts.gate.begin(), first);
    return Model(std::move(parts));
  }

 private:
  static double raw(SampleView x, Index row, Index column) {
    return x.floats ? double{x.floats(0, row, column)} : x.bytes(0, row, column);
  }

  std::vector<float> scale_;
  std::vector<float> offset_;
};

}  // namespace troupe
