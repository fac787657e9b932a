#pragma once

#include <algorithm>
#include <vector>

#include "troupe/layers/layer.hpp"
#include "troupe/samplers/sampler.hpp"

namespace troupe {

/// In training, zeroes each value with probability `rate` and scales the rest to keep the mean.
/// Before the first learned layer, members share their input and so its mask.
struct Dropout {
  float rate = 0.5F;

  // Dropout is a sampler with one node in each group.
  TROUPE_FORMULA static int nodes() { return 1; }

  template <class V>
  TROUPE_FORMULA V mask(const Draws<V>& draws, int) const {
    return draws.uniform() < rate ? V{} : Lanes<V>::all(1 / (1 - rate));
  }

  /// `Masks` is `Dropout`, which is not yet complete here.
  template <class Masks>
  struct Trainable : Sampling<Masks> {
    /// For each member, if their rates differ from the layer's.
    std::vector<Masks> each{};

    Sampling<Masks> of(Index m) const {
      return {this->shape, each[m], this->stream.from_member(this->stream.first_member() + m)};
    }

    void forward(auto& pass, ConstView x, View y) const {
      if (each.empty()) return Sampling<Masks>::forward(pass, x, y);
      for (Index m = 0; m < y.members; ++m) of(m).forward(pass, x.member(m), y.member(m));
    }

    void backward(auto& pass, ConstView x, ConstView y, ConstView dy, View dx) const {
      if (each.empty()) return Sampling<Masks>::backward(pass, x, y, dy, dx);
      for (Index m = 0; m < y.members; ++m) of(m).backward(pass, x, y, dy.member(m), dx.member(m));
    }
  };

  template <class Device>
  auto build(Builder<Device>& builder, Shape input) const {
    expect_below_one("Dropout", "rate", rate);
    builder.note({{builder.has_parameters() ? "dropout" : "input dropout", rate}});
    Trainable<Dropout> built{{input, *this, builder.stream()}};
    for (Index m = 0; m < input.members && builder.has_parameters(); ++m) {
      built.each.push_back({rate * builder.factors(m).dropout});
      expect_below_one("Dropout", "a member's rate", built.each.back().rate);
    }
    if (std::ranges::count(built.each, rate, &Dropout::rate) == input.members) built.each.clear();
    return built;
  }
};

}  // namespace troupe
