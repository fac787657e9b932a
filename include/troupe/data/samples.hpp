#pragma once

#include <cmath>
#include <concepts>
#include <string_view>

#include "troupe/core/error.hpp"
#include "troupe/core/matrix.hpp"
#include "troupe/core/step.hpp"
#include "troupe/cpu/simd.hpp"
#include "troupe/data/in_memory.hpp"

namespace troupe {

/// What takes a byte to a value from 0 to 1.
inline constexpr float byte_scale = 1.0F / 255;

inline SampleView samples_of(const Rounded& x) {
  return {.floats = view_of(x.floats), .doubles = view_of(x.doubles)};
}

/// Input rows as a function takes them: any Eigen matrix or expression, a sample a row. Row-major
/// floats and bytes are read where they lie; anything else is converted first.
class Samples {
 public:
  Samples(SampleView view) : view_(view) {}  // NOLINT(google-explicit-constructor)

  template <class Derived>
  Samples(const Eigen::DenseBase<Derived>& x) {  // NOLINT(google-explicit-constructor)
    using Scalar = typename Derived::Scalar;
    constexpr int wanted = Eigen::DirectAccessBit | Eigen::RowMajorBit;
    constexpr bool direct =
        (Derived::Flags & wanted) == wanted && Derived::InnerStrideAtCompileTime == 1;
    if constexpr (direct && std::same_as<Scalar, float>) {
      view_.floats = view_of(x.derived());
    } else if constexpr (direct && std::same_as<Scalar, unsigned char>) {
      view_.bytes = view_of(x.derived());
    } else {
      converted_ = Rounded::of(x);
      view_ = samples_of(converted_);
    }
  }

  /// One sample.
  template <NumberList List>
  Samples(const List& row)  // NOLINT(google-explicit-constructor)
      : Samples(as_rows(std::data(row), 1, std::ssize(row))) {}

  template <RowList Rows>
  Samples(const Rows& rows)  // NOLINT(google-explicit-constructor)
      : converted_(matrix_of(rows)), view_(samples_of(converted_)) {}

  Samples(const Samples&) = delete;
  Samples& operator=(const Samples&) = delete;

  SampleView view() const { return view_; }
  Index rows() const { return view_.rows(); }
  Index cols() const { return view_.cols(); }

 private:
  Rounded converted_;
  SampleView view_;
};

/// The first value that is NaN or infinite, or null.
inline const float* find_not_finite(const float* values, Index count) {
  // The test is on the bits, where -ffast-math cannot remove it.
  simd::Ints found{};
  const auto bad = [](auto bits) { return (bits & 0x7f800000) == 0x7f800000; };
  simd::for_each_vector(count, [&](Index i, Index n) TROUPE_INLINE_LAMBDA {
    found |= bad(simd::Ints(simd::load(values + i, n)));
  });
  if (simd::nonzero(__builtin_convertvector(found, simd::Floats)) == 0) return nullptr;
  while (!bad(std::bit_cast<std::int32_t>(*values))) ++values;
  return values;
}

/// If `x` is a block of a larger whole, `first` is the number of its top row there.
inline void expect_finite_row(std::string_view operation, const char* name, ConstView x, Index row,
                              Index first = 0) {
  if (const float* value = find_not_finite(x.row(0, row), x.cols)) {
    fail(operation, "row ", first + row, ", column ", value - x.row(0, row), " of ", name, " is ",
         *value, " (counting from 0); expected a finite number");
  }
}

}  // namespace troupe
