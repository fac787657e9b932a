// Every built-in layer, sampler and combiner against finite differences.

#include <vector>

#include "support/catch.hpp"
#include "support/images.hpp"
#include "troupe/gradient_check.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// Passes values on, and gets their gradient wrong by `error`.
struct Careless {
  float error;
  Shape shape{};

  Careless build(auto&, Shape input) const { return {error, input}; }
  static void forward(auto& pass, ConstView x, View y) { pass.device.map(Times{1}, y, x); }
  void backward(auto& pass, ConstView, ConstView, ConstView dy, View dx) const {
    pass.device.map(Times{1 + error}, dx, dy);
  }
  static void fold(auto&, Operations&) {}
};

}  // namespace

TEST_CASE("The gradient test notices an error of one percent") {
  CHECK(gradient_fault(Sequential{Dense{3}, Careless{0}}).empty());
  CHECK_THAT(gradient_fault(Sequential{Dense{3}, Careless{0.01F}}), says("wrong gradient"));
}

TEST_CASE("Every layer has the right gradient under every combiner") {
  for (const auto& [layer_name, layer] : hidden_layers(4)) {
    for (const auto& [combiner_name, combiner] : combiners()) {
      // The second copy passes a gradient back, and has an input for each member.
      const std::string fault = gradient_fault(Ensemble{3, Sequential{layer, layer}, combiner});
      CAPTURE(layer_name, combiner_name, fault);
      CHECK(fault.empty());
    }
  }
}

TEST_CASE("Layers have the right gradient however they are put together") {
  const Sequential block{Dense{3}, Relu{}};
  const Bagged bagged{Dense{3}, SingleOut{.group = 2}};
  const std::vector<AnyLayer> list{Dropout{}, Dense{4}, Relu{}, block, bagged, KWinners{0.7}};
  const Named<Network<Cpu>> networks{
      {"no hidden layer", Sequential{}},
      {"an empty list", Ensemble{2, Sequential{std::vector<AnyLayer>{}}, Kwta{}}},
      {"a lone layer", Dense{1}},
      {"nothing learned before the output", Ensemble{2, Sequential{KWinners{0.6}, Relu{}}}},
      {"ReLUs in a row", Sequential{Relu{}, block, Relu{}, bagged, Relu{}}},
      {"nested", Ensemble{2, Sequential{Sequential{Dropout{}, Dense{4}},
                                        Sequential{Relu{}, Sequential{Dropout{0.1F}, block}}}}},
      {"a list", Ensemble{2, Sequential{list}, GatedArgmax{}}},
      {"a list inside", Ensemble{2, Sequential{Dense{4}, Sequential{list}}, Average{}}},
      {"wide enough for panels", Ensemble{3, Sequential{Dense{67}, Relu{}}, Kwta{.keep = 0.5}}},
      {"before the delay ends", Ensemble{2, block, Kwta{.delay = 1}}}};
  for (const auto& [name, network] : networks) {
    const std::string fault = gradient_fault(network);
    CAPTURE(name, fault);
    CHECK(fault.empty());
  }
}

TEST_CASE("An ensemble of one has the right gradient under every combiner") {
  for (const auto& [name, combiner] : combiners()) {
    const std::string fault = gradient_fault(Ensemble{1, Dense{3}, combiner});
    CAPTURE(name, fault);
    CHECK(fault.empty());
  }
}

TEST_CASE("A row of weight 2 counts as that row twice, and one of weight 0 as absent") {
  const Eigen::VectorXf weights = Eigen::Vector<float, 5>(1, 2, 1, 0, 3);
  for (const Dataset& data : {clouds(5, 4, 3), curves(5, 4)}) {
    for (const auto& [name, combiner] : combiners()) {
      CAPTURE(name, data.task());
      const Ensemble network{3, Sequential{Dense{6}, Relu{}}, combiner};
      Trainer<> weighted(network, data.weighted(weights), Sgd{});
      Trainer<> repeated(network, data.subset({0, 1, 1, 2, 4, 4, 4}), Sgd{});
      weighted.start_epoch();
      repeated.start_epoch();
      CHECK(std::abs(weighted.gradient() - repeated.gradient()) < 1e-5);
      CHECK(distance(next_gradient(weighted), next_gradient(repeated)) < 1e-5);
    }
  }
}
