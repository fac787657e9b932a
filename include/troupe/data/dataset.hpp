#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "troupe/core/window.hpp"
#include "troupe/data/samples.hpp"

namespace troupe {

/// Bytes, such as pixels, that training multiplies by `scale` as it reads them. The model does the
/// same, so it takes the raw values.
struct Pixels {
  ByteMatrix values;
  float scale = 1.0F / 255;
};

/// The inputs of a data set, which owns them. Move a matrix in to save the copy.
class Inputs {
 public:
  Inputs(Matrix&& x) : floats_(std::move(x)) {}  // NOLINT(google-explicit-constructor)
  Inputs(Pixels x) : pixels_(std::move(x)) {     // NOLINT(google-explicit-constructor)
    expect_positive("Pixels", "scale", pixels_.scale);
  }
  template <class Derived>
  Inputs(const Eigen::DenseBase<Derived>& x)  // NOLINT(google-explicit-constructor)
      : floats_(x.derived().matrix().template cast<float>()) {}

  SampleView view() const { return {view_of(floats_), view_of(pixels_.values)}; }
  float scale() const { return pixels_.scale; }
  /// False unless the samples are images.
  ImageShape image() const { return image_; }

 private:
  friend Inputs images(Inputs x, ImageShape shape);

  ImageShape image_;
  Matrix floats_;
  Pixels pixels_{{}, 1};
};

/// Marks each row as an image, which `Conv`, pooling and `Augment` need.
inline Inputs images(Inputs x, ImageShape shape) {
  expect_image("images", shape, x.view().cols());
  x.image_ = shape;
  return x;
}

/// Samples with their targets. It never changes, so copies and subsets share the values.
class Dataset {
 public:
  Task task() const { return store_->labels.empty() ? Task::regression : Task::classification; }
  const Inputs& inputs() const { return store_->inputs; }
  /// The regression targets, or one column that holds each row's place in `labels`.
  const Matrix& targets() const { return store_->targets; }
  /// The distinct labels, in ascending order.
  const std::vector<int>& labels() const { return store_->labels; }

  Index features() const { return inputs().view().cols(); }
  Index outputs() const {
    return task() == Task::regression ? targets().cols() : std::ssize(labels());
  }

  /// The rows of `inputs` and `targets` that belong to this set.
  const std::vector<int>& rows() const { return rows_; }
  Index size() const { return std::ssize(rows_); }

  /// A set of these rows of `inputs` and `targets`. A row may be listed more than once.
  Dataset subset(std::vector<int> rows) const {
    for (const int row : rows) {
      if (row < 0 || row >= targets().rows()) {
        fail("Dataset::subset", "a row is ", row, "; expected 0 to ", targets().rows() - 1);
      }
    }
    Dataset result = *this;
    result.rows_ = std::move(rows);
    return result;
  }

  /// How much a row of `inputs` counts in the loss.
  float weight(int row) const { return weights_ ? (*weights_)[row] : 1; }

  /// The same set with a weight for each row of `inputs`. A row of weight 2 counts as two copies.
  Dataset weighted(Eigen::VectorXf weights) const {
    if (weights.size() != targets().rows()) {
      fail("Dataset::weighted", "there are ", weights.size(), " weights; expected ",
           targets().rows());
    }
    for (Index row = 0; row < weights.size(); ++row) {
      if (weights[row] < 0 || find_not_finite(&weights[row], 1) != nullptr) {
        fail("Dataset::weighted", "the weight of row ", row, " is ", weights[row],
             " (counting from 0); expected a finite number from 0 up");
      }
    }
    Dataset result = *this;
    result.weights_ = std::make_shared<const Eigen::VectorXf>(std::move(weights));
    return result;
  }

  /// The same rows, targets and weights with other inputs, such as a transformed copy.
  Dataset with_inputs(Inputs x) const {
    Dataset result("Dataset::with_inputs", {std::move(x), targets(), labels()});
    result.weights_ = weights_;
    result.rows_ = rows_;
    return result;
  }

  double total_weight() const {
    double total = 0;
    for (const int row : rows_) total += weight(row);
    return total;
  }

 private:
  friend Dataset classification(Inputs x, const Eigen::VectorXi& y);
  friend Dataset regression(Inputs x, Matrix targets);

  struct Store {
    Inputs inputs;
    Matrix targets;
    std::vector<int> labels;
  };

  Dataset(std::string_view operation, Store store)
      : store_(std::make_shared<const Store>(std::move(store))) {
    const SampleView x = inputs().view();
    expect_size(operation, "the number of rows", x.rows());
    expect_size(operation, "the number of columns", x.cols());
    if (targets().rows() != x.rows()) {
      fail(operation, "there are ", x.rows(), " rows and ", targets().rows(),
           " targets; expected a target for each row");
    }
    expect_size(operation, "the number of target columns", targets().cols());
    for (Index row = 0; row < x.rows(); ++row) {
      if (x.floats) expect_finite_row(operation, "the input", x.floats, row);
      expect_finite_row(operation, "the targets", view_of(targets()), row);
    }
    rows_.resize(static_cast<std::size_t>(x.rows()));
    std::iota(rows_.begin(), rows_.end(), 0);
  }

  std::shared_ptr<const Store> store_;
  std::shared_ptr<const Eigen::VectorXf> weights_;
  std::vector<int> rows_;
};

/// `y` may hold any label values; the model gives the same ones back.
inline Dataset classification(Inputs x, const Eigen::VectorXi& y) {
  std::vector<int> labels(y.data(), y.data() + y.size());
  std::sort(labels.begin(), labels.end());
  labels = {labels.begin(), std::unique(labels.begin(), labels.end())};
  if (labels.size() == 1) {
    fail("classification", "every label is ", labels[0], "; expected at least two classes");
  }
  // Classes are numbered in floats.
  expect(labels.size() <= 1U << 24, "classification", "the number of classes", labels.size(),
         "at most 2^24");
  Matrix classes(y.size(), 1);
  for (Index row = 0; row < y.size(); ++row) {
    const auto place = std::lower_bound(labels.begin(), labels.end(), y[row]) - labels.begin();
    classes(row, 0) = static_cast<float>(place);
  }
  return {"classification", {std::move(x), std::move(classes), std::move(labels)}};
}

/// `targets` has a column for each output, in any units: training standardises them.
inline Dataset regression(Inputs x, Matrix targets) {
  return {"regression", {std::move(x), std::move(targets), {}}};
}

}  // namespace troupe
