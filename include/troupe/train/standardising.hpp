#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "troupe/cpu/device.hpp"
#include "troupe/data/dataset.hpp"
#include "troupe/operations/elementwise.hpp"

namespace troupe {

/// The layer that gives each column of an array a mean of 0 and a deviation of 1 over a set's rows.
inline Operation standardising(const Dataset& data) {
  const SampleView x = data.inputs().view();
  const auto value = [&](int row, Index c) {
    return double{data.inputs().scale() *
                  (x.floats ? x.floats(0, row, c) : static_cast<float>(x.bytes(0, row, c)))};
  };
  const auto count = static_cast<double>(data.size());
  struct Moments {
    double mean, variance, reach;
  };
  std::vector<Moments> columns(static_cast<std::size_t>(x.cols()));
  for (const int row : data.rows()) {
    for (Index c = 0; c < x.cols(); ++c) columns[c].mean += value(row, c);
  }
  for (Moments& column : columns) column.mean /= count;
  for (const int row : data.rows()) {
    for (Index c = 0; c < x.cols(); ++c) {
      const double distance = std::abs(value(row, c) - columns[c].mean);
      columns[c].variance += distance * distance / count;
      columns[c].reach = std::max(columns[c].reach, distance);
    }
  }
  std::vector<float> means;
  std::vector<float> scales;
  for (const auto& [mean, variance, reach] : columns) {
    // A column that is rarely anything but 0 must not become huge where it is.
    const double deviation = std::max(std::sqrt(variance), reach / 20);
    means.push_back(static_cast<float>(mean));
    scales.push_back(deviation > 1e-30 ? static_cast<float>(1 / deviation) : 0);
  }
  return elementwise<3>([](auto input, auto mean, auto scale) { return (input - mean) * scale; },
                        {row_tensor(means), row_tensor(scales)});
}

}  // namespace troupe
