#pragma once

// The geometry of convolution, pooling and cropping.

#include <string>
#include <string_view>

#include "troupe/core/error.hpp"
#include "troupe/core/random.hpp"
#include "troupe/core/view.hpp"

namespace troupe {

inline std::string describe(ImageShape image) {
  return message(image.height, " x ", image.width, " x ", image.channels);
}

/// Throws unless rows of this width hold such images.
inline void expect_image(std::string_view operation, ImageShape image, Index width) {
  if (!image) {
    fail(operation, "its input is a flat row of ", width,
         " values; expected images, such as images(x, {28, 28, 1}) or the output of a Conv");
  }
  for (const Index side : {image.height, image.width, image.channels}) {
    expect(side >= 1 && side <= 1 << 20, operation, "a side of the image", side, "1 to 2^20");
  }
  if (image.size() != width) {
    fail(operation, "an image of ", describe(image), " has ", image.size(), " values; expected ",
         width);
  }
}

/// A square that slides over an image.
struct Window {
  ImageShape input{};
  Index size = 1;
  Index stride = 1;
  /// Added on every side.
  Index padding = 0;
  /// Adds a last step that hangs over the bottom and right edges, rather than leave pixels out.
  bool overhang = false;

  void settings(auto&& visit) {
    visit("height", input.height);
    visit("width", input.width);
    visit("channels", input.channels);
    visit("size", size);
    visit("stride", stride);
    visit("padding", padding);
    visit("overhang", overhang);
  }

  /// How many places it takes along a side.
  TROUPE_FORMULA Index steps(Index side) const {
    const Index room = side + 2 * padding - size + (overhang ? stride - 1 : 0);
    const Index count = room < 0 ? 0 : room / stride + 1;
    return overhang && start(count - 1) >= side ? count - 1 : count;
  }

  /// The first row or column that it covers at a step. Below 0 is padding.
  TROUPE_FORMULA Index start(Index step) const { return step * stride - padding; }

  TROUPE_FORMULA ImageShape output(Index channels) const {
    return {steps(input.height), steps(input.width), channels};
  }

  /// The values under it, by row, then column, then channel.
  TROUPE_FORMULA Index values() const { return size * size * input.channels; }

  void validate(std::string_view operation, Index width) const {
    expect_image(operation, input, width);
    expect(size >= 1 && size <= 1024, operation, "size", size, "1 to 1024");
    expect(stride >= 1 && stride <= 1024, operation, "stride", stride, "1 to 1024");
    expect(padding >= 0 && padding <= 1024, operation, "padding", padding, "0 to 1024");
    if (output(1).size() < 1) {
      fail(operation, "size is ", size, "; expected a window that fits its input of ", input.height,
           " x ", input.width, " with padding ", padding);
    }
    expect_size(operation, "the number of pixels", output(1).size());
  }
};

/// A convolution, as a device takes it. Each pixel's outputs are the values under the window, zeros
/// outside the image, times `weights`, plus `bias`.
struct Convolution {
  Window window;
  ConstView weights;
  ConstView bias;
  bool relu = false;
  /// In training with a ReLU, a byte for each node of each pixel: whether it was above zero.
  MaskView active{};
  /// In prediction, the weights as `Cpu::pack_filters` gave them, or empty.
  ConstView packed{};
  /// The members that other ranks train. They must not change the order of a sum.
  Index members_elsewhere = 0;
};

/// The random crop and flip of one image.
struct Jitter {
  /// Pixel (y, x) comes from (y + down, x + right) of the image, mirrored first if `flip`.
  Index down;
  Index right;
  bool flip;

  TROUPE_FORMULA static Jitter draw(Index shift, bool flips, Stream masks, Index row) {
    const Draws<float> draws{masks, static_cast<std::uint32_t>(row)};
    const auto span = static_cast<float>(2 * shift + 1);
    return {static_cast<Index>(draws.uniform(0) * span) - shift,
            static_cast<Index>(draws.uniform(1) * span) - shift, flips && draws.uniform(2) < 0.5F};
  }
};

}  // namespace troupe
