#pragma once

// The transforms of Winograd's F(2x2, 3x3), and their transposes for the gradient. Each square of
// 2x2 outputs takes 16 multiplications for each pair of channels, not 36. The transforms only add
// and halve, so little is lost to rounding. See Lavin and Gray, "Fast Algorithms for Convolutional
// Neural Networks".

#include <array>
#include <span>

#include "troupe/cpu/convolution/mixing.hpp"

namespace troupe::cpu {

/// A transformed square has this many points, and each has a product of its own.
inline constexpr Index points = 16;

template <int Size>
using Line = std::array<simd::Floats, Size>;

/// Applies a one-dimensional transform down the columns of `in(row, column)`, then along the rows,
/// and calls `out(row, column, value)`.
template <int Size, class Transform, class In, class Out>
TROUPE_INLINE void transform_square(const Transform& transform, const In& in, const Out& out) {
  using Result = decltype(transform(Line<Size>{}));
  constexpr int size = std::tuple_size_v<Result>;
  Result columns[Size];
  simd::unrolled<Size>([&](int j) TROUPE_INLINE_LAMBDA {
    Line<Size> column;
    simd::unrolled<Size>([&](int i) TROUPE_INLINE_LAMBDA { column[i] = in(i, j); });
    columns[j] = transform(column);
  });
  simd::unrolled<size>([&](int i) TROUPE_INLINE_LAMBDA {
    Line<Size> row;
    simd::unrolled<Size>([&](int j) TROUPE_INLINE_LAMBDA { row[j] = columns[j][i]; });
    const Result result = transform(row);
    simd::unrolled<size>([&](int j) TROUPE_INLINE_LAMBDA { out(i, j, result[j]); });
  });
}

/// Transforms a square of matrices that lie one below the other, value by value.
template <int Size, class Transform>
void transform_matrices(const Transform& transform, ConstView from, View to) {
  constexpr int size = std::tuple_size_v<decltype(transform(Line<Size>{}))>;
  const Index rows = from.rows / (Size * Size);
  for (Index r = 0; r < rows; ++r) {
    simd::for_each_vector(from.cols, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
      transform_square<Size>(
          transform,
          [&](int i, int j) TROUPE_INLINE_LAMBDA {
            return simd::load(&from(0, (Size * i + j) * rows + r, c), count);
          },
          [&](int i, int j, simd::Floats value) TROUPE_INLINE_LAMBDA {
            simd::store(&to(0, (size * i + j) * rows + r, c), value, count);
          });
    });
  }
}

/// `filters` has a row for each point and channel.
inline void transform_filters(ConstView weights, View filters) {
  const auto spread = [](const Line<3>& g) TROUPE_INLINE_LAMBDA {
    return std::array{g[0], (g[0] + g[2] + g[1]) * 0.5F, (g[0] + g[2] - g[1]) * 0.5F, g[2]};
  };
  transform_matrices<3>(spread, weights, filters);
}

/// From the gradient of those to that of the weights.
inline void untransform_filters(ConstView filters, View weights) {
  const auto collect = [](const Line<4>& u) TROUPE_INLINE_LAMBDA {
    const simd::Floats middle = (u[1] + u[2]) * 0.5F;
    return std::array{u[0] + middle, (u[1] - u[2]) * 0.5F, u[3] + middle};
  };
  transform_matrices<4>(collect, filters, weights);
}

/// Four output pixels.
struct Square {
  Index sample, top, left;
  /// Of the first, counted over the whole batch.
  Index pixel;
};

/// A convolution's output as squares, in stripes of two rows of one sample. Once transformed, a
/// square is a run of channels or nodes for each point, each padded to whole vectors with zeros.
class Squares {
  using Floats = simd::Floats;

 public:
  explicit Squares(const Convolution& conv)
      : window_(conv.window), output_(conv.window.output(conv.weights.cols)) {}

  Index channels() const { return window_.input.channels; }
  Index nodes() const { return output_.channels; }
  Index across() const { return divide_up(output_.width, 2); }
  Index stripes() const { return divide_up(output_.height, 2); }

  /// Stripes, like pixels, are counted over the whole batch.
  Index first_pixel(Index stripe) const {
    return (stripe / stripes() * output_.height + stripe % stripes() * 2) * output_.width;
  }

  /// Fills `held` with the squares from number `first` of the whole batch.
  void list(Index first, std::span<Square> held) const {
    PixelRun{0, first, std::ssize(held)}.for_each(
        {stripes(), across()}, [&](Index i, Index sample, Index y, Index x) TROUPE_INLINE_LAMBDA {
          held[i] = {sample, 2 * y, 2 * x,
                     (sample * output_.height + 2 * y) * output_.width + 2 * x};
        });
  }

  void transform_input(const float* image, const Square& square, float* to) const {
    const auto differ = [](const Line<4>& d) TROUPE_INLINE_LAMBDA {
      return std::array{d[0] - d[2], d[1] + d[2], d[2] - d[1], d[1] - d[3]};
    };
    under(image, square, [&](Index c, Index count, const auto& pixel) TROUPE_INLINE_LAMBDA {
      const auto in = [&](int i, int j) TROUPE_INLINE_LAMBDA {
        Floats value{};
        pixel(i, j, [&](const float* at) TROUPE_INLINE_LAMBDA { value = simd::load(at, count); });
        return value;
      };
      transform_square<4>(differ, in, PointWriter{to + c, round_up(channels(), simd::lanes)});
    });
  }

  /// Adds the gradient of the pixels under a square, given that of its transformed input.
  void untransform_input(const float* from, const Square& square, float* image) const {
    const auto scatter = [](const Line<4>& v) TROUPE_INLINE_LAMBDA {
      return std::array{v[0], v[1] - v[2] + v[3], v[1] + v[2] - v[0], -v[3]};
    };
    under(image, square, [&](Index c, Index count, const auto& pixel) TROUPE_INLINE_LAMBDA {
      const auto out = [&](int i, int j, Floats value) TROUPE_INLINE_LAMBDA {
        pixel(i, j, [&](float* at) TROUPE_INLINE_LAMBDA {
          simd::store(at, simd::load(at, count) + value, count);
        });
      };
      transform_square<4>(scatter, PointReader{from + c, round_up(channels(), simd::lanes)}, out);
    });
  }

  /// Writes the `nodes` of the square's pixels, from its first, in rows of whole vectors.
  void transform_output(const float* from, const Square& square, const float* bias, bool relu,
                        float* nodes) const {
    const auto gather = [](const Line<4>& m) TROUPE_INLINE_LAMBDA {
      return std::array{m[0] + m[1] + m[2], m[1] - m[2] - m[3]};
    };
    const Index stride = round_up(output_.channels, simd::lanes);
    const Index width = output_.width;
    const auto [tall, wide] = extent(square);
    for (Index n = 0; n < stride; n += simd::lanes) {
      const Floats start = simd::load(bias + n);
      const auto out = [&, tall = tall, wide = wide](int i, int j, Floats value)
                           TROUPE_INLINE_LAMBDA {
                             if ((i == 1 && !tall) || (j == 1 && !wide)) return;
                             simd::store(nodes + (i * width + j) * stride + n,
                                         relu ? Rectify{}(value + start) : value + start);
                           };
      transform_square<4>(gather, PointReader{from + n, stride}, out);
    }
  }

  /// From the gradient of those rows to that of the square's products.
  void untransform_output(const float* nodes, const Square& square, float* to) const {
    const auto spread = [](const Line<2>& y) TROUPE_INLINE_LAMBDA {
      return std::array{y[0], y[0] + y[1], y[0] - y[1], -y[1]};
    };
    const Index stride = round_up(output_.channels, simd::lanes);
    const Index width = output_.width;
    const auto [tall, wide] = extent(square);
    simd::for_each_vector(output_.channels,
                          [&, tall = tall, wide = wide](Index n, Index count) TROUPE_INLINE_LAMBDA {
                            const auto in = [&](int i, int j) TROUPE_INLINE_LAMBDA {
                              if ((i == 1 && !tall) || (j == 1 && !wide)) return Floats{};
                              return simd::load(nodes + (i * width + j) * stride + n, count);
                            };
                            transform_square<2>(spread, in, PointWriter{to + n, stride});
                          });
  }

 private:
  // Worked out afresh, 32 addresses take fewer steps than keeping them would.
  struct PointReader {
    const float* first;
    Index stride;

    TROUPE_INLINE Floats operator()(int i, int j) const {
      return simd::load(simd::opaque(first + j * stride) + 4 * i * stride);
    }
  };

  /// It takes the points in order.
  struct PointWriter {
    mutable float* next;
    Index stride;

    TROUPE_INLINE void operator()(int, int, Floats value) const {
      simd::store(next, value);
      next = simd::opaque(next + stride);
    }
  };

  /// Whether a square's second row exists, and its second column.
  std::array<bool, 2> extent(const Square& square) const {
    return {square.top + 1 < output_.height, square.left + 1 < output_.width};
  }

  /// Calls `body(first, count, pixel)` for each vector of channels. `pixel(i, j, visit)` calls
  /// `visit` with that vector's place in one of the 4x4 pixels, unless it is outside the image.
  template <class T, class Body>
  TROUPE_INLINE void under(T* image, const Square& square, const Body& body) const {
    const ImageShape input = window_.input;
    const Index y = window_.start(square.top);
    const Index x = window_.start(square.left);
    const auto inside = [&](Index i, Index j) TROUPE_INLINE_LAMBDA {
      return y + i >= 0 && y + i < input.height && x + j >= 0 && x + j < input.width;
    };
    const auto run = [&](bool all_inside) TROUPE_INLINE_LAMBDA {
      simd::for_each_vector(input.channels, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
        const Index pixel = simd::opaque(input.channels);
        const Index line = simd::opaque(input.width * pixel);
        const Index corner = y * line + x * pixel + c;
        body(c, count, [&](int i, int j, const auto& visit) TROUPE_INLINE_LAMBDA {
          if (all_inside || inside(i, j))
            visit(simd::opaque(image + (corner + j * pixel + i * line)));
        });
      });
    };
    inside(0, 0) && inside(3, 3) ? run(true) : run(false);
  }

  Window window_;
  ImageShape output_;
};

}  // namespace troupe::cpu
