#pragma once

#include <Eigen/Core>
#include <type_traits>

#include "troupe/core/view.hpp"

static_assert(EIGEN_VERSION_AT_LEAST(3, 4, 0), "troupe needs Eigen 3.4 or later");

namespace troupe {

template <class T>
using MatrixOf = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A sample a row.
using Matrix = MatrixOf<float>;

/// The same for pixels, in a quarter of the memory.
using ByteMatrix = MatrixOf<unsigned char>;

/// Views a row-major Eigen matrix, map or block.
template <class RowMajor>
auto view_of(RowMajor&& matrix) {
  using Element = std::remove_pointer_t<decltype(matrix.data())>;
  return BasicView<Element>::matrix(matrix.data(), matrix.rows(), matrix.cols(),
                                    matrix.outerStride());
}

}  // namespace troupe
