#pragma once

// What a model made of some rows.

#include <algorithm>
#include <vector>

#include "troupe/analysis/metrics.hpp"
#include "troupe/model.hpp"

namespace troupe::report {

/// A row of each matrix for each sample.
struct Outputs {
  /// From `Model::predict`.
  Matrix predicted{};
  /// From `Model::member_outputs`.
  std::vector<Matrix> members{};
  /// If the model has a gate.
  std::vector<double> expert_shares{};
  /// From `pictures_of`, if the model takes images.
  ByteMatrix pictures{};
};

/// Bytes stay as they are. Floats are stretched so that each image runs from black to white.
inline ByteMatrix pictures_of(SampleView x) {
  ByteMatrix pictures(x.rows(), x.cols());
  for (Index r = 0; r < x.rows(); ++r) {
    if (x.bytes) {
      std::copy_n(x.bytes.row(0, r), x.cols(), &pictures(r, 0));
      continue;
    }
    const float* row = x.floats.row(0, r);
    const auto [low, high] = std::minmax_element(row, row + x.cols());
    const double least = *low;
    const double span = *high - least;
    std::transform(row, row + x.cols(), &pictures(r, 0), [&](float value) {
      return static_cast<unsigned char>(span > 0 ? 255 * ((value - least) / span) : 0);
    });
  }
  return pictures;
}

template <class Device = Cpu>
Outputs outputs_of(const Model& model, const Samples& x) {
  auto [predicted, members] = model.predict_with_members(x, Device());
  Outputs outputs{std::move(predicted), std::move(members)};
  if (model.has_gate()) {
    outputs.expert_shares = expert_shares(model.experts(x, Device()), model.members());
  }
  if (model.parts().image) outputs.pictures = pictures_of(x.view());
  return outputs;
}

inline void expect_outputs(const Model& model, const Outputs& outputs, Index rows) {
  metrics::expect_predictions(outputs.predicted, rows, model.outputs());
  for (const Matrix& member : outputs.members) {
    metrics::expect_predictions(member, rows, model.outputs());
  }
  const ByteMatrix& pictures = outputs.pictures;
  const Index pixels = model.parts().image.size();
  if (pictures.size() > 0 && (pictures.rows() != rows || pictures.cols() != pixels)) {
    fail("report", "the pictures are ", pictures.rows(), " x ", pictures.cols(), "; expected ",
         rows, " x ", pixels);
  }
}

}  // namespace troupe::report
