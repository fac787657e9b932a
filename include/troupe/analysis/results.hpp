#pragma once

// Runs a model on rows.

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "troupe/analysis/disagreement.hpp"
#include "troupe/analysis/outliers.hpp"
#include "troupe/analysis/outputs.hpp"
#include "troupe/analysis/rows.hpp"

namespace troupe {

/// Any device, to predict on. What takes it is compiled once.
struct AnyPredictor {
  std::function<Matrix(const Model&, SampleView)> predict;
  std::function<PredictedWithMembers(const Model&, SampleView)> predict_with_members;
  std::function<Eigen::VectorXi(const Model&, SampleView)> experts;

  template <class Device>
  requires requires(Device device) { device.another(); }
  AnyPredictor(Device device) {  // NOLINT(google-explicit-constructor)
    const auto on = std::make_shared<Device>(std::move(device));
    predict = [on](const Model& model, SampleView x) { return model.predict(x, on->another()); };
    predict_with_members = [on](const Model& model, SampleView x) {
      return model.predict_with_members(x, on->another());
    };
    experts = [on](const Model& model, SampleView x) { return model.experts(x, on->another()); };
  }
};

/// A model's results on all the rows. Values are measured from its `output_origins`.
struct Results : report::Outputs {
  Truth truth;
};

/// Whether to keep the members' outputs, and with them the images that a page shows.
enum class Keep { predictions, members, pictures };

/// Adds rows at the bottom. Row-major storage grows in place.
template <class RowMajor>
void append_rows(RowMajor& all, const RowMajor& block) {
  all.conservativeResize(all.rows() + block.rows(), block.cols());
  all.bottomRows(block.rows()) = block;
}

/// Visits the rows for a model, and adds a notice of values beyond its training rows.
inline Truth for_each_block(const Model& model, const Rows& rows,
                            const std::function<void(SampleView)>& visit) {
  Outliers outliers(model.parts());
  Truth truth = for_each_block(rows, [&](SampleView x) { visit(x), outliers.add(x); });
  outliers.add_notice(truth.notices);
  return matched_to(model.parts(), std::move(truth));
}

inline Results results_of(const Model& whole, const Rows& rows, const AnyPredictor& device,
                          Keep keep = Keep::predictions) {
  const Model model = whole.without_origins();
  Results results;
  if (keep != Keep::predictions) results.members.resize(model.members());
  std::vector<int> experts;
  results.truth = for_each_block(model, rows, [&](SampleView x) {
    if (keep == Keep::predictions) {
      append_rows(results.predicted, device.predict(model, x));
    } else {
      const auto [predicted, outputs] = device.predict_with_members(model, x);
      append_rows(results.predicted, predicted);
      for (std::size_t m = 0; m < outputs.size(); ++m) append_rows(results.members[m], outputs[m]);
    }
    if (keep == Keep::pictures && model.parts().image)
      append_rows(results.pictures, report::pictures_of(x));
    if (!model.has_gate()) return;
    for (const int expert : device.experts(model, x)) experts.push_back(expert);
  });
  if (model.has_gate()) {
    results.expert_shares =
        expert_shares(Eigen::VectorXi::Map(experts.data(), std::ssize(experts)), model.members());
  }
  return results;
}

/// Hands `visit` each block's predictions and, if the members can disagree, their spread. It works
/// in constant memory, and returns the notices. Values are measured from the `output_origins`.
inline std::vector<std::string> predict_blocks(
    const Model& whole, const Rows& rows, const AnyPredictor& device,
    const std::function<void(const Matrix& predicted, const Matrix& spread)>& visit) {
  const Model model = whole.without_origins();
  const auto block = [&](SampleView x) {
    if (!members_can_disagree(model)) return visit(device.predict(model, x), {});
    auto [predicted, members] = device.predict_with_members(model, x);
    visit(predicted, disagreement(model.task(), std::move(members)));
  };
  return for_each_block(model, rows, block).notices;
}

/// A row of predictions for each row of a table.
template <class Device = Cpu>
MatrixOf<double> predict(const Model& model, const Table& table, Device device = Device()) {
  const Rows rows = rows_of(table, model.parts(), Labels::ignored);
  return with_origins(model.parts().output_origins,
                      results_of(model, rows, std::move(device)).predicted);
}

}  // namespace troupe
