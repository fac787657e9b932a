#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "troupe/model.hpp"
#include "troupe/operations/outputs.hpp"

namespace troupe {

/// Whether there are several members and the prediction is their mean. Under `Kwta` a member's
/// outputs are features for a learned layer, and an expert is not trained on others' rows.
inline bool members_can_disagree(const Model& model) {
  const auto averages = [](const Operation& step) { return step.name() == Mean::name; };
  return model.members() > 1 && !model.has_gate() &&
         std::ranges::any_of(model.parts().head, averages);
}

/// The softmax, in place.
inline void to_probabilities(std::span<float> logits) {
  const float top = std::ranges::max(logits);
  float total = 0;
  for (float& value : logits) total += value = std::exp(value - top);
  for (float& value : logits) value /= total;
}

/// How far the members are apart on each row, from `Model::member_outputs`. For regression it is
/// the standard deviation of their values, in the target's units. For classes it is that of their
/// probabilities, for the class where it is largest, and so from 0 to 0.5.
inline Matrix disagreement(Task task, std::vector<Matrix> members) {
  expect_size("disagreement", "the number of members", std::ssize(members));
  const bool classes = task == Task::classification;
  const Index width = members[0].cols();
  const auto count = static_cast<double>(members.size());
  Matrix spread = Matrix::Zero(members[0].rows(), classes ? 1 : width);
  for (Index row = 0; row < spread.rows(); ++row) {
    for (Matrix& member : members) {
      if (!classes) break;
      to_probabilities({&member(row, 0), static_cast<std::size_t>(width)});
    }
    for (Index c = 0; c < width; ++c) {
      double mean = 0;
      double variance = 0;
      for (const Matrix& member : members) mean += member(row, c) / count;
      for (const Matrix& member : members) variance += std::pow(member(row, c) - mean, 2) / count;
      float& to = spread(row, classes ? 0 : c);
      to = std::max(to, static_cast<float>(std::sqrt(variance)));
    }
  }
  return spread;
}

template <class Device = Cpu>
Matrix disagreement(const Model& model, const Samples& x, Device device = Device()) {
  if (!members_can_disagree(model)) {
    fail("disagreement", "the members are not averaged; expected several under Independent or ",
         "Average");
  }
  return disagreement(model.task(), model.without_origins().member_outputs(x, std::move(device)));
}

}  // namespace troupe
