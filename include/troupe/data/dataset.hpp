#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <limits>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "troupe/core/graph.hpp"
#include "troupe/core/ranking.hpp"
#include "troupe/core/window.hpp"
#include "troupe/data/samples.hpp"

namespace troupe {

inline std::vector<int> row_numbers(Index count) {
  std::vector<int> rows(static_cast<std::size_t>(count));
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

/// Bytes, such as pixels, that training multiplies by `scale` as it reads them. The model does the
/// same, so it takes the raw values.
struct Pixels {
  ByteMatrix values;
  float scale = byte_scale;
};

/// The inputs of a data set, which owns them. Move a matrix in to save the copy.
class Inputs {
 public:
  Inputs(Matrix&& x) : numbers_(std::move(x)) {}  // NOLINT(google-explicit-constructor)
  Inputs(Pixels x) : pixels_(std::move(x)) {      // NOLINT(google-explicit-constructor)
    expect_positive("Pixels", "scale", pixels_.scale);
  }
  template <class Derived>
  Inputs(const Eigen::DenseBase<Derived>& x)  // NOLINT(google-explicit-constructor)
      : numbers_(Rounded::of(x)) {}
  Inputs(MatrixOf<double>&& x) : numbers_(std::move(x)) {}  // NOLINT(google-explicit-constructor)
  template <RowList Rows>
  Inputs(const Rows& rows) : numbers_(matrix_of(rows)) {}  // NOLINT(google-explicit-constructor)

  SampleView view() const {
    return {view_of(numbers_.floats), view_of(pixels_.values), view_of(numbers_.doubles)};
  }
  float scale() const { return pixels_.scale; }
  /// False unless the samples are images.
  ImageShape image() const { return image_; }

  /// Throws unless a model of this input can take them. Flat rows need only be of its width.
  void expect_shape(std::string_view name, Shape input) const {
    if (image_ && input.image && image_ != input.image)
      fail(name, "its images are ", describe(image_), "; the model takes ", describe(input.image));
    if (const Index found = view().cols(); found != input.width)
      fail(name, "has ", found, " values in a sample; the model takes ", input.width);
  }

 private:
  friend Inputs images(Inputs x, ImageShape shape);

  ImageShape image_;
  Rounded numbers_;
  Pixels pixels_{{}, 1};
};

/// Marks each row as an image, which `Conv`, pooling and `Augment` need.
inline Inputs images(Inputs x, ImageShape shape) {
  expect_image("images", shape, x.view().cols());
  x.image_ = shape;
  return x;
}

/// How a set's rows may be split. Its lists are by row of the inputs.
struct SplitPlan {
  /// Rows that name the same row here stay on one side.
  std::vector<int> groups;
  /// If there are any, the latest rows are held out.
  std::vector<double> times{};
  /// Which rows that holds out, for people.
  std::string held_out = "random rows";
  /// Whether the subjects that it holds out are an input, of which the other rows teach nothing.
  bool hides_inputs = false;
};

/// Samples with their targets. It never changes, so copies and subsets share the values.
class Dataset {
 public:
  Task task() const { return store_->labels.empty() ? Task::regression : Task::classification; }
  const Inputs& inputs() const { return store_->inputs; }
  /// The regression targets less their origins, or each class's probability. Empty for plain
  /// labels.
  const Matrix& targets() const { return store_->targets; }
  const Origins& target_origins() const { return store_->target_origins; }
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

  /// The same in ascending order, and each once.
  std::vector<int> rows_in_order() const {
    std::vector<bool> own(static_cast<std::size_t>(all_rows()));
    for (const int row : rows_) own[row] = true;
    std::vector<int> rows;
    for (int row = 0; row < all_rows(); ++row) {
      if (own[row]) rows.push_back(row);
    }
    return rows;
  }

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

  /// Null unless it was given one. `split` then only keeps copies together.
  const SplitPlan* split_plan() const { return split_plan_.get(); }

  Dataset with_split_plan(SplitPlan plan) const {
    const auto is_row = [&](int row) { return row >= 0 && row < all_rows(); };
    if (std::ssize(plan.groups) != all_rows() || !std::ranges::all_of(plan.groups, is_row) ||
        (!plan.times.empty() && plan.times.size() != plan.groups.size())) {
      fail("Dataset::with_split_plan", "expected a row's number, and a time or none, for each of ",
           all_rows(), " rows");
    }
    Dataset result = *this;
    result.split_plan_ = std::make_shared<const SplitPlan>(std::move(plan));
    return result;
  }

  /// The text of each of `labels`, or empty if they are just numbers. A model keeps them.
  const std::vector<std::string>& label_names() const { return label_names_; }

  Dataset with_label_names(std::vector<std::string> names) const {
    Dataset result = *this;
    result.label_names_ = std::move(names);
    return result;
  }

  /// The bytes that a network got of a row in a run of format version 1, whose checkpoint knows its
  /// data by them. They depend on whether that build fused products with sums.
  using FormerInputs = std::function<std::string(int row, bool fused)>;

  /// Null unless the set was made to resume such a run on a table.
  const FormerInputs* former_inputs() const { return former_inputs_.get(); }

  Dataset with_former_inputs(FormerInputs inputs) const {
    Dataset result = *this;
    result.former_inputs_ = std::make_shared<const FormerInputs>(std::move(inputs));
    return result;
  }

  /// What a network gets.
  Shape network_input() const {
    return shape_after(input_layers_, {1, features(), inputs().image()});
  }

  /// The same rows, targets and weights with other inputs, such as a transformed copy.
  Dataset with_inputs(Inputs x) const {
    Dataset result = *this;
    result.store_ = Dataset("Dataset::with_inputs",
                            {std::move(x), targets(), classes(), labels(), target_origins()})
                        .store_;
    result.input_layers_.clear();
    result.former_inputs_.reset();
    return result;
  }

  /// The same rows, inputs and weights with other targets for a regression.
  Dataset with_targets(Matrix y) const {
    Dataset result = *this;
    result.store_ = Dataset("Dataset::with_targets", {inputs(), std::move(y), {}, {}}).store_;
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
  friend Dataset regression(Inputs x, Matrix targets, Origins origins);

  struct Store {
    Inputs inputs;
    Matrix targets;
    std::vector<int> classes;
    std::vector<int> labels;
    Origins target_origins{};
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
    rows_ = row_numbers(x.rows());
  }

  std::shared_ptr<const Store> store_;
  std::shared_ptr<const Eigen::VectorXf> weights_;
  std::shared_ptr<const Matrix> member_weights_;
  std::shared_ptr<const SplitPlan> split_plan_;
  std::shared_ptr<const FormerInputs> former_inputs_;
  std::vector<std::string> label_names_;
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
    const float* shares = &probabilities(row, 0);
    const float least = *std::min_element(shares, shares + count);
    const double sum = std::accumulate(shares, shares + count, 0.0);
    if (!(least >= 0 && std::abs(sum - 1) < 0.01)) {
      fail(name, "row ", row, " (counting from 0) runs from ", least, " and sums to ", sum,
           "; expected probabilities from 0 up that sum to 1");
    }
    classes.push_back(static_cast<int>(first_largest(shares, count)));
  }
  return classes;
}

/// A row of `probabilities` sums to 1, and has a column for each of the labels 0, 1 and so on.
inline Dataset soft_classification(Inputs x, Matrix probabilities) {
  constexpr const char* name = "soft_classification";
  std::vector<int> classes = likeliest_classes(name, probabilities);
  for (Index row = 0; row < probabilities.rows(); ++row) {
    const std::span shares(&probabilities(row, 0), probabilities.cols());
    const float sum = std::accumulate(shares.begin(), shares.end(), 0.0F);
    for (float& share : shares) share /= sum;
  }
  std::vector<int> labels(static_cast<std::size_t>(probabilities.cols()));
  std::iota(labels.begin(), labels.end(), 0);
  return {name, {std::move(x), std::move(probabilities), std::move(classes), std::move(labels)}};
}

inline Dataset regression(Inputs x, Matrix targets, Origins origins) {
  return {"regression", {std::move(x), std::move(targets), {}, {}, std::move(origins)}};
}

/// `targets` has a column for each output, in any units: training scales them.
inline Dataset regression(Inputs x, Matrix targets) {
  return regression(std::move(x), std::move(targets), {});
}

/// Doubles keep their precision, however far they are from 0.
template <class Derived>
requires std::same_as < Rounded::Holder<typename Derived::Scalar>,
double > Dataset regression(Inputs x, const Eigen::DenseBase<Derived>& targets) {
  const MatrixOf<double> values = targets.derived().matrix().template cast<double>();
  Origins origins = origins_of(view_of(values), row_numbers(values.rows()));
  Matrix measured = measured_from(origins, view_of(values));
  return regression(std::move(x), std::move(measured), std::move(origins));
}

/// One target for each row.
template <NumberList List>
Dataset regression(Inputs x, const List& targets) {
  return regression(std::move(x), as_rows(targets, 1).template cast<double>());
}

template <RowList Rows>
Dataset regression(Inputs x, const Rows& targets) {
  return regression(std::move(x), matrix_of(targets));
}

}  // namespace troupe
