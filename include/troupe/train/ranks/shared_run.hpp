#pragma once

// What `fit` needs beside its trainer when several ranks run it. For one rank each of these is the
// plain thing, so `fit` is written as if it were alone.

#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "troupe/operations/rows.hpp"
#include "troupe/train/ranks/member_share.hpp"
#include "troupe/train/score.hpp"

namespace troupe {

/// What rank 0's checkpoint holds.
inline Facts defaults_in(const Checkpoint& checkpoint, const Ranks& ranks) {
  if (!checkpoint) return {};
  std::vector<char> bytes;
  for (const auto& [name, text] : ranks.leads() ? checkpoint.defaults() : Facts{}) {
    for (const std::string& part : {name, text}) {
      bytes.insert(bytes.end(), part.c_str(), part.c_str() + part.size() + 1);
    }
  }
  bytes = ranks.broadcast(std::move(bytes));
  Facts facts;
  for (const char* next = bytes.data(); next < bytes.data() + bytes.size();) {
    const std::string name = next;
    next += name.size() + 1;
    next += (facts[name] = next).size() + 1;
  }
  return facts;
}

/// Rank 0 keeps the checkpoint. All ranks get a saver that is due when that one is, and whose best
/// model has their `own` members.
inline Saver shared_saver(const Checkpoint& checkpoint, Setup setup, const MemberShare& share,
                          const ModelParts& own) {
  if (share.alone()) return checkpoint.open(std::move(setup));
  const Ranks& ranks = share.ranks();
  Saver first = ranks.leads() ? checkpoint.open(std::move(setup)) : Saver{};
  Saver all;
  if (ranks.any(first.saved.has_value())) {
    FitState& saved = all.saved.emplace(std::exchange(first.saved, {}).value_or(FitState{}));
    saved.history = ranks.broadcast(std::move(saved.history));
    if (ranks.any(saved.best_model.has_value())) {
      saved.best_model = share.scatter(saved.best_model.value_or(own));
    }
  }
  all.due = [ranks, due = first.due] { return ranks.any(due && due()); };
  all.save = [share, save = first.save](FitState state) {
    if (state.best_model) state.best_model = share.gather(std::move(*state.best_model)).parts();
    if (save) save(std::move(state));
  };
  return all;
}

/// Predicts with this rank's `parts` as the whole model would, to the bit. Only the members'
/// outputs travel: they, and the gate's scores, are the sample of a model that looks them up.
inline HeadOutputs head_outputs(ModelParts parts, const MemberShare& share, Workspace& workspace) {
  parts.units.clear();
  parts.output_origins.clear();
  if (share.alone()) {
    return [model = Model(std::move(parts)), &workspace](SampleView x, const auto& out) {
      model.predict(x, out, workspace);
    };
  }
  const auto stage = [&](Operations operations) {
    operations.emplace_back(Join{});
    return Model({.task = Task::regression,
                  .features = parts.features,
                  .input_scale = parts.input_scale,
                  .members = std::move(operations),
                  .inputs = parts.inputs});
  };
  const auto look_up = [](Index members, Index width, Index first) {
    const auto count = [&](View to) {
      std::iota(to.data, to.data + members * width, static_cast<float>(first));
    };
    return Operations{Operation(LookUp{}, {Tensor(members, 1, width, count)})};
  };
  const Model own = stage(parts.members);
  const auto gate = parts.gate.empty() ? std::nullopt : std::optional(stage(parts.gate));
  const MemberRange range = share.range();
  const Index width = own.outputs() / range.count;
  const Index scores = gate ? range.of : 0;
  const Model rest({.task = Task::regression,
                    .features = range.of * width + scores,
                    .members = look_up(range.of, width, 0),
                    .gate = gate ? look_up(1, scores, range.of * width) : Operations{},
                    .head = parts.head});
  return [=, &workspace](SampleView x, const auto& out) {
    Matrix all(x.rows(), rest.features());
    own.predict(x, all.middleCols(range.first * width, own.outputs()), workspace);
    if (gate) gate->predict(x, all.rightCols(scores), workspace);
    share.exchange(side_by_side(all.data(), range.of, all.rows(), width, all.cols()));
    rest.predict(all, out, workspace);
  };
}

}  // namespace troupe
