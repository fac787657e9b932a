#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "troupe/data/split.hpp"
#include "troupe/model.hpp"
#include "troupe/train/state.hpp"
#include "troupe/train/targets.hpp"

namespace troupe {

/// Writes the head's outputs for some samples: probabilities, or values before their units.
using HeadOutputs = std::function<void(SampleView, const Eigen::Ref<Matrix>&)>;

namespace scoring {

inline Score of_classes(const float* predicted, const Dataset& data, int row, const Loss& loss) {
  const int label = data.classes()[row];
  Score score{.accuracy = first_largest(predicted, data.outputs()) == label ? 1.0 : 0.0};
  for (Index c = 0; c < data.outputs(); ++c) {
    const float truth = data.targets().size() > 0 ? data.targets()(row, c)
                        : c == label              ? 1.0F
                                                  : 0.0F;
    if (truth == 0 && loss->objective.kind == Objective::cross_entropy) continue;
    score.loss +=
        loss->at(std::log(std::max(predicted[c], std::numeric_limits<float>::min())), truth);
  }
  return score;
}

/// Its `rmse` is not yet a root.
inline Score of_values(const float* outputs, const float* truth, const TrainingTargets& targets) {
  const Loss& loss = targets.loss();
  const auto count = static_cast<double>(targets.units().size());
  Score score;
  for (const TrainingTargets::Units& units : targets.units()) {
    score.loss += std::pow(units.scale, loss->degree) * loss->at(*outputs, units.scaled(*truth));
    score.rmse +=
        std::pow(loss->link(*outputs++) * units.scale + units.offset - *truth++, 2) / count;
  }
  return score;
}

}  // namespace scoring

/// The score of all rows, from those of two parts and the first part's share of the weight.
inline Score pooled(const std::array<Score, 2>& parts, double share) {
  const auto mean = [&](double a, double b) { return share * a + (1 - share) * b; };
  const auto& [a, b] = parts;
  return {mean(a.loss, b.loss), mean(a.accuracy, b.accuracy),
          std::sqrt(mean(a.rmse * a.rmse, b.rmse * b.rmse))};
}

/// Scores a network, by the loss that it trains on, on a subset of the data that gave the
/// `targets`: on its rows before `cut`, and on the others. If an output overflows, a loss is
/// infinite.
inline std::array<Score, 2> score(const HeadOutputs& predict, const Dataset& data, Index cut,
                                  const TrainingTargets& targets) {
  constexpr Index block = 512;
  Matrix x(std::min(block, data.size()), data.features());
  Matrix outputs(x.rows(), data.outputs());
  std::array<Score, 2> totals;
  std::array<double, 2> weights{};
  for (Index first = 0; first < data.size(); first += block) {
    const Index count = std::min(block, data.size() - first);
    const auto rows = std::span(data.rows()).subspan(first, count);
    cpu::gather(data.inputs().view(), rows, 1, view_of(x).top(count));
    try {
      predict({.floats = view_of(x).top(count)}, outputs.topRows(count));
    } catch (const Overflow&) {
      return {Score{.loss = std::numeric_limits<double>::infinity()}};
    }
    for (Index i = 0; i < count; ++i) {
      const Score one =
          data.task() == Task::regression
              ? scoring::of_values(&outputs(i, 0), &data.targets()(rows[i], 0), targets)
              : scoring::of_classes(&outputs(i, 0), data, rows[i], targets.loss());
      const double weight = data.weight(rows[i]);
      const std::size_t part = first + i < cut ? 0 : 1;
      Score& total = totals[part];
      total = {total.loss + weight * one.loss, total.accuracy + weight * one.accuracy,
               total.rmse + weight * one.rmse};
      weights[part] += weight;
    }
  }
  for (std::size_t part = 0; Score & total : totals) {
    const double size = weights[part++];
    total = size > 0 ? Score{total.loss / size, total.accuracy / size, std::sqrt(total.rmse / size)}
                     : totals[0];
  }
  return totals;
}

/// Of always predicting the rows' commonest class, or their mean.
inline Score baseline_of(const Dataset& data) {
  const double total = data.total_weight();
  const auto mean_of = [&](const auto& term) {
    double sum = 0;
    for (const int row : data.rows()) sum += data.weight(row) * term(row);
    return sum / total;
  };
  if (data.task() == Task::classification) {
    std::vector<double> shares(data.labels().size());
    for (const int row : data.rows()) shares[data.classes()[row]] += data.weight(row) / total;
    return {.accuracy = *std::max_element(shares.begin(), shares.end())};
  }
  double squares = 0;
  for (Index c = 0; c < data.outputs(); ++c) {
    const double mean = mean_of([&](int row) { return double{data.targets()(row, c)}; });
    squares += mean_of([&](int row) { return std::pow(data.targets()(row, c) - mean, 2); });
  }
  return {.rmse = std::sqrt(squares / static_cast<double>(data.outputs()))};
}

/// Validation rows in two halves, so that each can score the epoch that the other would choose.
struct Validation {
  /// The first half, and then the second.
  Dataset rows;
  Index cut = 0;
  /// The first half's, of the weight.
  double share = 1;

  Validation(const Dataset& all, std::uint64_t seed) : rows(all), cut(all.size()) {
    if (all.total_weight() == 0) return;
    const auto [first, second] = split(all, 0.5, seed);
    std::vector<int> order = first.rows();
    order.insert(order.end(), second.rows().begin(), second.rows().end());
    rows = all.subset(std::move(order));
    if (first.total_weight() > 0)
      cut = first.size(), share = first.total_weight() / all.total_weight();
  }
};

}  // namespace troupe
