// Image layers inside whole networks.

#include <vector>

#include "support/catch.hpp"
#include "support/images.hpp"
#include "troupe/gradient_check.hpp"

namespace troupe::test::image_layers_test {
namespace {

Model untrained(const Network<Cpu>& network, const Dataset& data) {
  return Trainer<>(network, data, Sgd{}).model();
}

TEST_CASE("Every image layer has the right gradient under every combiner") {
  for (const auto& [layer_name, layer] : image_layers(2)) {
    for (const auto& [combiner_name, combiner] : combiners()) {
      const std::string fault =
          gradient_fault(Ensemble{2, image_network(layer), combiner}, {3, 4, 1});
      CAPTURE(layer_name, combiner_name, fault);
      CHECK(fault.empty());
    }
  }
}

TEST_CASE("Image layers have the right gradient before dense layers, and on shared input") {
  Named<AnyLayer> layers = image_layers(2);
  layers.emplace_back("a pool first", Sequential{MaxPool{3, 2, 0, true}, Conv{2}});
  layers.emplace_back("a mean first", GlobalAveragePool{});
  layers.emplace_back("KWinners", Sequential{Conv{2}, KWinners{0.8}, Conv{1, 1}});
  for (const auto& [name, layer] : layers) {
    const Ensemble network{2, Sequential{layer, Dense{2}, Relu{}}, Average{}};
    const std::string fault = gradient_fault(network, {3, 4, 3});
    CAPTURE(name, fault);
    CHECK(fault.empty());
  }
}

TEST_CASE("A bagged convolution folds to a plain one, with its nodes' weights summed and scaled") {
  const Dataset data = image_clouds(20, {5, 4, 3});
  const auto check = [&](auto sampler, int nodes, float scale) {
    Trainer<> trainer(Ensemble{2, Bagged{Conv{5}, sampler, 9}}, data, Adam{});
    train_epoch(trainer);
    const Model model = trainer.model();
    CHECK(structure(model) == structure(untrained(Ensemble{2, Sequential{Conv{5}, Relu{}}}, data)));
    for (const int tensor : {0, 1}) {
      const ConstView trained = trainer.parameters()[tensor].value;
      std::vector<float> expected(trained.size() / nodes);
      std::vector<float> all;
      append(all, trained);
      for (Index i = 0; i < trained.size(); ++i) {
        expected[i / trained.cols * 5 + i % 5] += scale * all[i];
      }
      std::vector<float> folded;
      append(folded, model.parts().members[0].tensors()[tensor].view());
      CHECK(distance(folded, expected) < 1e-6);
    }
  };
  check(ProbablyOut{.group = 3, .keep = 0.6}, 3, 0.6F);
  check(SingleOut{.group = 4}, 4, 0.25F);
  check(ScaleOut{.group = 3, .keep = 0.6}, 1, 1.8F);
}

TEST_CASE("Once averaged, a single-out convolution trains the function that its model predicts") {
  const Dataset data = image_clouds(20, {5, 4, 3});
  Trainer<> trainer(Bagged{Conv{5}, SingleOut{}, 1}, data, Adam{});
  trainer.start_epoch();
  CHECK(std::abs(trainer.gradient() - score(trainer.model(), data).loss) > 1e-3);
  train_epoch(trainer);
  trainer.start_epoch();
  CHECK(std::abs(trainer.gradient() - score(trainer.model(), data).loss) < 1e-5);
}

TEST_CASE("One, two and seven threads give the same convolutional model") {
  const Dataset data = image_clouds(50, {13, 11, 3});
  const FitOptions options{.epochs = 1, .batch = 37};
  REQUIRE(cpu::Team(7).shares(options.batch * 13 * 11 * 9 * 17 * 17 / simd::lanes) == 7);
  for (std::size_t turn = 0; const auto& [layer_name, layer] : image_layers(17)) {
    const auto [combiner_name, combiner] = combiners()[turn++ % combiners().size()];
    const Ensemble network{turn % 2 == 0 ? 1 : 3, image_network(layer), combiner};
    const Model model = fit(network, data, Adam{}, options, Cpu(1));
    const Matrix predictions = model.predict(inputs(data), Cpu(1));
    for (const int threads : {2, 7}) {
      CAPTURE(layer_name, combiner_name, threads);
      CHECK(same_bits(model, fit(network, data, Adam{}, options, Cpu(threads))));
      CHECK(same_bits(predictions, model.predict(inputs(data), Cpu(threads))));
    }
  }
}

TEST_CASE("Augmentation is seeded, new at each step, and absent from the model") {
  const Dataset data = image_clouds(30, {6, 5, 3});
  // With a rate of 0, one epoch differs from the next by its crops alone.
  const auto losses = [&](Augment augment, std::uint64_t seed) {
    Trainer<> trainer(Sequential{augment, Conv{2}}, data, Sgd{}, {.seed = seed});
    std::vector<double> each;
    for (int epoch = 0; epoch < 2; ++epoch) {
      trainer.start_epoch(data.rows());
      trainer.step(0);
      each.push_back(trainer.finish_epoch());
    }
    CHECK(structure(trainer.model()) == structure(untrained(Conv{2}, data)));
    return each;
  };
  for (const Augment augment : {Augment{2, false}, Augment{0, true}}) {
    const std::vector<double> first = losses(augment, 1);
    CHECK(first[0] != first[1]);
    CHECK(first == losses(augment, 1));
    CHECK(first != losses(augment, 2));
  }
  const std::vector<double> still = losses({0, false}, 1);
  CHECK(still[0] == still[1]);
}

TEST_CASE("Image layers refuse what they cannot take") {
  const Dataset data = image_clouds(6, {5, 4, 3});
  const auto refuses = [&](const AnyLayer& layer, const std::string& cause) {
    CHECK_THROWS_WITH(untrained(layer, data), says(cause));
  };
  refuses(Conv{0}, "Conv: channels is 0");
  refuses(Conv{2, 0, 1, 0}, "Conv: size is 0");
  refuses(Conv{2, 3, 0}, "Conv: stride is 0");
  refuses(Conv{2, 3, 1, -1}, "Conv: padding is -1");
  refuses(Conv{2, 5, 1, 0}, "fits its input of 5 x 4");
  refuses(Sequential{Conv{1 << 20}, Conv{1 << 20}}, "GB");
  refuses(MaxPool{5}, "MaxPool: size is 5");
  refuses(MaxPool{3, 1, 2}, "at most half the size");
  refuses(Augment{4}, "Augment: shift is 4");
  refuses(Augment{-1}, "Augment: shift is -1");
  refuses(Sequential{Conv{2}, Augment{1}}, "follows a layer that learns");
  refuses(Sequential{Conv{2}, StandardiseImage{}}, "follows a layer that learns");
  refuses(cnn(1), "images of 5 x 4 are too small; expected at least 12");
  refuses(cnn(0), "cnn: width is 0");
  for (const AnyLayer& layer :
       std::vector<AnyLayer>{Conv{2}, MaxPool{}, GlobalAveragePool{}, cnn(1)}) {
    refuses(Sequential{Dense{9}, layer}, "flat row of 9 values");
  }
  CHECK_THROWS_WITH(images(noise(2, 10), {2, 2, 3}), says("has 12 values; expected 10"));
  CHECK_THROWS_WITH(images(noise(2, 10), {-2, -5, 1}), says("side of the image is -2"));
}

TEST_CASE("The paper's network has its sizes, on the smallest images too") {
  const auto parameters = [](const AnyLayer& layer, ImageShape shape) {
    return untrained(layer, image_clouds(3, shape)).parameters();
  };
  const Index after_first = 145 * 16 + 145 * 32 + 289 * 32 + 289 * 48 + 49 * 48 + 49 * 3;
  CHECK(parameters(cnn(0.25), {32, 32, 3}) == 28 * 16 + after_first);
  CHECK(parameters(cnn(0.25, SingleOut{}), {12, 19, 1}) == 10 * 16 + after_first);
  CHECK(parameters(cnn(1e-9), {12, 12, 1}) == 5 * 10 + 2 + 2 * 3);
}

}  // namespace
}  // namespace troupe::test::image_layers_test
