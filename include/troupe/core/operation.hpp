#pragma once

#include <any>
#include <concepts>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/core/error.hpp"
#include "troupe/core/tensor.hpp"

namespace troupe {

class Cpu;

/// One step of prediction: a small value with
///
///     static constexpr std::string_view name;          // its name in model files
///     Shape shape(Shape input, Tensors) const;         // throws if they do not fit together
///     void apply(auto& device, Tensors, ConstView x, View y) const;
///     void settings(auto&& visit);                     // optional: visit("name", number) for each
///     std::vector<Tensor> pack(Cpu&, Tensors) const;   // optional: more tensors for the CPU
///
/// `apply` takes the number of members from its views: a mixture of experts runs one at a time.
template <class T>
concept Forward = requires(const T& operation, Shape input, Tensors tensors) {
  { T::name } -> std::convertible_to<std::string_view>;
  { operation.shape(input, tensors) } -> std::same_as<Shape>;
}
&&std::semiregular<T>;

using Settings = std::map<std::string, double, std::less<>>;

/// Calls `visit(name, number)` with a reference to each of an operation's settings.
template <Forward T, class Visit>
void visit_settings(T& operation, const Visit& visit) {
  if constexpr (requires { operation.settings(visit); }) operation.settings(visit);
}

/// Any such step, with its learned values.
class Operation {
 public:
  template <Forward T>
  explicit Operation(T operation, std::vector<Tensor> tensors = {})
      : name_(T::name), tensors_(std::move(tensors)), value_(operation) {
    visit_settings(operation, [&](std::string_view name, auto number) {
      settings_.emplace(name, static_cast<double>(number));
    });
    shape_ = [](const Operation& self, Shape input, Tensors views) {
      return self.as<T>()->shape(input, views);
    };
    apply_ = [](const Operation& self, Cpu& device, Tensors views, ConstView x, View y) {
      self.as<T>()->apply(device, views, x, y);
    };
    if constexpr (requires(Cpu & cpu) { operation.pack(cpu, Tensors{}); }) {
      pack_ = [](const Operation& self, Cpu& device, Tensors views) {
        return self.as<T>()->pack(device, views);
      };
    }
  }

  std::string_view name() const { return name_; }
  const Settings& settings() const { return settings_; }
  const std::vector<Tensor>& tensors() const { return tensors_; }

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

  Shape shape(Shape input) const {
    std::vector<ConstView> views;
    views.reserve(tensors_.size());
    for (const Tensor& tensor : tensors_) views.push_back(tensor.view());
    return shape_(*this, input, views);
  }

  void apply(Cpu& device, Tensors views, ConstView x, View y) const {
    apply_(*this, device, views, x, y);
  }

  /// What the CPU works out once from the tensors. `apply` may be given them after its own.
  std::vector<Tensor> pack(Cpu& device, Tensors views) const {
    return pack_ ? pack_(*this, device, views) : std::vector<Tensor>{};
  }

 private:
  std::string_view name_;
  Settings settings_;
  std::vector<Tensor> tensors_;
  std::any value_;
  Shape (*shape_)(const Operation&, Shape, Tensors) = nullptr;
  void (*apply_)(const Operation&, Cpu&, Tensors, ConstView, View) = nullptr;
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
