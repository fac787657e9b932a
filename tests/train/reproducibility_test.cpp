// What must not change a model's bits, and what must.

#include <vector>

#include "support/catch.hpp"
#include "support/training.hpp"

using namespace troupe;
using namespace troupe::test;

TEST_CASE("One, two and seven threads give the same model") {
  // Seven threads share even the second layer, and the last batch is short.
  const Index members = 3;
  const Index width = 70;
  const FitOptions options{.epochs = 2, .batch = 200};
  REQUIRE(cpu::Team(7).shares(members * options.batch * width * width / simd::lanes) == 7);
  const Dataset classes = clouds(300, 270, 10);
  const Dataset targets = curves(300, 270);

  int turn = 0;
  for (const auto& [layer_name, layer] : hidden_layers(width)) {
    for (const auto& [combiner_name, combiner] : combiners()) {
      // Tasks and optimizers take turns, so that each layer and combiner meets all of them.
      ++turn;
      const Dataset& data = turn % 3 == 0 ? targets : classes;
      const auto optimizer = turn % 2 == 0 ? AnyOptimizer(Adam{}) : Sgd{.rate = 0.01F};
      const Ensemble network{members, Sequential{layer, layer}, combiner};
      const Model model = fit(network, data, optimizer, options, Cpu(1));
      const Matrix predictions = model.predict(inputs(data), Cpu(1));
      for (const int threads : {2, 7}) {
        CAPTURE(layer_name, combiner_name, threads);
        CHECK(same_bits(model, fit(network, data, optimizer, options, Cpu(threads))));
        CHECK(same_bits(predictions, model.predict(inputs(data), Cpu(threads))));
      }
    }
  }
}

TEST_CASE("Threads do not change a wide network's clipped steps on sparse input") {
  const Matrix x = (noise(600, 300).array() - 1).max(0);
  const Dataset data = regression(x, noise(600, 20, 2));
  const Bagged wide{Dense{260}, SingleOut{}};
  for (const std::optional<float> clip : {std::optional<float>{}, std::optional(0.1F)}) {
    const FitOptions options{.epochs = 1, .batch = 400, .clip = clip};
    const Model model = fit(wide, data, Adam{}, options, Cpu(1));
    CHECK(same_bits(model, fit(wide, data, Adam{}, options, Cpu(2))));
    CHECK(same_bits(model, fit(wide, data, Adam{}, options, Cpu(7))));
  }
}

TEST_CASE("Threads do not change the steps of large layers on few rows") {
  // The first layer is narrow but in panels, and the last is too large for a core's cache and
  // passes its input gradient from thread to thread.
  const Sequential network{Dense{40}, Relu{}, Dense{1100}, Relu{}, Dense{1000}, Relu{}};
  const Dataset data = clouds(50, 500, 3);
  const FitOptions options{.epochs = 1, .batch = 24, .validation = 0};
  const Model model = fit(network, data, Sgd{.rate = 0.01F}, options, Cpu(1));
  CHECK(same_bits(model, fit(network, data, Sgd{.rate = 0.01F}, options, Cpu(3))));
}

TEST_CASE("The seed decides the model") {
  const auto trained = [](std::uint64_t seed) {
    return fit(Dense{4}, clouds(50, 3, 2), Sgd{}, {.epochs = 2, .seed = seed});
  };
  CHECK(same_bits(trained(1), trained(1)));
  CHECK_FALSE(same_bits(trained(1), trained(2)));
  CHECK_FALSE(same_bits(trained(1), trained(1 + (std::uint64_t{1} << 32))));
}

TEST_CASE("Policies chosen at run time give the same model as static ones") {
  const Dataset data = clouds(90, 6, 3);
  const FitOptions options{.epochs = 4, .batch = 16};
  const Bagged bagged{Dense{5}, ProbablyOut{}};
  const Sequential fixed{Dropout{0.1F}, Dense{9}, Relu{}, bagged, KWinners{0.6}};
  const std::vector<AnyLayer> list{Dropout{0.1F}, Dense{9}, Relu{}, bagged, KWinners{0.6}};
  CHECK(same_bits(fit(Ensemble{3, fixed, Kwta{}}, data, Adam{}, options),
                  fit(Ensemble{3, Sequential{list}, AnyCombiner(Kwta{})}, data,
                      AnyOptimizer(Adam{}), options)));
}

TEST_CASE("The papers' recipes are the networks that they describe") {
  const Dataset data = clouds(300, 6, 4);
  const Ensemble ensemble{5, Sequential{Dense{100}, Relu{}}, Kwta{.keep = 0.75}};
  const Sgd sgd{.rate = 0.1F, .momentum = 0.9F, .weight_decay = 1e-5F};
  CHECK(same_bits(fit(kwta_paper(), data), fit(ensemble, data, sgd, {.epochs = 20, .batch = 100})));

  Recipe recipe = bagging_paper();
  recipe.options.epochs = 4;
  const Bagged layer{Dense{128}, SingleOut{.group = 4}, 1};
  const FitOptions options{
      .epochs = 4,
      .batch = 128,
      .validation = 0,
      .schedule = [](const Progress& now) { return now.epoch < 2 ? 1e-3F : 1e-3F * 0.1F; },
      .initialization = Initialization::xavier};
  CHECK(same_bits(fit(recipe, data), fit(Sequential{layer, layer}, data, Adam{}, options)));
}

TEST_CASE("An independent member learns as if alone") {
  const Dataset data = clouds(90, 6, 3);
  const FitOptions options{.epochs = 3, .batch = 16, .validation = 0};
  const auto members = [&](Index count) {
    const Ensemble network{count, Bagged{Dense{7}, SingleOut{}}};
    return fit(network, data, Sgd{}, options).member_outputs(inputs(data));
  };
  const std::vector<Matrix> five = members(5);
  CHECK(same_bits(five[0], members(1)[0]));
  CHECK(same_bits(five[1], members(2)[1]));
  CHECK(distance(five[0], five[1]) > 0.01);
}

TEST_CASE("Bytes train the same weights as their scaled floats") {
  const ByteMatrix bytes = (noise(60, 21).array().abs() * 60).cast<unsigned char>();
  const Matrix floats = bytes.cast<float>() * (1.0F / 255);
  const Eigen::VectorXi y = Eigen::VectorXi::LinSpaced(60, 0, 2);
  const Model from_bytes = fit(Dense{5}, classification(Pixels{bytes}, y), Sgd{});
  const Model from_floats = fit(Dense{5}, classification(floats, y), Sgd{});
  CHECK(same_bits(from_bytes, from_floats));
  CHECK(same_bits(from_bytes.predict(bytes), from_floats.predict(floats)));
}
