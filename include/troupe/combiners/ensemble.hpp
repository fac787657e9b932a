#pragma once

#include <vector>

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
  /// For each member, or empty if they all learn alike.
  std::vector<Factors> factors{};
};

template <class Member, class Policy>
Ensemble(Index, Member, Policy) -> Ensemble<Member, Policy>;

template <class Member, class Policy>
Ensemble(Index, Member, Policy, std::vector<Factors>) -> Ensemble<Member, Policy>;

template <class Member>
Ensemble(Index, Member) -> Ensemble<Member>;

/// Any network, in the form that a trainer takes. A network alone is an ensemble of one.
template <class Device>
struct Network {
  using Member = typename AnyLayerOn<Device>::Trainable;

  Index members;
  std::function<Member(Builder<Device>&, Shape input, Index outputs)> build_member;
  AnyCombinerOn<Device> combiner;
  std::vector<Factors> factors;

  template <class Hidden, class Policy>
  Network(const Ensemble<Hidden, Policy>& ensemble)  // NOLINT(google-explicit-constructor)
      : members(ensemble.members), combiner(ensemble.combiner), factors(ensemble.factors) {
    expect_size("Ensemble", "members", members);
    if (!factors.empty() && std::ssize(factors) != members) {
      fail("Ensemble", "there are factors for ", factors.size(), " members; expected ", members);
    }
    for (const Factors& of : factors) {
      for (const float one : {of.rate, of.decay, of.dropout}) {
        expect_not_negative("Ensemble", "a member's factor", one);
      }
    }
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
