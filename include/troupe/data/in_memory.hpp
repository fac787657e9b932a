#pragma once

// Numbers that are not in an Eigen matrix.

#include <concepts>
#include <iterator>
#include <type_traits>

#include "troupe/core/error.hpp"
#include "troupe/data/origins.hpp"

namespace troupe {

/// Such as a `std::vector<double>`, a span or an array.
template <class T>
concept NumberList = !std::is_base_of_v<Eigen::EigenBase<T>, T> && requires(const T& list) {
  { std::size(list) } -> std::integral;
  requires std::is_arithmetic_v<std::remove_reference_t<decltype(*std::data(list))>>;
};

/// A list of those, with one for each row.
template <class T>
concept RowList = !std::is_base_of_v<Eigen::EigenBase<T>, T> && requires(const T& rows) {
  requires NumberList<std::remove_cvref_t<decltype(*std::data(rows))>>;
};

/// Numbers that lie row after row, as a matrix. It copies nothing.
template <class Number>
Eigen::Map<const MatrixOf<Number>> as_rows(const Number* values, Index rows, Index cols) {
  expect(rows >= 0 && cols >= 0, "as_rows", "a size", std::min(rows, cols), "0 or more");
  return {values, rows, cols};
}

template <NumberList List>
auto as_rows(const List& values, Index cols) {
  expect_size("as_rows", "the number of columns", cols);
  if (std::ssize(values) % cols != 0) {
    fail("as_rows", "there are ", std::size(values), " numbers; expected whole rows of ", cols);
  }
  return as_rows(std::data(values), std::ssize(values) / cols, cols);
}

template <RowList Rows>
auto matrix_of(const Rows& rows) {
  using Number = Rounded::Holder<std::remove_cvref_t<decltype(*std::data(*std::data(rows)))>>;
  MatrixOf<Number> matrix(std::ssize(rows), std::empty(rows) ? 0 : std::ssize(*std::data(rows)));
  for (Index r = 0; const auto& row : rows) {
    if (std::ssize(row) != matrix.cols()) {
      fail("rows", "row ", r, " has ", std::size(row), " numbers (counting from 0); expected ",
           matrix.cols(), ", as the first has");
    }
    matrix.row(r++) = as_rows(std::data(row), 1, matrix.cols()).template cast<Number>();
  }
  return matrix;
}

}  // namespace troupe
