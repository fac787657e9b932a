// Averaging and folding.

#include <cmath>
#include <vector>

#include "support/catch.hpp"
#include "support/training.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// Passes values on, and keeps a copy of the last batch.
struct Tap {
  Matrix* seen;
  Shape shape{};

  Tap build(auto&, Shape input) const { return {seen, input}; }
  void forward(auto& pass, ConstView x, View y) const {
    seen->resize(x.rows, x.cols);
    pass.device.download(x, view_of(*seen));
    pass.device.map(Times{1}, y, x);
  }
  static void backward(auto& pass, ConstView, ConstView, ConstView dy, View dx) {
    pass.device.map(Times{1}, dx, dy);
  }
  static void fold(auto&, Operations&) {}
};

Matrix matrix_of(ConstView view) {
  Matrix copy(view.rows, view.cols);
  Cpu::download(view, view_of(copy));
  return copy;
}

/// The epochs after which the two nodes of a single group are the same.
std::vector<int> averaged_epochs(int epochs, std::optional<int> interval = {}) {
  Trainer<> trainer(Bagged{Dense{1}, SingleOut{2}, interval}, curves(40, 8), Sgd{.rate = 0.002F},
                    {.epochs = epochs});
  std::vector<int> found;
  for (int epoch = 1; epoch <= std::min(epochs, 45); ++epoch) {
    train_epoch(trainer);
    const Matrix weights = matrix_of(trainer.parameters()[0].value);
    const Matrix bias = matrix_of(trainer.parameters()[1].value);
    if (weights.col(0) == weights.col(1) && bias(0) == bias(1)) found.push_back(epoch);
  }
  return found;
}

}  // namespace

TEST_CASE("After averaging, the folded layer is the expected sampled output") {
  constexpr Index draws = 40'000;
  const Dataset data = curves(draws, 5);
  for (const auto& [name, layer] : bagged_layers(12)) {
    CAPTURE(name);
    Matrix sampled;
    // A plan of one epoch averages after it.
    Trainer<> trainer(Sequential{layer, Tap{&sampled}}, data, Adam{},
                      {.epochs = 1, .batch = draws});
    train_epoch(trainer);
    ModelParts first = trainer.model().parts();
    first.members.pop_back();
    first.units.clear();
    const Matrix folded = Model(first).predict(noise(1, 5));
    REQUIRE(folded.maxCoeff() > 0.1);

    trainer.start_epoch(std::vector<int>(draws, 0));
    trainer.gradient();
    const Matrix mean = sampled.cast<double>().colwise().mean().cast<float>();
    // No sampler here deviates by over half its mean, so this is five standard errors.
    CHECK(distance(mean, folded) < 2.5 * folded.maxCoeff() / std::sqrt(draws));
  }
}

TEST_CASE("After averaging, whichever node SingleOut picks gives the folded model's loss") {
  const Dataset data = clouds(50, 6, 4, 1);
  const Bagged layer{Dense{GENERATE(1, 7, 101)}, SingleOut{.group = 3}, 1};
  Trainer<> trainer(Ensemble{3, Sequential{layer, layer}, Average{}}, data, Sgd{});
  train_epoch(trainer);
  trainer.start_epoch();
  CHECK(std::abs(trainer.gradient() - score(trainer.model(), data).loss) < 1e-6);
}

TEST_CASE("Averaging gives each node its group's mean, and leaves the optimizer's state") {
  Trainer<> trainer(Bagged{Dense{7}, ProbablyOut{.group = 3}, 1}, curves(20, 4), Sgd{});
  trainer.start_epoch();
  trainer.step();
  const Parameter weights = trainer.parameters().front();
  const ConstView velocity = state(weights, 0, Sgd::slots);
  const Matrix before = matrix_of(weights.value);
  const Matrix velocity_before = matrix_of(velocity);
  CHECK_FALSE(velocity_before.isZero());
  CHECK(distance(before.leftCols(7), before.rightCols(7)) > 0.1);

  trainer.finish_epoch();
  const Matrix mean = (before.leftCols(7) + before.middleCols(7, 7) + before.rightCols(7)) / 3;
  CHECK(distance(matrix_of(weights.value), mean.replicate(1, 3)) < 1e-7);
  CHECK(same_bits(matrix_of(velocity), velocity_before));
}

TEST_CASE("Averaging comes every 20 epochs, or ten times in a shorter run") {
  CHECK(averaged_epochs(500) == std::vector{20, 40});
  CHECK(averaged_epochs(150) == std::vector{15, 30, 45});
  CHECK(averaged_epochs(3) == std::vector{1, 2, 3});
  CHECK(averaged_epochs(10, 4) == std::vector{4, 8});
}

TEST_CASE("Bagged members fold to a plain network under every combiner") {
  const Dataset data = clouds(400, 6, 4, 5);
  const FitOptions options{.epochs = 10, .batch = 20};
  const Sequential plain_member{Dense{12}, Relu{}, Dense{12}, Relu{}};
  for (const auto& [combiner_name, combiner] : combiners()) {
    const Model plain = Trainer<>(Ensemble{3, plain_member, combiner}, data, Sgd{}).model();
    for (const auto& [layer_name, layer] : bagged_layers(12)) {
      CAPTURE(combiner_name, layer_name);
      const Ensemble network{3, Sequential{layer, layer}, combiner};
      const Model folded = fit(network, data, Adam{.rate = 0.01F}, options);
      CHECK(structure(folded) == structure(plain));
      CHECK(folded.parameters() == plain.parameters());
      CHECK(score(folded, data).accuracy > 0.97);
    }
  }
}

TEST_CASE("A kWTA ensemble trains whole groups and keeps one node of each") {
  const Ensemble network{5, Sequential{Bagged{Dense{8}, SingleOut{.group = 4}}, Dropout{}}, Kwta{}};
  Trainer<> trainer(network, clouds(20, 6, 4), Sgd{});
  CHECK(values(trainer).size() == 5 * (7 * 8 * 4 + 9 * 4) + 21 * 4);
  CHECK(trainer.model().parameters() == 5 * (7 * 8 + 9 * 4) + 21 * 4);
  CHECK(structure(trainer.model()) ==
        "affine relu=1 5x6x8 5x1x8, affine relu=0 5x8x4 5x1x4 |  | "
        "join, affine relu=0 1x20x4 1x1x4, kwinners keep=0.75, softmax");
}
