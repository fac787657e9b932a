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
    build_member = [hidden = Sequential{ensemble.member}](auto& builder, Shape input, Index width) {
      if constexpr (std::is_void_v<decltype(hidden.build(builder, input, Dense{width}))>) {
        return AnyLayerOn<Device>(Dense{}).build(builder, input);  // Reached only after an error.
      } else {
        return Member::of(hidden.build(builder, input, Dense{width}));
      }
    };
  }

  template <class Hidden>
  Network(const Hidden& hidden)  // NOLINT(google-explicit-constructor)
      : Network(Ensemble<Hidden>{1, hidden}) {}
};

}  // namespace troupe
