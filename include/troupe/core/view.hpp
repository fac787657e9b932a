#pragma once

#include "troupe/core/portable.hpp"

namespace troupe {

/// One row-major matrix for each member of an ensemble, in memory that someone else owns.
///
/// A view of one member stands for a matrix that all members share: its `member_stride` is 0, so
/// `row(m, r)` is valid for every m.
template <class T>
struct BasicView {
  T* data = nullptr;
  Index members = 0;
  Index rows = 0;
  Index cols = 0;
  Index member_stride = 0;
  Index stride = 0;

  /// A plain matrix.
  TROUPE_FORMULA static BasicView matrix(T* data, Index rows, Index cols, Index stride) {
    return {data, 1, rows, cols, 0, stride};
  }

  TROUPE_FORMULA explicit operator bool() const { return data != nullptr; }

  TROUPE_FORMULA operator BasicView<const T>() const {  // NOLINT(google-explicit-constructor)
    return {data, members, rows, cols, member_stride, stride};
  }

  TROUPE_FORMULA Index size() const { return members * rows * cols; }
  TROUPE_FORMULA T* row(Index m, Index r) const { return data + m * member_stride + r * stride; }
  TROUPE_FORMULA T& operator()(Index m, Index r, Index c) const { return row(m, r)[c]; }

  TROUPE_FORMULA BasicView member(Index m) const { return matrix(row(m, 0), rows, cols, stride); }

  /// The first `count` rows of each member. An empty view stays empty.
  TROUPE_FORMULA BasicView top(Index count) const {
    return {data, members, count, cols, member_stride, stride};
  }

  TROUPE_FORMULA BasicView middle_rows(Index first, Index count) const {
    return {row(0, first), members, count, cols, member_stride, stride};
  }

  TROUPE_FORMULA BasicView middle_cols(Index first, Index count) const {
    return {data + first, members, rows, count, member_stride, stride};
  }

  /// Whether each row of a member is followed directly by the same row of the next.
  TROUPE_FORMULA bool side_by_side() const { return members == 1 || member_stride == cols; }

  /// Members that lie side by side, as one wide matrix.
  TROUPE_FORMULA BasicView joined() const { return matrix(data, rows, members * cols, stride); }
};

using View = BasicView<float>;
using ConstView = BasicView<const float>;

/// One byte for each value: 1 where it won, 0 where it lost.
using MaskView = BasicView<unsigned char>;
using ConstMaskView = BasicView<const unsigned char>;

/// A sample that holds an image row by row, with each pixel's channels together.
struct ImageShape {
  /// 0 for a sample that is not an image.
  Index height = 0;
  Index width = 0;
  Index channels = 1;

  explicit operator bool() const { return height != 0; }
  TROUPE_FORMULA Index size() const { return height * width * channels; }
  friend bool operator==(ImageShape, ImageShape) = default;
};

/// What flows between two layers for one sample. One member means that all members share it.
struct Shape {
  Index members = 1;
  Index width = 0;
  ImageShape image{};

  friend bool operator==(Shape a, Shape b) { return a.members == b.members && a.width == b.width; }
};

/// Lays `members` matrices side by side in rows of `stride` elements.
template <class T>
BasicView<T> side_by_side(T* data, Index members, Index rows, Index cols, Index stride) {
  return {data, members, rows, cols, members == 1 ? 0 : cols, stride};
}

/// A row stride for `cols` floats. It is a whole number of cache lines, so that rows are aligned,
/// and an odd one, so that a column's values do not compete for the same few cache sets.
constexpr Index padded(Index cols) { return (divide_up(cols, 16) | 1) * 16; }

}  // namespace troupe
