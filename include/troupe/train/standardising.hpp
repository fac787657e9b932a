#pragma once

// Brings an array's columns to one scale, and notes what they span.

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "troupe/cpu/device.hpp"
#include "troupe/data/dataset.hpp"
#include "troupe/model/parts.hpp"
#include "troupe/operations/by_column.hpp"

namespace troupe {

/// Of each column, over a set's rows, without values that are `too_far` from 0.
inline std::vector<Extent> extents_of(const Dataset& data,
                                      float too_far = std::numeric_limits<float>::max()) {
  const SampleView x = data.inputs().view();
  std::vector<Extent> extents(static_cast<std::size_t>(x.cols()), {Clamp::any, -Clamp::any});
  const auto widen = [&](const auto* values) {
    for (Extent& extent : extents) {
      const float value = *values++;
      extent.low = std::min(extent.low, value > -too_far ? value : extent.low);
      extent.high = std::max(extent.high, value < too_far ? value : extent.high);
    }
  };
  for (const int row : data.rows_in_order())
    x.floats ? widen(x.floats.row(0, row)) : widen(x.bytes.row(0, row));
  return extents;
}

/// The same set with its inputs measured from origins.
inline Dataset measured_from(const Origins& origins, const Dataset& data) {
  if (origins.empty()) return data;
  Inputs moved = measured_from(origins, data.inputs().view().doubles);
  const ImageShape image = data.inputs().image();
  return data.with_inputs(image ? images(std::move(moved), image) : std::move(moved));
}

/// The layers that give each column a mean of 0 and a deviation of 1 over a set's rows. A value
/// holds from a whole range beyond them.
inline Operations standardising(const Dataset& data) {
  const SampleView x = data.inputs().view();
  const float unit = data.inputs().scale();
  const auto value = [&](int row, Index c) {
    return double{unit * (x.floats ? x.floats(0, row, c) : static_cast<float>(x.bytes(0, row, c)))};
  };
  const auto count = static_cast<double>(data.size());
  std::vector<double> means(static_cast<std::size_t>(x.cols()));
  std::vector<double> variances(means.size());
  for (const int row : data.rows()) {
    for (Index c = 0; c < x.cols(); ++c) means[c] += value(row, c);
  }
  for (double& mean : means) mean /= count;
  for (const int row : data.rows()) {
    for (Index c = 0; c < x.cols(); ++c)
      variances[c] += (value(row, c) - means[c]) * (value(row, c) - means[c]) / count;
  }
  std::vector<float> centres, scales, lows, highs;
  for (Index c = 0; const Extent extent : extents_of(data)) {
    const double mean = means[c];
    const double below = unit * extent.low - mean;
    const double above = unit * extent.high - mean;
    // A column that is rarely anything but 0 must not become huge where it is.
    const double deviation = std::max(std::sqrt(variances[c++]), std::max(-below, above) / 20);
    const bool rounding = above - below <= 0x1p-22 * std::abs(mean) || deviation <= 1e-30;
    const double scale = rounding ? 0 : 1 / deviation;
    centres.push_back(static_cast<float>(mean));
    scales.push_back(static_cast<float>(scale));
    lows.push_back(static_cast<float>((2 * below - above) * scale));
    highs.push_back(static_cast<float>((2 * above - below) * scale));
  }
  return {Operation(ByColumn<Scale>{}, {row_tensor(centres), row_tensor(scales), row_tensor(lows),
                                        row_tensor(highs)})};
}

}  // namespace troupe
