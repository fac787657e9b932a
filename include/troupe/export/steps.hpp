#pragma once

// A model's operations, as both exporters walk them.

#include <vector>

#include "troupe/model.hpp"
#include "troupe/operations.hpp"

namespace troupe::exporting {

/// An operation's place in a model.
struct Place {
  /// Of its first input.
  Shape input;
  Shape output;
  /// The numbers of the values that it takes, as in core/graph.hpp.
  std::vector<Index> values{};
  /// Of all members, also where only one runs.
  std::vector<ConstView> tensors{};
};

/// The first member's values, row by row.
inline std::vector<float> values_of(ConstView matrix) {
  std::vector<float> values;
  for (Index r = 0; r < matrix.rows; ++r) {
    values.insert(values.end(), matrix.row(0, r), matrix.row(0, r) + matrix.cols);
  }
  return values;
}

/// Behind a gate, a row meets one member only.
enum class Running { all_members, one_expert };

/// Calls `visit(operation, place)` with each operation as its primitive.
template <class Visit>
void for_each_operation(const Operations& operations, Shape input, Running running,
                        const Visit& visit) {
  const auto as_run = [&](Shape all) {
    return running == Running::one_expert ? Shape{1, all.width} : all;
  };
  const std::vector<Shape> shapes = shapes_of(operations, input);
  for (Index i = 0; i < latest(operations); ++i) {
    const Operation& operation = operations[i];
    const Shape output = shapes[i + 1];
    expect_size("export", "the size of a layer", output.members * output.width);
    Place place{as_run(shapes[i - operation.reach()[0]]), as_run(output)};
    for (const Index back : operation.reach()) place.values.push_back(i - back);
    for (const Tensor& tensor : operation.tensors()) place.tensors.push_back(tensor.view());
    if (!visit_primitive(operation, [&](const auto& known) { visit(known, place); })) {
      fail("export", "the operation ", cells::quote(operation.name()),
           " is not built in; expected layers that fold to troupe's own");
    }
  }
}

}  // namespace troupe::exporting
