#pragma once

#include <limits>

#include "troupe/core/error.hpp"
#include "troupe/core/step.hpp"
#include "troupe/core/view.hpp"

namespace troupe::cuda {

inline int narrow(Index size) {
  expect(size <= std::numeric_limits<int>::max(), "Cuda", "the size of a matrix", size,
         "less than 2^31");
  return static_cast<int>(size);
}

/// A view with sizes of 32 bits. In a small kernel, wider index arithmetic is most of the work.
template <class T>
struct Compact {
  T* data = nullptr;
  int members = 0;
  int rows = 0;
  int cols = 0;
  int member_stride = 0;
  int stride = 0;

  Compact() = default;

  template <class U>
  Compact(BasicView<U> view)  // NOLINT(google-explicit-constructor)
      : data(view.data),
        members(narrow(view.members)),
        rows(narrow(view.rows)),
        cols(narrow(view.cols)),
        member_stride(narrow(view.member_stride)),
        stride(narrow(view.stride)) {}

  TROUPE_FORMULA T* row(int m, int r) const {
    return data + Index{m} * member_stride + Index{r} * stride;
  }
};

/// Which factor of a product is used transposed.
enum class Turned { neither, a, b };

/// out = a * b for each member, plus `bias` unless it is empty, then a ReLU if `relu`.
struct Product {
  Turned turned = Turned::neither;
  ConstView a{};
  ConstView b{};
  View out{};
  ConstView bias{};
  bool relu = false;
  /// Of `a` and `b`.
  Precision precision = Precision::float32;

  Index terms() const { return turned == Turned::a ? a.rows : a.cols; }

  double multiply_adds() const {
    return static_cast<double>(out.size()) * static_cast<double>(terms());
  }

  /// As one wide product, if the members share `a` and lie side by side.
  Product stacked() const {
    const bool wide = turned != Turned::b && a.members == 1 && b.members == out.members &&
                      b.side_by_side() && out.side_by_side() && (!bias || bias.side_by_side());
    return wide ? Product{turned, a, b.joined(), out.joined(), bias.joined(), relu, precision}
                : *this;
  }
};

}  // namespace troupe::cuda
