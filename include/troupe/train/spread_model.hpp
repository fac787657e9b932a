#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "troupe/train/spread.hpp"

namespace troupe {

/// A model whose members lie on several ranks. It predicts the same bits as the whole would, and
/// only the members' outputs travel.
class SpreadModel {
 public:
  /// From this rank's parts.
  SpreadModel(Spread spread, const ModelParts& parts)
      : spread_(std::move(spread)),
        members_(stage(parts.features, parts.input_scale, parts.members, {Operation(Join{})})),
        outputs_{spread_.range().of, members_.outputs() / spread_.range().count},
        head_(head_of(parts, {parts.gate.empty() ? outputs_.members : 1, outputs_.width})) {
    if (!parts.gate.empty()) gate_ = stage(parts.features, parts.input_scale, parts.gate, {});
  }

  /// Every rank gives the same samples, and gets the same result.
  void predict(const Samples& x, const Eigen::Ref<Matrix>& out, Workspace& workspace) const {
    const auto [members, width, image] = outputs_;
    Matrix f(x.rows(), members * width);
    members_.predict(x, f.middleCols(spread_.range().first * width, members_.outputs()), workspace);
    spread_.exchange(side_by_side(f.data(), members, f.rows(), width, f.cols()));
    if (!gate_) return head_.predict(f, out, workspace);

    Matrix scores(x.rows(), members);
    gate_->predict(x, scores, workspace);
    Matrix chosen(x.rows(), width);
    for (Index r = 0; r < x.rows(); ++r) {
      const float* row = &scores(r, 0);
      std::copy_n(&f(r, first_largest(row, members) * width), width, &chosen(r, 0));
    }
    head_.predict(chosen, out, workspace);
  }

 private:
  /// Undoes `Join`.
  struct Separate {
    static constexpr std::string_view name = "separate";

    Index members = 1;

    Shape shape(Shape input, Tensors) const { return {members, input.width / members}; }
    static void apply(auto& device, Tensors, ConstView x, View y) {
      device.map(Times{1}, y.joined(), x);
    }
  };

  /// A model that runs two lists of operations and nothing else.
  static Model stage(Index features, float scale, Operations first, const Operations& then) {
    first.insert(first.end(), then.begin(), then.end());
    return Model({Task::regression, features, scale, {}, std::move(first)});
  }

  static Model head_of(const ModelParts& parts, Shape input) {
    Operations head = parts.head;
    head.insert(head.end(), parts.units.begin(), parts.units.end());
    return stage(input.members * input.width, 1, {Operation(Separate{input.members})}, head);
  }

  Spread spread_;
  Model members_;
  Shape outputs_;
  Model head_;
  std::optional<Model> gate_;
};

}  // namespace troupe
