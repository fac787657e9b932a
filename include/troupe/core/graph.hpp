#pragma once

// A list of operations as a graph. Value 0 is its input, value i + 1 is the result of operation i,
// and the last value is its output.

#include <algorithm>
#include <utility>
#include <vector>

#include "troupe/core/operation.hpp"

namespace troupe {

/// The number of the list's latest value.
inline Index latest(const Operations& operations) { return std::ssize(operations); }

/// Adds an operation that takes these values, and returns the number of its own.
inline Index append(Operations& operations, Operation operation, std::vector<Index> values) {
  for (Index& value : values) value = latest(operations) - value;
  operations.push_back(std::move(operation).reaching(std::move(values)));
  return latest(operations);
}

/// The shape of each value. Throws unless the operations fit together.
inline std::vector<Shape> shapes_of(const Operations& operations, Shape input) {
  std::vector<Shape> shapes;
  shapes.reserve(operations.size() + 1);
  shapes.push_back(input);
  for (const Operation& operation : operations) {
    Shape given[Operation::most_inputs];
    std::size_t count = 0;
    for (const Index back : operation.reach()) {
      const Index value = std::ssize(shapes) - 1 - back;
      expect(back >= 0 && value >= 0, operation.name(), "an input", value, "an earlier value");
      given[count++] = shapes[value];
    }
    shapes.push_back(operation.shape({given, count}));
    expect_size(operation.name(), "the number of members", shapes.back().members);
    expect_size(operation.name(), "the width", shapes.back().width);
  }
  return shapes;
}

inline Shape shape_after(const Operations& operations, Shape input) {
  return shapes_of(operations, input).back();
}

/// A place in memory for each operation's result, numbered from 0. A place is used again once its
/// value has been read for the last time, so a chain needs two.
inline std::vector<Index> places_of(const Operations& operations) {
  // Until its turn comes, an operation's entry is the last one that reads its result.
  std::vector<Index> places(operations.size());
  for (Index i = 0; i < latest(operations); ++i) {
    for (const Index back : operations[i].reach()) {
      if (back < i) places[i - 1 - back] = i;
    }
  }
  std::vector<Index> busy_until;
  for (Index i = 0; i < latest(operations); ++i) {
    auto free = std::ranges::find_if(busy_until, [&](Index last) { return last < i; });
    if (free == busy_until.end()) free = busy_until.emplace(free);
    *free = std::exchange(places[i], free - busy_until.begin());
  }
  return places;
}

}  // namespace troupe
