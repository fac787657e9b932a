#pragma once

// The matrices that the public kWTA functions take, and the checks on them.

#include <Eigen/Core>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "troupe/core/error.hpp"
#include "troupe/core/matrix.hpp"
#include "troupe/core/view.hpp"

namespace troupe {

/// Row-major memory that the caller owns: an Eigen matrix, map or block, or `{data, rows, cols,
/// stride}`. It never makes a copy, so a result cannot land in a temporary.
template <class T>
struct Operand {
  BasicView<T> view;

  /// Rows start `stride` elements apart.
  Operand(T* data, Index rows, Index cols, Index stride)
      : view(BasicView<T>::matrix(data, rows, cols, stride)) {}

  template <class Dense, class = typename std::remove_cvref_t<Dense>::StorageKind>
  // NOLINTNEXTLINE(google-explicit-constructor,bugprone-forwarding-reference-overload)
  Operand(Dense&& matrix) {
    using Plain = std::remove_cvref_t<Dense>;
    if constexpr ((Plain::Flags & Eigen::DirectAccessBit) == 0) {
      static_assert(never<Dense>, "kwta needs stored values: assign the expression to a Matrix");
    } else if constexpr (!Plain::IsRowMajor) {
      static_assert(never<Dense>,
                    "kwta needs a row-major matrix, such as troupe::Matrix. For the columns of a "
                    "column-major matrix, or for a column vector, pass its transpose()");
    } else if constexpr (!std::is_same_v<typename Plain::Scalar, std::remove_const_t<T>>) {
      static_assert(never<Dense>, "kwta needs float values, and unsigned char for a mask");
    } else if constexpr (!std::is_convertible_v<decltype(matrix.data()), T*>) {
      static_assert(never<Dense>, "kwta cannot write to a const matrix");
    } else {
      constexpr bool temporary = std::is_base_of_v<Eigen::PlainObjectBase<Plain>, Dense>;
      static_assert(std::is_const_v<T> || !temporary, "kwta cannot write to a temporary matrix");
      const Index step = matrix.innerStride();
      expect(step == 1 || matrix.cols() <= 1, "kwta", "an inner stride", step, "1");
      view = view_of(matrix);
    }
  }

  operator Operand<const T>() const {  // NOLINT(google-explicit-constructor)
    return {view.data, view.rows, view.cols, view.stride};
  }

 private:
  template <class>
  static constexpr bool never = false;
};

namespace detail {

/// The bytes of a matrix: `rows` runs of `length`, `stride` apart.
struct Footprint {
  std::uintptr_t start;
  Index rows;
  Index length;
  Index stride;

  template <class T>
  explicit Footprint(BasicView<T> view)
      : start(reinterpret_cast<std::uintptr_t>(view.data)),
        rows(view.cols > 0 ? view.rows : 0),
        length(view.cols * Index{sizeof(T)}),
        stride(view.rows > 1 ? view.stride * Index{sizeof(T)} : length) {}

  std::uintptr_t end() const { return start + (rows - 1) * stride + length; }

  friend bool operator==(const Footprint&, const Footprint&) = default;
};

/// Exact, since two blocks of one matrix may interleave without touching.
inline bool overlap(Footprint a, Footprint b) {
  if (a.end() <= b.start || b.end() <= a.start) return false;
  while (a.rows > 0 && b.rows > 0) {
    const bool a_is_before = a.start + a.length <= b.start;
    if (!a_is_before && b.start + b.length > a.start) return true;
    Footprint& earlier = a_is_before ? a : b;
    earlier.start += earlier.stride;
    --earlier.rows;
  }
  return false;
}

template <class T>
void expect_layout(std::string_view operation, const char* name, BasicView<T> view) {
  if (view.rows < 0 || view.cols < 0 || view.cols > largest_size) {
    fail(operation, name, " is ", view.rows, " x ", view.cols,
         "; expected 0 or more rows of up to 2^30 values");
  }
  if (view.rows > 1 && view.stride < view.cols) {
    fail(operation, name, " has a stride of ", view.stride, "; expected at least its width, ",
         view.cols);
  }
  if (!view && view.rows > 0 && view.cols > 0) fail(operation, name, " is a null pointer");
}

/// Two matrices of one shape, which are either apart or the very same.
template <class A, class B>
void expect_pair(std::string_view operation, const char* a_name, BasicView<A> a, const char* b_name,
                 BasicView<B> b) {
  expect_layout(operation, a_name, a);
  expect_layout(operation, b_name, b);
  if (a.rows != b.rows || a.cols != b.cols) {
    fail(operation, b_name, " is ", b.rows, " x ", b.cols, "; expected the shape of ", a_name, ", ",
         a.rows, " x ", a.cols);
  }
  if (Footprint(a) != Footprint(b) && overlap(Footprint(a), Footprint(b))) {
    fail(operation, b_name, " partly overlaps ", a_name,
         "; expected separate memory, or the same matrix");
  }
}

}  // namespace detail
}  // namespace troupe
