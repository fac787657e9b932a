#pragma once

// Prediction alone. It needs Eigen only.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "troupe/model/workspace.hpp"

namespace troupe {

/// What a model makes of one row of a table.
struct Prediction {
  /// The most probable class; empty for regression.
  std::string label;
  /// That class's probability, or the regression value.
  double value;
  /// The probability of each class, or the regression value.
  Eigen::RowVectorXf outputs;
};

/// The results of `Model::predict` and `Model::member_outputs`.
struct PredictedWithMembers {
  Matrix predicted;
  std::vector<Matrix> members;
};

/// A trained network, folded for prediction. It never changes: copies are cheap, and threads may
/// share one.
class Model {
 public:
  /// Throws unless the parts fit together.
  explicit Model(ModelParts parts)
      : outputs_(check(parts)),
        parts_(std::make_shared<const ModelParts>(std::move(parts))),
        plan_(ModelPlan::on_host(parts_)) {}

  const ModelParts& parts() const { return *parts_; }
  Task task() const { return parts_->task; }
  Index features() const { return parts_->features; }
  /// With the shape of the images that it was trained on, if any.
  Shape input() const { return {1, features(), parts_->image}; }
  Index outputs() const { return outputs_.width; }
  Index members() const { return outputs_.members; }
  /// The label of each column of `predict`, in ascending order.
  const std::vector<int>& labels() const { return parts_->labels; }
  /// The text of the label of a column of `predict`.
  std::string label_name(Index output) const {
    const auto& names = parts_->label_names;
    return names.empty() ? std::to_string(labels().at(output)) : names.at(output);
  }
  bool has_gate() const { return !parts_->gate.empty(); }

  /// How many learned values it holds.
  Index parameters() const { return parameters_of(*parts_); }

  /// Writes each row's class probabilities or regression values. After a first call with this
  /// workspace it allocates nothing.
  template <class Device>
  void predict(const Samples& x, Eigen::Ref<Matrix> out, WorkspaceOn<Device>& workspace) const {
    if (out.rows() != x.rows() || out.cols() != outputs()) {
      fail("predict", "the output is ", out.rows(), " x ", out.cols(), "; expected ", x.rows(),
           " x ", outputs());
    }
    predict_from_origins(x, view_of(out), workspace.device_, workspace.blocks_);
    add_origins(view_of(out));
  }

  template <class Device = Cpu>
  Matrix predict(const Samples& x, Device device = Device()) const {
    Matrix out = predict_from_origins(x, device);
    add_origins(view_of(out));
    return out;
  }

  /// The same in doubles, which keep the digits of a target that is far from 0.
  template <class Device = Cpu>
  MatrixOf<double> predict_doubles(const Samples& x, Device device = Device()) const {
    return with_origins(parts_->output_origins, predict_from_origins(x, device));
  }

  /// The model whose outputs are measured from `parts().output_origins`, and so are sharp as
  /// floats.
  Model without_origins() const {
    if (parts_->output_origins.empty()) return *this;
    ModelParts parts = *parts_;
    parts.output_origins.clear();
    Model moved = *this;
    moved.parts_ = std::make_shared<const ModelParts>(std::move(parts));
    return moved;
  }

  /// A table's row as the sample that `predict` and the others take.
  Matrix encode(const Row& row) const {
    if (!parts_->table) fail("predict_row", "this model was not trained on a table; use predict");
    Matrix x = Matrix::Zero(1, features());
    encode_row(*parts_->table, row, x.data());
    return x;
  }

  /// Predicts for a table's row, such as `{{"age", 39}, {"job", "nurse"}}`.
  template <class Device = Cpu>
  Prediction predict_row(const Row& row, Device device = Device()) const {
    const MatrixOf<double> out = predict_doubles(encode(row), std::move(device));
    const Eigen::RowVectorXf rounded = out.cast<float>();
    const Index top = task() == Task::regression ? 0 : first_largest(rounded.data(), outputs());
    return {task() == Task::regression ? "" : label_name(top), out(0, top), rounded};
  }

  /// The label of each row's highest probability.
  template <class Device = Cpu>
  Eigen::VectorXi classify(const Samples& x, Device device = Device()) const {
    return labels_of(predict(x, std::move(device)));
  }

  /// The label of each row's highest score. A tie goes to the lower label.
  Eigen::VectorXi labels_of(const Matrix& scores) const {
    if (task() != Task::classification) fail("classify", "this is a regression model; use predict");
    if (scores.cols() != outputs()) {
      fail("classify", "there are ", scores.cols(), " scores in a row; expected ", outputs());
    }
    Eigen::VectorXi result(scores.rows());
    for (Index r = 0; r < scores.rows(); ++r) {
      result[r] = labels()[first_largest(&scores(r, 0), outputs())];
    }
    return result;
  }

  /// Each member's logits, or its regression values.
  template <class Device = Cpu>
  std::vector<Matrix> member_outputs(const Samples& x, Device device = Device()) const {
    return run_members(x, View{}, std::move(device));
  }

  /// Both `predict` and `member_outputs`, for which the members run only once.
  template <class Device = Cpu>
  PredictedWithMembers predict_with_members(const Samples& x, Device device = Device()) const {
    PredictedWithMembers both{Matrix(x.rows(), outputs()), {}};
    both.members = run_members(x, view_of(both.predicted), std::move(device));
    return both;
  }

  /// The member that a mixture of experts picks for each row.
  template <class Device = Cpu>
  Eigen::VectorXi experts(const Samples& x, Device device = Device()) const {
    if (!has_gate()) fail("experts", "this model has no gate; expected one from GatedArgmax");
    Eigen::VectorXi picks(x.rows());
    Blocks<Device>().for_each(device, *plan_, x,
                              [&](const auto& evaluator) { evaluator.route(picks.data()); });
    return picks;
  }

 private:
  template <class Device>
  Matrix predict_from_origins(const Samples& x, Device& device) const {
    Matrix out(x.rows(), outputs());
    Blocks<Device> blocks;
    predict_from_origins(x, view_of(out), device, blocks);
    return out;
  }

  template <class Device>
  void predict_from_origins(const Samples& x, const View& out, Device& device,
                            Blocks<Device>& blocks) const;

  void add_origins(View values) const {
    for (Index c = 0; const double origin : parts_->output_origins) {
      for (Index i = 0; values && i < values.members * values.rows; ++i) {
        float& value = values(i / values.rows, i % values.rows, c);
        value = static_cast<float>(value + origin);
      }
      ++c;
    }
  }

  /// Returns the members' outputs, and writes the prediction unless its view is empty.
  template <class Device>
  std::vector<Matrix> run_members(const Samples& x, View predicted, Device device) const {
    Matrix all(x.rows(), members() * outputs());
    const View out = side_by_side(all.data(), members(), x.rows(), outputs(), all.cols());
    Blocks<Device>().for_each(device, *plan_, x, [&](const auto& evaluator) {
      evaluator.run_all(out, has_gate() ? View{} : predicted);
      if (has_gate() && predicted) evaluator.run_chosen(predicted);
    });
    std::vector<Matrix> each(static_cast<std::size_t>(members()), Matrix(x.rows(), outputs()));
    if (x.rows() == 0) return each;  // `all` has no memory to point into.
    add_origins(out), add_origins(predicted);
    for (Index m = 0; m < members(); ++m) Cpu::download(out.member(m), view_of(each[m]));
    return each;
  }

  Shape outputs_;
  std::shared_ptr<const ModelParts> parts_;
  std::shared_ptr<const ModelPlan> plan_;
};

template <class Device>
void Model::predict_from_origins(const Samples& x, const View& out, Device& device,
                                 Blocks<Device>& blocks) const {
  if (has_gate()) {
    blocks.for_each(device, *plan_, x, [&](const auto& evaluator) { evaluator.run_chosen(out); });
  } else {
    blocks.for_each(device, *plan_, x, [&](const auto& evaluator) TROUPE_INLINE_LAMBDA {
      evaluator.run_all(View{}, out);
    });
  }
}

#ifdef TROUPE_COMPILED_CALLS
extern template void Model::predict_from_origins(const Samples&, const View&, Cpu&,
                                                 Blocks<Cpu>&) const;
#endif

}  // namespace troupe
