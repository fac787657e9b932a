#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "troupe/layers/sequential.hpp"

namespace troupe {

/// A layer chosen at run time. It costs one indirect call for each batch and direction.
template <class Device>
class AnyLayerOn {
 public:
  class Trainable {
   public:
    Shape shape;

    template <TrainableLayer<Device> Built>
    static Trainable of(Built built) {
      const Shape output = built.shape;
      return {output, std::make_unique<Holder<Built>>(std::move(built))};
    }

    bool absorb_relu() { return layer_->absorb_relu(); }
    bool is_relu() const { return layer_->is_relu(); }
    void forward(Pass<Device>& pass, ConstView x, View y) const { layer_->forward(pass, x, y); }
    void backward(Pass<Device>& pass, ConstView x, ConstView y, View dy, View dx) const {
      layer_->backward(pass, x, y, dy, dx);
    }
    void fold(Device& device, Operations& out) const { layer_->fold(device, out); }

   private:
    struct Interface {
      virtual ~Interface() = default;
      virtual bool absorb_relu() = 0;
      virtual bool is_relu() const = 0;
      virtual void forward(Pass<Device>&, ConstView, View) const = 0;
      virtual void backward(Pass<Device>&, ConstView, ConstView, View, View) const = 0;
      virtual void fold(Device&, Operations&) const = 0;
    };

    template <class Built>
    struct Holder final : Interface {
      explicit Holder(Built layer) : built(std::move(layer)) {}
      bool absorb_relu() override { return troupe::absorb_relu(built); }
      bool is_relu() const override { return troupe::is_relu(built); }
      void forward(Pass<Device>& pass, ConstView x, View y) const override {
        built.forward(pass, x, y);
      }
      void backward(Pass<Device>& pass, ConstView x, ConstView y, View dy, View dx) const override {
        built.backward(pass, x, y, dy, dx);
      }
      void fold(Device& device, Operations& out) const override { built.fold(device, out); }

      Built built;
    };

    Trainable(Shape output, std::unique_ptr<Interface> layer)
        : shape(output), layer_(std::move(layer)) {}

    std::unique_ptr<Interface> layer_;
  };

  template <class T>
  AnyLayerOn(T layer) {  // NOLINT(google-explicit-constructor): it converts as std::function does
    if constexpr (check_layer<T, Device>()) {
      build_ = [layer = std::move(layer)](Builder<Device>& builder, Shape input) {
        return Trainable::of(layer.build(builder, input));
      };
    }
  }

  Trainable build(Builder<Device>& builder, Shape input) const { return build_(builder, input); }

 private:
  std::function<Trainable(Builder<Device>&, Shape)> build_;
};

using AnyLayer = AnyLayerOn<Cpu>;

/// `Sequential{layers}` of a run-time list, for run-time depth.
template <class Device>
struct Sequential<std::vector<AnyLayerOn<Device>>> {
  std::vector<AnyLayerOn<Device>> layers;

  explicit Sequential(std::vector<AnyLayerOn<Device>> list) : layers(std::move(list)) {}

  /// Builds the layers and then `last`, such as an output layer.
  template <class... Last>
  auto build(Builder<Device>& builder, Shape input, const Last&... last) const {
    auto all = layers;
    (all.emplace_back(last), ...);
    if (all.empty()) fail("Sequential", "an empty list of layers cannot stand inside another");
    auto built = all.front().build(builder, input);
    for (std::size_t i = 1; i < all.size(); ++i) {
      built = decltype(built)::of(Then(builder, std::move(built), all[i]));
    }
    return built;
  }
};

}  // namespace troupe
