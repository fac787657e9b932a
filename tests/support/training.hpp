#pragma once

// Small generated problems, the built-in policies as lists, and ways to look inside a run.

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "support/noise.hpp"
#include "troupe/troupe.hpp"

namespace troupe::test {

/// Classes 0 to `classes` - 1 in turn, each a cloud `distance` along an axis of its own.
inline Dataset clouds(Index rows, Index features, int classes, float distance = 3) {
  Matrix x = noise(rows, features);
  Eigen::VectorXi y(rows);
  for (int r = 0; r < rows; ++r) {
    y[r] = r % classes;
    x(r, y[r] % features) += distance;
  }
  return classification(std::move(x), y);
}

/// Two smooth targets in very different units.
inline Dataset curves(Index rows, Index features) {
  Matrix x = noise(rows, features);
  Matrix targets(rows, 2);
  for (Index r = 0; r < rows; ++r) {
    targets(r, 0) = std::sin(x(r, 0)) + x(r, 1);
    targets(r, 1) = 500 + 100 * std::abs(x(r, 1));
  }
  return regression(std::move(x), std::move(targets));
}

/// All the input rows of a data set, to predict on.
inline SampleView inputs(const Dataset& data) { return data.inputs().view(); }

/// The class of each of those rows.
inline Eigen::VectorXi classes_of(const Dataset& data) {
  return Eigen::VectorXi::Map(data.classes().data(), std::ssize(data.classes()));
}

/// By cross-entropy or squared error, from the model's finished predictions.
inline Score score(const Model& model, const Dataset& data) {
  const Matrix predicted = model.predict(inputs(data));
  Score sums;
  for (const int row : data.rows()) {
    const double share = data.weight(row) / data.total_weight();
    if (data.task() == Task::regression) {
      sums.loss +=
          share * (predicted.row(row) - data.targets().row(row)).cast<double>().squaredNorm();
      continue;
    }
    const int label = data.classes()[row];
    sums.loss -= share * std::log(std::max(predicted(row, label), 1e-38F));
    sums.accuracy += first_largest(&predicted(row, 0), data.outputs()) == label ? share : 0;
  }
  return sums;
}

template <class T>
using Named = std::vector<std::pair<std::string, T>>;

inline Named<AnyCombiner> combiners() {
  return {{"Independent", Independent{}},
          {"Average", Average{}},
          {"Kwta", Kwta{}},
          {"GatedArgmax", GatedArgmax{}},
          {"hard GatedArgmax", GatedArgmax{.hard = true}}};
}

inline Named<AnyLayer> bagged_layers(Index width) {
  return {{"ProbablyOut", Bagged{Dense{width}, ProbablyOut{.group = 3, .keep = 0.6}}},
          {"SingleOut", Bagged{Dense{width}, SingleOut{.group = 3}}},
          {"ScaleOut", Bagged{Dense{width}, ScaleOut{.group = 3, .keep = 0.6}}}};
}

/// Hidden layers of each kind.
inline Named<AnyLayer> hidden_layers(Index width) {
  Named<AnyLayer> layers = bagged_layers(width);
  layers.emplace_back("Relu", Sequential{Dense{width}, Relu{}});
  layers.emplace_back("Dropout", Sequential{Dropout{0.2F}, Dense{width}, Dropout{0.3F}, Relu{}});
  layers.emplace_back("KWinners", Sequential{Dense{width}, KWinners{0.5}});
  layers.emplace_back(
      "Residual",
      Sequential{Dense{width}, Silu{}, Residual{LayerNorm{}, Dense{3}, Gelu{}, Dense{width}}});
  return layers;
}

inline double train_epoch(Trainer<>& trainer) {
  trainer.start_epoch();
  while (trainer.steps_left() > 0) trainer.step();
  return trainer.finish_epoch();
}

/// One side of every parameter: `&Parameter::value` or `&Parameter::gradient`.
inline std::vector<float> values(const Trainer<>& trainer,
                                 View Parameter::*side = &Parameter::value) {
  std::vector<float> all;
  for (const Parameter& parameter : trainer.parameters()) append(all, parameter.*side);
  return all;
}

/// One of an optimizer's `slots` numbers for each weight. They lie evenly between value and
/// gradient.
inline ConstView state(const Parameter& parameter, int slot, int slots) {
  ConstView view = parameter.value;
  view.data += (parameter.gradient.data - view.data) / (slots + 1) * (slot + 1);
  return view;
}

inline std::vector<float> next_gradient(Trainer<>& trainer) {
  trainer.gradient();
  return values(trainer, &Parameter::gradient);
}

/// Each operation's name, settings and tensor sizes.
inline std::string structure(const Operations& operations) {
  std::string text;
  for (const Operation& operation : operations) {
    text += message(text.empty() ? "" : ", ", operation.name());
    for (const auto& [name, value] : operation.settings()) text += message(' ', name, '=', value);
    for (const Tensor& tensor : operation.tensors()) {
      const ConstView view = tensor.view();
      text += message(' ', view.members, 'x', view.rows, 'x', view.cols);
    }
  }
  return text;
}

inline std::string structure(const Model& model) {
  const ModelParts& parts = model.parts();
  return message(structure(parts.members), " | ", structure(parts.gate), " | ",
                 structure(parts.head));
}

inline std::vector<float> values(const Operations& operations) {
  std::vector<float> all;
  for (const Operation& operation : operations) {
    for (const Tensor& tensor : operation.tensors()) append(all, tensor.view());
  }
  return all;
}

inline std::vector<float> values(const Model& model) {
  std::vector<float> all;
  for (const auto& [name, list] : operation_lists) {
    const std::vector<float> own = values(model.parts().*list);
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

inline bool same_bits(const Model& a, const Model& b) {
  return structure(a) == structure(b) && same_bits(values(a), values(b));
}

}  // namespace troupe::test
