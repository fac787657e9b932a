#pragma once

#include <any>
#include <concepts>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/core/error.hpp"
#include "troupe/core/tensor.hpp"

namespace troupe {

class Cpu;

template <class T, class Input>
concept Takes = requires(const T& operation, Input input, Tensors tensors) {
  { T::name } -> std::convertible_to<std::string_view>;
  { operation.shape(input, tensors) } -> std::same_as<Shape>;
};

/// One step of prediction: a small value with
///
///     static constexpr std::string_view name;          // its name in model files
///     Shape shape(Shape input, Tensors) const;         // throws if they do not fit together
///     void apply(auto& device, Tensors, ConstView x, View y) const;
///     void settings(auto&& visit);                     // optional: visit("name", number) for each
///     std::vector<Tensor> pack(Cpu&, Tensors) const;   // optional: more tensors for the CPU
///     Primitive primitive() const;                     // optional: for the GPU and exports
///
/// `apply` takes the number of members from its views: a mixture of experts runs one at a time. An
/// operation of several inputs takes a span of shapes, and a span of views.
template <class T>
concept Forward = (Takes<T, Shape> || Takes<T, std::span<const Shape>>)&&std::semiregular<T>;

using OperationSettings = std::map<std::string, double, std::less<>>;

/// Calls `visit(name, number)` with a reference to each of an operation's settings.
template <Forward T, class Visit>
void visit_settings(T& operation, const Visit& visit) {
  if constexpr (requires { operation.settings(visit); }) operation.settings(visit);
}

/// Any such step, with its learned values and the values that it takes.
class Operation {
 public:
  static constexpr std::size_t most_inputs = 8;

  using Shapes = std::span<const Shape>;
  using Views = std::span<const ConstView>;

  template <Forward T>
  explicit Operation(T operation, std::vector<Tensor> tensors = {})
      : name_(T::name), tensors_(std::move(tensors)), value_(operation) {
    visit_settings(operation, [&](std::string_view name, auto number) {
      settings_.emplace(name, static_cast<double>(number));
    });
    shape_ = [](const Operation& self, Shapes inputs, Tensors views) {
      if constexpr (Takes<T, Shape>) {
        expect(inputs.size() == 1, T::name, "the number of inputs", inputs.size(), "1");
        return self.as<T>()->shape(inputs[0], views);
      } else {
        return self.as<T>()->shape(inputs, views);
      }
    };
    apply_ = [](const Operation& self, Cpu& device, Tensors views, Views inputs, View y) {
      apply_as(*self.as<T>(), device, views, inputs, y);
    };
    if constexpr (requires { operation.primitive(); }) primitive_ = operation.primitive();
    if constexpr (requires(Cpu & cpu) { operation.pack(cpu, Tensors{}); }) {
      pack_ = [](const Operation& self, Cpu& device, Tensors views) {
        return self.as<T>()->pack(device, views);
      };
    }
  }

  std::string_view name() const { return name_; }
  const OperationSettings& settings() const { return settings_; }
  const std::vector<Tensor>& tensors() const { return tensors_; }

  /// For each of its inputs, how many values lie between that and its own in the list. Counting
  /// back lets lists be joined. By default it takes the value before it.
  std::span<const Index> reach() const {
    static constexpr Index previous[] = {0};
    return reach_.empty() ? previous : std::span(reach_);
  }

  Operation reaching(std::vector<Index> reach) && {
    expect(!reach.empty() && reach.size() <= most_inputs, name_, "the number of inputs",
           reach.size(), "1 to 8");
    reach_ = std::move(reach);
    return std::move(*this);
  }

  /// The same step with other values.
  Operation with(std::vector<Tensor> tensors) const {
    Operation changed = *this;
    changed.tensors_ = std::move(tensors);
    return changed;
  }

  /// The step itself, or null if it is of another type.
  template <class T>
  const T* as() const {
    return std::any_cast<T>(&value_);
  }

  /// The same, for what it is to the GPU and to exports.
  template <class T>
  const T* primitive() const {
    return std::any_cast<T>(primitive_.has_value() ? &primitive_ : &value_);
  }

  Shape shape(Shapes inputs) const {
    std::vector<ConstView> views;
    views.reserve(tensors_.size());
    for (const Tensor& tensor : tensors_) views.push_back(tensor.view());
    return shape_(*this, inputs, views);
  }

  void apply(Cpu& device, Tensors views, Views inputs, View y) const {
    apply_(*this, device, views, inputs, y);
  }

  template <Forward T, class Device>
  static void apply_as(const T& operation, Device& device, Tensors views, Views inputs, View y) {
    if constexpr (Takes<T, Shape>) {
      operation.apply(device, views, inputs[0], y);
    } else {
      operation.apply(device, views, inputs, y);
    }
  }

  /// What the CPU works out once from the tensors. `apply` may be given them after its own.
  std::vector<Tensor> pack(Cpu& device, Tensors views) const {
    return pack_ ? pack_(*this, device, views) : std::vector<Tensor>{};
  }

 private:
  std::string_view name_;
  OperationSettings settings_;
  std::vector<Tensor> tensors_;
  std::vector<Index> reach_;
  std::any value_;
  std::any primitive_;
  Shape (*shape_)(const Operation&, Shapes, Tensors) = nullptr;
  void (*apply_)(const Operation&, Cpu&, Tensors, Views, View) = nullptr;
  std::vector<Tensor> (*pack_)(const Operation&, Cpu&, Tensors) = nullptr;
};

using Operations = std::vector<Operation>;

/// For `shape`: checks the number of an operation's tensors.
inline void expect_tensors(std::string_view operation, Tensors tensors, std::size_t count) {
  if (tensors.size() != count)
    fail(operation, "has ", tensors.size(), " tensors; expected ", count);
}

/// For `shape`: checks the size of one.
inline void expect_tensor(std::string_view operation, const char* name, ConstView tensor,
                          Index members, Index rows, Index cols) {
  if (tensor.members != members || tensor.rows != rows || tensor.cols != cols) {
    fail(operation, "the shape of its ", name, " is ", tensor.members, " x ", tensor.rows, " x ",
         tensor.cols, "; expected ", members, " x ", rows, " x ", cols);
  }
}

}  // namespace troupe
