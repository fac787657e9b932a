#pragma once

#include <tuple>
#include <utility>

#include "troupe/layers/layer.hpp"

namespace troupe {

/// Two built layers, one after the other, and the values and gradient between them.
template <class First, class Second>
class Then {
  First first_;
  Second second_;

 public:
  Shape shape;

  template <class Device, class Next>
  Then(Builder<Device>& builder, First first, const Next& next)
      : Then(builder, builder.has_parameters(), std::move(first), next) {}

  bool absorb_relu() { return fused_ || troupe::absorb_relu(second_); }

  void forward(auto& pass, ConstView x, View y) const {
    if (fused_) return first_.forward(pass, x, y);
    first_.forward(pass, x, pass(between_));
    second_.forward(pass, pass(between_), y);
  }

  void backward(auto& pass, ConstView x, ConstView y, View dy, View dx) const {
    if (fused_) return first_.backward(pass, x, y, dy, dx);
    second_.backward(pass, pass(between_), y, dy, pass(gradient_));
    if (gradient_) first_.backward(pass, x, pass(between_), pass(gradient_), dx);
  }

  void fold(auto& device, Operations& out) const {
    first_.fold(device, out);
    if (!fused_) second_.fold(device, out);
  }

 private:
  template <class Device, class Next>
  Then(Builder<Device>& builder, bool needs_gradient, First&& first, const Next& next)
      : first_(std::move(first)),
        second_(next.build(builder, first_.shape)),
        shape(second_.shape),
        fused_(is_relu(second_) && troupe::absorb_relu(first_)) {
    if (fused_) return;
    between_ = builder.batch(first_.shape);
    if (needs_gradient) gradient_ = builder.batch(first_.shape);
  }

  bool fused_;
  View between_;
  View gradient_;
};

template <class Device, class First, class Next>
Then(Builder<Device>&, First, const Next&) -> Then<First, TrainableOf<Next, Device>>;

/// Layers in order. It is a layer itself.
template <class... Layers>
struct Sequential {
  std::tuple<Layers...> layers;

  explicit Sequential(Layers... list) : layers(std::move(list)...) {}

  /// Builds the layers and then `last`, such as an output layer.
  template <class Device, class... Last>
  auto build(Builder<Device>& builder, Shape input, const Last&... last) const {
    static_assert(sizeof...(Layers) + sizeof...(Last) > 0,
                  "troupe: an empty Sequential cannot stand inside another.");
    if constexpr ((check_layer<Layers, Device>() && ...)) {
      const auto chain = [&](const auto& first, const auto&... rest) {
        return append(builder, first.build(builder, input), rest...);
      };
      return std::apply([&](const auto&... each) { return chain(each..., last...); }, layers);
    } else {
      return Rejected{};
    }
  }

 private:
  template <class Built>
  static Built append(auto&, Built built) {
    return built;
  }

  static auto append(auto& builder, auto built, const auto& next, const auto&... rest) {
    return append(builder, Then(builder, std::move(built), next), rest...);
  }
};

template <class... Layers>
Sequential(Layers...) -> Sequential<Layers...>;

}  // namespace troupe
