#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/combiners/independent.hpp"
#include "troupe/core/ranks.hpp"
#include "troupe/cpu/kernels.hpp"
#include "troupe/train/state.hpp"

namespace troupe {

/// Throws unless all ranks have the same data, held-out rows included, and round alike. Their
/// results would otherwise differ, and nothing would show it.
inline void expect_same_data(std::string_view operation, const Ranks& ranks, const Dataset& data) {
  std::size_t hash = 0;
  const auto add = [&](const auto* values, Index count) {
    const std::string_view bytes(reinterpret_cast<const char*>(values), count * sizeof *values);
    hash = hash * 31 + std::hash<std::string_view>{}(bytes);
  };
  const SampleView x = data.inputs().view();
  add(x.floats.data, x.floats.size());
  add(x.bytes.data, x.bytes.size());
  add(data.targets().data(), data.targets().size());
  add(data.classes().data(), std::ssize(data.classes()));
  add(data.rows().data(), data.size());
  ranks.expect_same(operation, "instructions", cpu::kernels->arithmetic);
  ranks.expect_same(operation, "data",
                    message(x.rows(), " x ", x.cols(), " values of weight ", data.total_weight(),
                            " and hash ", std::hex, hash));
}

/// An ensemble's members, dealt to ranks in even runs. Every rank has all of the combiner, and
/// trains it on the same outputs, so no weight or gradient travels in a step.
///
/// To gather is to make a whole on rank 0 from each rank's part, and to scatter is the reverse. The
/// other ranks give their own part either way: to `scatter`, for its sizes.
class MemberShare {
 public:
  MemberShare(Ranks ranks, Index members) : ranks_(std::move(ranks)), members_(members) {
    if (ranks_.size() <= members) return;
    fail("Trainer", "there are ", ranks_.size(), " ranks for ", members,
         members == 1 ? " member" : " members", "; expected at most one rank for each member");
  }

  /// Throws unless several ranks can train in this way, and all mean to.
  void expect_alike(const Dataset& data, bool on_cpu, bool clips,
                    const std::string& options) const {
    if (alone()) return;
    if (!on_cpu) fail("Trainer", "ranks share an ensemble on the CPU only");
    if (clips) fail("Trainer", "clip needs the whole gradient; expected a single rank");
    expect_same_data("Trainer", ranks_, data);
    ranks_.expect_same("Trainer", "options", options);
  }

  const Ranks& ranks() const { return ranks_; }
  /// Whether any rank has seen it.
  bool any(bool seen) const { return ranks_.any(seen); }
  bool alone() const { return ranks_.size() == 1; }
  MemberRange range() const { return range_of(ranks_.rank()); }

  /// This rank's members of a view that has them all, side by side.
  View own(View all) const { return alone() ? all : part(all, range()); }

  /// Fills in the other ranks' members.
  void exchange(View all) const {
    if (alone()) return;
    const auto parts = ranks_.share(pack(own(all).joined()));
    for (int rank = 0; rank < ranks_.size(); ++rank) {
      unpack(parts[rank], part(all, range_of(rank)).joined());
    }
  }

  /// The other ranks get the plain mean of their own members.
  Model gather(ModelParts parts) const {
    if (alone()) return Model(std::move(parts));
    replace_tensors(parts.members, &MemberShare::gather);
    if (!ranks_.leads()) {
      Combination mean{parts.task, 0};
      Independent::fold(*this, mean);
      parts.gate = std::move(mean.gate), parts.head = std::move(mean.head);
    }
    return Model(std::move(parts));
  }

  /// The other ranks keep their own combiner.
  ModelParts scatter(ModelParts parts) const {
    if (!alone()) replace_tensors(parts.members, &MemberShare::scatter);
    return parts;
  }

  /// The first `of_members` parameters are the members', and the rest the combiner's.
  void gather(TrainerState& state, std::size_t of_members) const {
    for (std::size_t i = 0; i < of_members && !alone(); ++i) {
      for (Tensor& tensor : state.parameters[i]) tensor = gather(tensor);
    }
  }

  /// `expect_whole()` checks rank 0's state, and `own()` gives another rank's parameters.
  void scatter(TrainerState& state, std::size_t of_members, const auto& expect_whole,
               const auto& own) const {
    if (ranks_.leads()) {
      expect_whole();
    } else {
      state.parameters = own();
    }
    if (alone()) return;
    for (std::size_t i = 0; i < state.parameters.size(); ++i) {
      for (Tensor& tensor : state.parameters[i]) {
        tensor = i < of_members ? scatter(tensor) : broadcast(tensor);
      }
    }
    const auto counts = ranks_.broadcast<std::int64_t>({state.steps, state.epochs, state.rows});
    state.steps = counts[0], state.epochs = static_cast<int>(counts[1]), state.rows = counts[2];
    state.loss = ranks_.broadcast<double>({state.loss})[0];
  }

 private:
  MemberRange range_of(int rank) const {
    const Index first = members_ * rank / ranks_.size();
    return {first, members_ * (rank + 1) / ranks_.size() - first, members_};
  }

  static View part(View all, MemberRange range) {
    return side_by_side(all.row(range.first, 0), range.count, all.rows, all.cols, all.stride);
  }

  static std::string pack(ConstView matrix) {
    std::string bytes;
    bytes.reserve(matrix.size() * sizeof(float));
    for (Index r = 0; r < matrix.rows; ++r) {
      bytes.append(reinterpret_cast<const char*>(matrix.row(0, r)), matrix.cols * sizeof(float));
    }
    return bytes;
  }

  static void unpack(std::string_view bytes, View matrix) {
    const std::size_t row = matrix.cols * sizeof(float);
    if (bytes.size() != matrix.rows * row) {
      fail("Trainer", "a rank sent ", bytes.size(), " bytes; expected ", matrix.rows * row,
           ", from the same network and options");
    }
    for (Index r = 0; r < matrix.rows; ++r) {
      bytes.copy(reinterpret_cast<char*>(matrix.row(0, r)), row, r * row);
    }
  }

  /// Takes a member's matrix from one rank to another. It travels alone, so messages stay small.
  void carry(int from, ConstView source, Index source_member, int to, View target,
             Index target_member) const {
    const bool sends = ranks_.rank() == from;
    const auto bytes = ranks_.share(sends ? pack(source.member(source_member)) : "", to);
    if (ranks_.rank() == to) unpack(bytes[from], target.member(target_member));
  }

  /// Calls `body(rank, member, place)`, with each member's place among those of its rank.
  void for_each_member(const std::function<void(int, Index, Index)>& body) const {
    for (int rank = 0; rank < ranks_.size(); ++rank) {
      const MemberRange range = range_of(rank);
      for (Index place = 0; place < range.count; ++place) body(rank, range.first + place, place);
    }
  }

  Tensor gather(const Tensor& tensor) const {
    const ConstView own = tensor.view();
    expect_tensor("Trainer", "members' weights", own, range().count, own.rows, own.cols);
    const auto collect = [&](View whole) {
      for_each_member(
          [&](int rank, Index member, Index place) { carry(rank, own, place, 0, whole, member); });
    };
    if (ranks_.leads()) return {members_, own.rows, own.cols, collect};
    collect({});
    return tensor;
  }

  Tensor scatter(const Tensor& tensor) const {
    const ConstView whole = tensor.view();
    if (ranks_.leads()) {
      expect_tensor("Trainer", "members' weights", whole, members_, whole.rows, whole.cols);
    }
    return {range().count, whole.rows, whole.cols, [&](View own) {
              for_each_member([&](int rank, Index member, Index place) {
                carry(0, whole, member, rank, own, place);
              });
            }};
  }

  Tensor broadcast(const Tensor& tensor) const {
    const ConstView given = tensor.view();
    const auto bytes = ranks_.share(ranks_.leads() ? pack(given.joined()) : "");
    return {given.members, given.rows, given.cols, [&](View to) { unpack(bytes[0], to.joined()); }};
  }

  void replace_tensors(Operations& operations,
                       Tensor (MemberShare::*change)(const Tensor&) const) const {
    for (Operation& operation : operations) {
      std::vector<Tensor> tensors = operation.tensors();
      for (Tensor& tensor : tensors) tensor = (this->*change)(tensor);
      operation = operation.with(std::move(tensors));
    }
  }

  Ranks ranks_;
  Index members_;
};

}  // namespace troupe
