#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "troupe/cpu/device.hpp"
#include "troupe/data/dataset.hpp"
#include "troupe/losses/loss.hpp"
#include "troupe/operations/by_column.hpp"

namespace troupe {

/// The loss that was asked for, if it suits the task, or else the task's own.
template <class Usual = Loss>
Loss loss_for(Task task, const std::optional<Loss>& given) {
  if (!given) return task == Task::regression ? Usual(Squared{}) : Usual(CrossEntropy{});
  if ((*given)->objective.task != task) {
    fail("Trainer", "the loss ", (*given)->text, " is for ", name_of((*given)->objective.task),
         "; expected one for ", name_of(task));
  }
  return *given;
}

/// A data set's targets and weights as a loss sees them, and the way back to their units.
class TrainingTargets {
 public:
  /// Of a regression's column: target = scaled * scale + offset.
  struct Units {
    double scale = 1;
    double offset = 0;

    /// A constant target has a scale of 0, so the model returns exactly that constant.
    float scaled(double target) const {
      return scale > 0 ? static_cast<float>((target - offset) / scale) : 0;
    }
  };

  TrainingTargets(Dataset data, Loss loss) : data_(std::move(data)), loss_(std::move(loss)) {
    scale_weights();
    if (data_.task() == Task::classification) return;
    values_ = data_.targets();
    find_bounds();
    for (Index c = 0; c < values_.cols(); ++c) {
      const Units units = units_.emplace_back(units_of(c));
      for (Index row = 0; row < values_.rows(); ++row)
        values_(row, c) = units.scaled(values_(row, c));
    }
  }

  const Loss& loss() const { return loss_; }
  const std::vector<Units>& units() const { return units_; }

  Targets view() const {
    const Matrix& values = data_.task() == Task::regression ? values_ : data_.targets();
    if (values.size() > 0) return {.values = view_of(values), .weights = view_of(weights_)};
    const auto classes =
        BasicView<const int>::matrix(data_.classes().data(), weights_.rows(), 1, 1);
    return {.classes = classes, .weights = view_of(weights_)};
  }

  /// From a network's outputs to the targets' units.
  Operations back_to_units() const {
    if (units_.empty()) return {};
    Operations operations;
    if (const auto& link = loss_->link_formula) operations.emplace_back(Elementwise{*link});
    std::vector<float> scales;
    std::vector<float> offsets;
    for (const Units& units : units_) {
      scales.push_back(static_cast<float>(units.scale));
      offsets.push_back(static_cast<float>(units.offset));
    }
    operations.push_back(Operation(Rescale{}, {row_tensor(scales), row_tensor(offsets)}));
    if (!lows_.empty())
      operations.push_back(Operation(ByColumn<Clamp>{}, {row_tensor(lows_), row_tensor(highs_)}));
    return operations;
  }

 private:
  /// Keeps a target that is never negative so, and one that is an exponential within ten times its
  /// largest.
  void find_bounds() {
    const bool exponential = loss_->link_formula && loss_->scaling != Scaling::standardised &&
                             loss_->scaling != Scaling::none;
    bool any = false;
    for (Index c = 0; c < values_.cols() && data_.target_origins().empty(); ++c) {
      float least = 0, largest = 0;
      for (const int row : data_.rows())
        least = std::min(least, values_(row, c)), largest = std::max(largest, values_(row, c));
      lows_.push_back(least == 0 ? 0 : -Clamp::any);
      highs_.push_back(exponential ? std::min(10 * largest, Clamp::any) : Clamp::any);
      any = any || least == 0;
    }
    if (!any) lows_.clear();
  }

  /// Each member's weights get a mean of 1.
  void scale_weights() {
    const Matrix* own = data_.member_weights();
    weights_ = own != nullptr ? *own : Matrix::Ones(data_.inputs().view().rows(), 1);
    for (Index m = 0; m < weights_.cols(); ++m) {
      double mean = 0;
      for (const int row : data_.rows()) mean += double{weights_(row, m)} * data_.weight(row);
      mean /= static_cast<double>(data_.size());
      expect_positive("Trainer", "the mean weight of the rows", mean);
      for (int row = 0; row < weights_.rows(); ++row) {
        weights_(row, m) = static_cast<float>(double{weights_(row, m)} * data_.weight(row) / mean);
      }
    }
  }

  Units units_of(Index column) const {
    const double origin = data_.target_origins().empty() ? 0 : data_.target_origins()[column];
    if (loss_->scaling == Scaling::none) return {1, -origin};
    const auto mean_of = [&](const auto& term) {
      double sum = 0;
      for (const int row : data_.rows()) sum += data_.weight(row) * term(values_(row, column));
      return sum / data_.total_weight();
    };
    const double mean = mean_of([](double value) { return value; });
    if (loss_->scaling == Scaling::standardised) {
      return {std::sqrt(mean_of([&](double value) { return std::pow(value - mean, 2); })), mean};
    }
    const bool geometric = loss_->scaling == Scaling::by_geometric_mean;
    for (Index row = 0; row < values_.rows(); ++row) {
      const double target = values_(row, column) + origin;
      if (geometric ? target > 0 : target >= 0) continue;
      fail("Trainer", "the target of row ", row, " is ", target, " (counting from 0); the loss ",
           loss_->text, geometric ? " expects all above 0" : " expects none below 0");
    }
    const auto logarithm = [&](double value) { return std::log(value + origin); };
    return {geometric ? std::exp(mean_of(logarithm)) : mean + origin, -origin};
  }

  Dataset data_;
  Loss loss_;
  Matrix values_;
  Matrix weights_;
  std::vector<Units> units_;
  /// Empty if no target has bounds.
  std::vector<float> lows_, highs_;
};

}  // namespace troupe
