#pragma once

#include <optional>

#include "troupe/layers/layer.hpp"
#include "troupe/operations/images.hpp"

namespace troupe {

/// A convolution over channels-last images, with a square window.
struct Conv {
  Index channels = 0;
  Index size = 3;
  Index stride = 1;
  /// Zeros on every side. By default as many as keep an image's size under an odd window.
  std::optional<Index> padding{};

  /// Each output channel is a group of nodes that `sampler` mixes. A plain one is a group of one.
  template <class Masks>
  struct Trainable {
    Shape shape;
    Window window;
    Parameter weights;
    Parameter bias;
    Masks sampler;
    Stream stream;
    MaskView active;
    Index members_elsewhere;
    bool relu = false;

    bool absorb_relu() { return relu = true; }

    Convolve operation() const { return {window, relu}; }

    Convolution convolution(const auto& pass) const {
      const MaskView flags = relu ? pass(active) : MaskView{};
      return {window, weights.value, bias.value, relu, flags, {}, members_elsewhere};
    }

    void forward(auto& pass, ConstView x, View y) const {
      pass.device.convolve(convolution(pass), sampler, stream, x, y);
    }

    void backward(auto& pass, ConstView x, ConstView, ConstView dy, View dx) const {
      pass.device.convolve_gradient(convolution(pass), sampler, stream, x, dy, weights.gradient,
                                    bias.gradient, dx);
    }

    void fold(auto& device, Operations& out) const {
      out.push_back(fold_linear(device, operation(), weights.value, bias.value));
    }
  };

  template <class Device>
  auto build(Builder<Device>& builder, Shape input) const {
    return build_groups(builder, input, GroupMean{});
  }

  template <class Device, class Masks>
  Trainable<Masks> build_groups(Builder<Device>& builder, Shape input, Masks sampler) const {
    expect(channels >= 1 && channels <= 1 << 20, "Conv", "channels", channels, "1 to 2^20");
    const Window window{input.image, size, stride, padding.value_or((size - 1) / 2)};
    window.validate("Conv", input.width);
    const Shape shape = image_shape(builder.members(), window.output(channels));
    expect_size("Conv", "the size of its output", shape.width);
    const Index nodes = sampler.nodes();
    // The range of `fan_in` shrinks the signal in each layer, and a deep stack then hardly learns.
    const auto start = Start::by(Initialization::xavier, window.values(), size * size * channels);
    return {.shape = shape,
            .window = window,
            .weights = builder.parameter(window.values(), nodes * channels, start.weights),
            .bias = builder.parameter(1, nodes * channels, start.bias),
            .sampler = sampler,
            .stream = builder.stream(),
            .active = builder.template batch<unsigned char>({shape.members, nodes * shape.width}),
            .members_elsewhere = builder.members_elsewhere()};
  }
};

}  // namespace troupe
