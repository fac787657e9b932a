#pragma once

// A 3x3 convolution by Winograd's F(2x2, 3x3): each square of 2x2 outputs takes 16 multiplications
// for each pair of channels, not 36. Its transforms only add and halve, so little is lost to
// rounding. See Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks".

#include <algorithm>
#include <array>

#include "troupe/core/buffer.hpp"
#include "troupe/cpu/patches.hpp"
#include "troupe/cpu/product/multiply.hpp"

namespace troupe::cpu {

/// Applies a one-dimensional transform down the columns of `in(row, column)`, then along the rows,
/// and calls `out(row, column, value)`.
template <int Size, class Transform, class In, class Out>
TROUPE_INLINE void transform_square(const Transform& transform, const In& in, const Out& out) {
  using Line = std::array<simd::Floats, Size>;
  using Result = decltype(transform(Line{}));
  constexpr int size = std::tuple_size_v<Result>;
  Result columns[Size];
  simd::unrolled<Size>([&](int j) TROUPE_INLINE_LAMBDA {
    Line column;
    simd::unrolled<Size>([&](int i) TROUPE_INLINE_LAMBDA { column[i] = in(i, j); });
    columns[j] = transform(column);
  });
  simd::unrolled<size>([&](int i) TROUPE_INLINE_LAMBDA {
    Line row;
    simd::unrolled<Size>([&](int j) TROUPE_INLINE_LAMBDA { row[j] = columns[j][i]; });
    const Result result = transform(row);
    simd::unrolled<size>([&](int j) TROUPE_INLINE_LAMBDA { out(i, j, result[j]); });
  });
}

/// Works out a convolution's nodes in stripes, each two rows of one sample's output.
class Winograd {
  using Floats = simd::Floats;

 public:
  /// With few channels the transforms cost more than they save. With very many, the transformed
  /// filters leave the second-level cache, and skipping the zeros of the input gains more.
  static bool suits(const Window& window, ConstView weights) {
    const Index channels = window.input.channels;
    return window.size == 3 && window.stride == 1 && channels >= 8 &&
           channels * weights.cols <= 16'384;
  }

  /// A transformed square has this many points, and each has a product of its own.
  static constexpr Index points = 16;

  /// `filters` has a row for each point and channel.
  static void transform_filters(ConstView weights, View filters) {
    const auto spread = [](const std::array<Floats, 3>& g) TROUPE_INLINE_LAMBDA {
      return std::array{g[0], (g[0] + g[2] + g[1]) * 0.5F, (g[0] + g[2] - g[1]) * 0.5F, g[2]};
    };
    const ConstView from = weights.joined();
    const Index channels = from.rows / 9;
    for (Index c = 0; c < channels; ++c) {
      simd::for_each_vector(from.cols, [&](Index n, Index count) TROUPE_INLINE_LAMBDA {
        const auto in = [&](int i, int j) TROUPE_INLINE_LAMBDA {
          return simd::load(&from(0, (3 * i + j) * channels + c, n), count);
        };
        transform_square<3>(spread, in, [&](int i, int j, Floats value) TROUPE_INLINE_LAMBDA {
          simd::store(&filters(0, (4 * i + j) * channels + c, n), value, count);
        });
      });
    }
  }

  /// Unless the filters come transformed, `memory` grows to hold them.
  Winograd(const Convolution& conv, Buffer& memory)
      : conv_(conv),
        output_(conv.window.output(conv.weights.cols)),
        channels_(conv.window.input.channels),
        across_(divide_up(output_.width, 2)),
        in_stride_(round_up(channels_, simd::lanes)),
        out_stride_(round_up(output_.channels, simd::lanes)),
        filters_(conv.packed) {
    if (filters_) return;
    const ConstView weights = conv.weights;
    const Index stride = padded(weights.members * weights.cols);
    memory.reserve(points * channels_ * stride * Index{sizeof(float)});
    const View filters =
        side_by_side(memory.as<float>(), weights.members, points * channels_, weights.cols, stride);
    transform_filters(weights, filters);
    filters_ = filters;
  }

  Index units_per_sample() const { return divide_up(output_.height, 2); }
  Index units_per_run() const { return std::max<Index>(1, 4 * batch / across_); }

  Index scratch_bytes() const {
    return batch * (square_stride(in_stride_) + square_stride(out_stride_)) * Index{sizeof(float)};
  }

  /// Stripes, like pixels, are counted over the whole batch.
  Index first_pixel(Index stripe) const {
    const Index stripes = units_per_sample();
    return (stripe / stripes * output_.height + stripe % stripes * 2) * output_.width;
  }

  /// Writes whole vectors to a row of `nodes` for each pixel of `count` stripes.
  void operator()(ConstView x, Index member, Index first, Index count, View nodes,
                  std::byte* scratch) const {
    auto* inputs = reinterpret_cast<float*>(scratch);
    float* products = inputs + batch * square_stride(in_stride_);
    const Index start = first_pixel(first);
    const Index in_square = square_stride(in_stride_);
    const Index out_square = square_stride(out_stride_);
    Square squares[batch];
    Index held = 0;
    const PixelRun all{member, first * across_, count * across_};
    all.for_each({units_per_sample(), across_},
                 [&](Index i, Index sample, Index down, Index along) TROUPE_INLINE_LAMBDA {
                   const auto [top, left] = std::pair(2 * down, 2 * along);
                   transform_input(x.row(member, sample), top, left, inputs + held * in_square);
                   squares[held++] = {
                       nodes.row(0, (sample * output_.height + top) * output_.width + left - start),
                       top + 1 < output_.height, left + 1 < output_.width};
                   if (held < batch && i + 1 < all.count) return;
                   multiply(member, held, inputs, products);
                   for (Index s = 0; s < held; ++s)
                     transform_output(member, products + s * out_square, squares[s]);
                   held = 0;
                 });
  }

 private:
  /// Where a square's nodes go, and whether its second row and column exist.
  struct Square {
    float* nodes;
    bool tall;
    bool wide;
  };

  /// Squares that are multiplied together.
  static constexpr Index batch = 32;

  static Index square_stride(Index stride) { return padded(points * stride); }

  void transform_input(const float* image, Index top, Index left, float* to) const {
    const auto differ = [](const std::array<Floats, 4>& d) TROUPE_INLINE_LAMBDA {
      return std::array{d[0] - d[2], d[1] + d[2], d[2] - d[1], d[1] - d[3]};
    };
    const ImageShape input = conv_.window.input;
    const Index y = conv_.window.start(top);
    const Index x = conv_.window.start(left);
    const auto inside = [&](Index i, Index j) TROUPE_INLINE_LAMBDA {
      return y + i >= 0 && y + i < input.height && x + j >= 0 && x + j < input.width;
    };
    const auto run = [&](bool all_inside) TROUPE_INLINE_LAMBDA {
      simd::for_each_vector(input.channels, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
        // Worked out here, the 32 addresses take fewer steps than keeping them would.
        const Index pixel = simd::opaque(input.channels);
        const Index line = simd::opaque(input.width * pixel);
        const Index corner = y * line + x * pixel + c;
        float* point = to + c;
        transform_square<4>(
            differ,
            [&](int i, int j) TROUPE_INLINE_LAMBDA {
              if (!all_inside && !inside(i, j)) return Floats{};
              return simd::load(simd::opaque(image + (corner + j * pixel)) + i * line, count);
            },
            [&, stride = in_stride_](int, int, Floats value) TROUPE_INLINE_LAMBDA {
              simd::store(point, value);
              point = simd::opaque(point + stride);
            });
      });
    };
    inside(0, 0) && inside(3, 3) ? run(true) : run(false);
  }

  /// Transformed inputs are seldom zero, so these products look for none.
  void multiply(Index member, Index squares, const float* inputs, float* products) const {
    const Index vectors = out_stride_ / simd::lanes;
    const Index strips = divide_up(vectors, widest_tall_tile);
    Block block{};
    block.rows = squares;
    block.terms = channels_;
    block.c_stride = square_stride(out_stride_);
    for (Index strip = 1, col = 0; strip <= strips; ++strip, col += block.cols) {
      block.cols = vectors * strip / strips * simd::lanes - col;
      const BlockKernel kernel = block_kernel<WriteSum>(Tile::tall, block.cols / simd::lanes);
      for (Index point = 0; point < points; ++point) {
        block.a = {inputs + point * in_stride_, square_stride(in_stride_), 1};
        block.b = Factor::of(filters_, member).from(point * channels_, col);
        block.c = products + point * out_stride_ + col;
        kernel(block, &write_sum);
      }
    }
  }

  void transform_output(Index member, const float* from, Square square) const {
    const auto gather = [](const std::array<Floats, 4>& m) TROUPE_INLINE_LAMBDA {
      return std::array{m[0] + m[1] + m[2], m[1] - m[2] - m[3]};
    };
    const float* bias = conv_.bias.row(member, 0);
    const bool relu = conv_.relu;
    for (Index n = 0; n < out_stride_; n += simd::lanes) {
      const Index stride = simd::opaque(out_stride_);
      const Index down = output_.width * stride;
      transform_square<4>(
          gather,
          [&](int i, int j) TROUPE_INLINE_LAMBDA {
            return simd::load(simd::opaque(from + n + j * stride) + 4 * i * stride);
          },
          [&](int i, int j, Floats value) TROUPE_INLINE_LAMBDA {
            if ((i == 1 && !square.tall) || (j == 1 && !square.wide)) return;
            value += simd::load(bias + n);
            simd::store(square.nodes + i * down + j * stride + n, relu ? Rectify{}(value) : value);
          });
    }
  }

  Convolution conv_;
  ImageShape output_;
  Index channels_;
  /// Squares in a stripe.
  Index across_;
  Index in_stride_;
  Index out_stride_;
  ConstView filters_;
};

}  // namespace troupe::cpu
