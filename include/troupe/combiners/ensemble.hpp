#pragma once

#include "troupe/combiners/any_combiner.hpp"
#include "troupe/combiners/independent.hpp"
#include "troupe/layers/dense.hpp"

namespace troupe {

/// `members` networks with the hidden layers of `member`, initialised independently, and the way to
/// combine them. Each member's output layer is sized from the data.
template <class Member, class Policy = Independent>
struct Ensemble {
  Index members;
  Member member;
  Policy combiner{};
};

template <class Member, class Policy>
Ensemble(Index, Member, Policy) -> Ensemble<Member, Policy>;

template <class Member>
Ensemble(Index, Member) -> Ensemble<Member>;

/// Any network, in the form that a trainer takes. A network alone is an ensemble of one.
template <class Device>
struct Network {
  using Member = typename AnyLayerOn<Device>::Trainable;

  Index members;
  std::function<Member(Builder<Device>&, Shape input, Index outputs)> build_member;
  AnyCombinerOn<Device> combiner;

  template <class Hidden, class Policy>
  Network(const Ensemble<Hidden, Policy>& ensemble)  // NOLINT(google-explicit-constructor)
      : members(ensemble.members), combiner(ensemble.combiner) {
    expect_size("Ensemble", "members", members);
    // A Sequential of one Sequential deduces to a copy, so this wraps only a lone layer.
    const Sequential hidden{ensemble.member};
    build_member = [hidden](Builder<Device>& builder, Shape input, Index outputs) {
      return Member::of(hidden.build(builder, input, Dense{outputs}));
    };
  }

  template <class Hidden>
  Network(const Hidden& hidden)  // NOLINT(google-explicit-constructor)
      : Network(Ensemble<Hidden>{1, hidden}) {}
};

}  // namespace troupe
