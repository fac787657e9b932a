#pragma once

// A model's operations, as both exporters walk them.

#include <vector>

#include "troupe/model.hpp"
#include "troupe/operations.hpp"

namespace troupe::exporting {

/// An operation's place in a model.
struct Place {
  Shape input;
  Shape output;
  /// Of all members, also where only one runs.
  std::vector<ConstView> tensors;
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

/// Calls `visit(operation, place)` with each operation as its own type, and returns the last shape.
template <class Visit>
Shape for_each_operation(const Operations& operations, Shape shape, Running running,
                         const Visit& visit) {
  const auto as_run = [&](Shape all) {
    return running == Running::one_expert ? Shape{1, all.width} : all;
  };
  for (const Operation& operation : operations) {
    const Shape output = operation.shape(shape);
    expect_size("export", "the size of a layer", output.members * output.width);
    Place place{as_run(shape), as_run(output), {}};
    for (const Tensor& tensor : operation.tensors()) place.tensors.push_back(tensor.view());
    if (!visit_built_in(operation, [&](const auto& known) { visit(known, place); })) {
      fail("export", "the operation ", cells::quote(operation.name()),
           " is not built in; expected a model of troupe's own layers");
    }
    shape = output;
  }
  return as_run(shape);
}

}  // namespace troupe::exporting
