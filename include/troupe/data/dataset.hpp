#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "troupe/core/graph.hpp"
#include "troupe/core/ranking.hpp"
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
  template <RowList Rows>
  Inputs(const Rows& rows) : floats_(matrix_of(rows)) {}  // NOLINT(google-explicit-constructor)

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
  /// The regression targets, or each class's probability. Empty for plain labels.
  const Matrix& targets() const { return store_->targets; }
  /// Each row's place in `labels`: that of its label, or of its most probable one.
  const std::vector<int>& classes() const { return store_->classes; }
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
      if (row < 0 || row >= all_rows()) {
        fail("Dataset::subset", "a row is ", row, "; expected 0 to ", all_rows() - 1);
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
    expect_weights(ConstView::matrix(weights.data(), weights.size(), 1, 1));
    Dataset result = *this;
    result.weights_ = std::make_shared<const Eigen::VectorXf>(std::move(weights));
    return result;
  }

  /// The same set with a column of further weights for each member, which only training sees.
  Dataset weighted_by_member(Matrix weights) const {
    expect_size("Dataset::weighted", "the number of columns", weights.cols());
    expect_weights(view_of(weights));
    Dataset result = *this;
    result.member_weights_ = std::make_shared<const Matrix>(std::move(weights));
    return result;
  }

  /// Null if there are none.
  const Matrix* member_weights() const { return member_weights_.get(); }

  /// The fixed layers between a sample and a network, such as a table's ramps. A model keeps them.
  const Operations& input_layers() const { return input_layers_; }

  Dataset with_input_layers(Operations layers) const {
    Dataset result = *this;
    result.input_layers_ = std::move(layers);
    return result;
  }

  /// What a network gets.
  Shape network_input() const {
    return shape_after(input_layers_, {1, features(), inputs().image()});
  }

  /// The same rows, targets and weights with other inputs, such as a transformed copy.
  Dataset with_inputs(Inputs x) const {
    Dataset result("Dataset::with_inputs", {std::move(x), targets(), classes(), labels()});
    result.weights_ = weights_;
    result.member_weights_ = member_weights_;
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
  friend Dataset soft_classification(Inputs x, Matrix probabilities);
  friend Dataset regression(Inputs x, Matrix targets);

  struct Store {
    Inputs inputs;
    Matrix targets;
    std::vector<int> classes;
    std::vector<int> labels;
  };

  Index all_rows() const { return inputs().view().rows(); }

  void expect_weights(ConstView weights) const {
    if (weights.rows != all_rows()) {
      fail("Dataset::weighted", "there are ", weights.rows, " weights; expected ", all_rows());
    }
    for (Index i = 0; i < weights.size(); ++i) {
      if (weights.data[i] >= 0 && find_not_finite(weights.data + i, 1) == nullptr) continue;
      fail("Dataset::weighted", "the weight of row ", i / weights.cols, " is ", weights.data[i],
           " (counting from 0); expected a finite number from 0 up");
    }
  }

  Dataset(std::string_view operation, Store store)
      : store_(std::make_shared<const Store>(std::move(store))) {
    const SampleView x = inputs().view();
    expect_size(operation, "the number of rows", x.rows());
    expect_size(operation, "the number of columns", x.cols());
    const Index given = classes().empty() ? targets().rows() : std::ssize(classes());
    if (given != x.rows()) {
      fail(operation, "there are ", x.rows(), " rows and ", given,
           " targets; expected a target for each row");
    }
    expect_size(operation, "the number of target columns", outputs());
    for (Index row = 0; row < x.rows(); ++row) {
      if (x.floats) expect_finite_row(operation, "the input", x.floats, row);
      if (targets().size() > 0)
        expect_finite_row(operation, "the targets", view_of(targets()), row);
    }
    rows_.resize(static_cast<std::size_t>(x.rows()));
    std::iota(rows_.begin(), rows_.end(), 0);
  }

  std::shared_ptr<const Store> store_;
  std::shared_ptr<const Eigen::VectorXf> weights_;
  std::shared_ptr<const Matrix> member_weights_;
  Operations input_layers_;
  std::vector<int> rows_;
};

/// `y` may hold any label values; the model gives the same ones back.
inline Dataset classification(Inputs x, const Eigen::VectorXi& y) {
  std::vector<int> labels(y.data(), y.data() + y.size());
  std::sort(labels.begin(), labels.end());
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  labels.shrink_to_fit();
  if (labels.size() == 1) {
    fail("classification", "every label is ", labels[0], "; expected at least two classes");
  }
  std::vector<int> classes;
  classes.reserve(static_cast<std::size_t>(y.size()));
  for (const int label : y) {
    classes.push_back(static_cast<int>(std::ranges::lower_bound(labels, label) - labels.begin()));
  }
  return {"classification", {std::move(x), {}, std::move(classes), std::move(labels)}};
}

template <NumberList List>
Dataset classification(Inputs x, const List& y) {
  const auto given = as_rows(y, 1).template cast<double>().array();
  if (!(given == given.floor() && given.abs() < 0x1p31).all()) {
    fail("classification", "a label is not a whole number of 32 bits; is this a regression?");
  }
  return classification(std::move(x), given.template cast<int>().matrix());
}

/// The likeliest column of each row. It throws unless the rows are probabilities.
inline std::vector<int> likeliest_classes(const std::string& name, const Matrix& probabilities) {
  const Index count = probabilities.cols();
  expect(count >= 2, name, "the number of classes", count, "at least two");
  std::vector<int> classes;
  for (Index row = 0; row < probabilities.rows(); ++row) {
    const auto shares = probabilities.row(row);
    if (!(shares.minCoeff() >= 0 && std::abs(shares.sum() - 1) < 0.01F)) {
      fail(name, "row ", row, " (counting from 0) runs from ", shares.minCoeff(), " and sums to ",
           shares.sum(), "; expected probabilities from 0 up that sum to 1");
    }
    classes.push_back(static_cast<int>(first_largest(shares.data(), count)));
  }
  return classes;
}

/// A row of `probabilities` sums to 1, and has a column for each of the labels 0, 1 and so on.
inline Dataset soft_classification(Inputs x, Matrix probabilities) {
  constexpr const char* name = "soft_classification";
  std::vector<int> classes = likeliest_classes(name, probabilities);
  for (auto shares : probabilities.rowwise()) shares /= shares.sum();
  std::vector<int> labels(static_cast<std::size_t>(probabilities.cols()));
  std::iota(labels.begin(), labels.end(), 0);
  return {name, {std::move(x), std::move(probabilities), std::move(classes), std::move(labels)}};
}

/// `targets` has a column for each output, in any units: training scales them.
inline Dataset regression(Inputs x, Matrix targets) {
  return {"regression", {std::move(x), std::move(targets), {}, {}}};
}

/// One target for each row.
template <NumberList List>
Dataset regression(Inputs x, const List& targets) {
  return regression(std::move(x), as_rows(targets, 1).template cast<float>());
}

template <RowList Rows>
Dataset regression(Inputs x, const Rows& targets) {
  return regression(std::move(x), matrix_of(targets));
}

}  // namespace troupe
