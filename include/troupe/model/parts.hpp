#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "troupe/core/graph.hpp"
#include "troupe/core/notes.hpp"
#include "troupe/core/window.hpp"
#include "troupe/data/samples.hpp"
#include "troupe/table/encoding.hpp"

namespace troupe {

/// Of a sample's value in the training rows.
struct Extent {
  float low;
  float high;

  bool operator==(const Extent&) const = default;
};

/// All that a model is.
struct ModelParts {
  Task task = Task::classification;
  Index features = 0;
  /// Inputs are multiplied by this first.
  float input_scale = 1;
  /// The label of each output, in ascending order. Empty for regression.
  std::vector<int> labels{};
  /// From a sample to each member's outputs.
  Operations members{};
  /// From a sample to a score for each member, or empty. With a gate, only the member with the
  /// highest score runs.
  Operations gate{};
  /// From the members' outputs to one prediction.
  Operations head{};
  /// From standardised outputs to the target's units, or empty.
  Operations units{};
  /// The text of each label, or empty if the labels are just numbers.
  std::vector<std::string> label_names{};
  /// From a table's row to a sample, if the model was trained on a table.
  std::optional<TableEncoding> table{};
  /// False unless the model was trained on images.
  ImageShape image{};
  /// From a sample to what the members and the gate take, such as a table's ramps. Or empty.
  Operations inputs{};
  /// The settings that `train` made it with, as text by name.
  Facts settings{};
  /// Inputs are measured from these, and outputs have those added, both in double.
  Origins input_origins{};
  Origins output_origins{};
  /// For each feature less its origin, or empty.
  std::vector<Extent> extents{};
};

/// A model's lists of operations, with their names.
inline constexpr std::array<std::pair<const char*, Operations ModelParts::*>, 5> operation_lists{
    {{"inputs", &ModelParts::inputs},
     {"members", &ModelParts::members},
     {"gate", &ModelParts::gate},
     {"head", &ModelParts::head},
     {"units", &ModelParts::units}}};

/// How many learned values they hold.
inline Index parameters_of(const ModelParts& parts) {
  Index count = 0;
  for (const Operations* list : {&parts.members, &parts.gate, &parts.head}) {
    for (const Operation& operation : *list) {
      for (const Tensor& tensor : operation.tensors()) count += tensor.view().size();
    }
  }
  return count;
}

inline bool all_finite(const Tensor& tensor) {
  const ConstView values = tensor.view().joined();
  for (Index row = 0; row < values.rows; ++row) {
    if (find_not_finite(values.row(0, row), values.cols) != nullptr) return false;
  }
  return true;
}

inline bool all_finite(const Operations& operations) {
  for (const Operation& operation : operations) {
    for (const Tensor& tensor : operation.tensors()) {
      if (!all_finite(tensor)) return false;
    }
  }
  return true;
}

inline bool all_finite(const ModelParts& parts) {
  return std::ranges::all_of(operation_lists,
                             [&](const auto& list) { return all_finite(parts.*list.second); });
}

/// A gate runs one expert at a time, so no operation may merge them.
inline void expect_separate_experts(const Operations& members, Shape shape) {
  const std::vector<Shape> shapes = shapes_of(members, shape);
  for (Index i = 0; i < latest(members); ++i) {
    for (const Index back : members[i].reach()) {
      if (shapes[i + 1].members >= shapes[i - back].members) continue;
      fail("Model", members[i].name(), " merges the experts of a gate");
    }
  }
}

/// Throws unless the parts make a whole model. Returns the shape of the members' outputs.
inline Shape check(const ModelParts& parts) {
  const auto expect_shape = [](const char* part, Shape found, Index members, Index width) {
    if (found == Shape{members, width}) return;
    fail("Model", "the shape after its ", part, " is ", found.members, " x ", found.width,
         "; expected ", members, " x ", width);
  };
  expect_size("Model", "the number of features", parts.features);
  expect_positive("Model", "the input scale", parts.input_scale);
  if (!all_finite(parts)) fail("Model", "a weight is NaN or infinite; expected finite numbers");

  const Shape input = shape_after(parts.inputs, {1, parts.features});
  expect_shape("inputs", input, 1, input.width);
  const Shape outputs = shape_after(parts.members, input);
  const bool gated = !parts.gate.empty();
  if (gated) expect_shape("gate", shape_after(parts.gate, input), 1, outputs.members);
  if (gated) expect_separate_experts(parts.members, input);
  const Shape one{1, outputs.width};
  expect_shape("head", shape_after(parts.head, gated ? one : outputs), 1, outputs.width);
  expect_shape("units", shape_after(parts.units, one), 1, outputs.width);
  expect_shape("units", shape_after(parts.units, outputs), outputs.members, outputs.width);

  const Index labels = parts.task == Task::classification ? outputs.width : 0;
  if (std::ssize(parts.labels) != labels) {
    fail("Model", "it has ", parts.labels.size(), " labels; expected ", labels);
  }
  if (std::adjacent_find(parts.labels.begin(), parts.labels.end(), std::greater_equal{}) !=
      parts.labels.end()) {
    fail("Model", "its labels repeat or are out of order; expected ascending labels");
  }
  if ((parts.table || !parts.label_names.empty()) && std::ssize(parts.label_names) != labels) {
    fail("Model", "it has ", parts.label_names.size(), " label names; expected ", labels);
  }
  const auto expect_each = [](const auto& list, Index count, const char* what) {
    if (!list.empty() && std::ssize(list) != count)
      fail("Model", "it has ", list.size(), what, "; expected ", count);
  };
  expect_each(parts.input_origins, parts.features, " input origins");
  expect_each(parts.output_origins, outputs.width - labels, " output origins");
  expect_each(parts.extents, parts.features, " ranges");
  if (parts.image) expect_image("Model", parts.image, parts.features);
  if (parts.table) {
    check(*parts.table, parts.features);
    const Index targets = parts.task == Task::regression ? outputs.width : 1;
    if (std::ssize(parts.table->targets) != targets) {
      fail("Model", "its table has ", parts.table->targets.size(), " targets; expected ", targets);
    }
  }
  return outputs;
}

}  // namespace troupe
