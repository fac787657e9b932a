#pragma once

#include <utility>

#include "troupe/layers/sequential.hpp"
#include "troupe/operations/elementwise.hpp"

namespace troupe {

/// y = x + layers(x). The layers must end as wide as they begin.
template <class... Layers>
struct Residual {
  Sequential<Layers...> layers;

  explicit Residual(Layers... list) : layers(std::move(list)...) {}

  template <class Built>
  struct Trainable {
    Shape shape;
    Built inner;
    View branch;
    /// A copy of `dy`, which the layers may overwrite.
    View skipped;

    void forward(auto& pass, ConstView x, View y) const {
      inner.forward(pass, x, pass(branch));
      pass.device.map(Add{}, y, x, pass(branch));
    }

    void backward(auto& pass, ConstView x, ConstView, View dy, View dx) const {
      if (dx) pass.device.map(Times{1}, pass(skipped), dy);
      inner.backward(pass, x, pass(branch), dy, dx);
      if (dx) pass.device.map(Add{}, dx, dx, pass(skipped));
    }

    void fold(auto& device, Operations& out) const {
      const Index input = latest(out);
      inner.fold(device, out);
      append(out, elementwise<2>(Add{}), {input, latest(out)});
    }
  };

  template <class Device>
  auto build(Builder<Device>& builder, Shape input) const {
    auto inner = layers.build(builder, input);
    const Shape shape = inner.shape;
    if (shape.width != input.width || (shape.image && input.image && shape.image != input.image)) {
      fail("Residual", "its layers turn ", input.width, " values into ", shape.width,
           "; expected the shape that they were given");
    }
    return Trainable<decltype(inner)>{shape, std::move(inner), builder.batch(shape),
                                      builder.batch(shape)};
  }
};

template <class... Layers>
Residual(Layers...) -> Residual<Layers...>;

}  // namespace troupe
