// Nine steps of each method against PyTorch's. The cases mirror those in make_pytorch_steps.py.

#include <string>
#include <vector>

#include "reference/stored.hpp"
#include "support/training.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

std::vector<float> stored(const std::string& name) {
  return stored_line("pytorch_steps.txt", name);
}

Matrix stored_matrix(const std::string& name) {
  const std::vector<float> numbers = stored(name);
  return Matrix::Map(numbers.data(), 10, std::ssize(numbers) / 10);
}

struct Case {
  std::string name;
  AnyLayer member = Sequential{Dense{4}, Relu{}};
  AnyCombiner combiner = Kwta{};
  AnyOptimizer optimizer = Sgd{.rate = 0.1F, .momentum = 0.9F, .weight_decay = 0.01F};
  bool regression = false;
  TrainerOptions options{};
  /// Instead of the stored labels or targets.
  std::optional<Dataset> data{};
};

void compare(Case run) {
  const Matrix x = stored_matrix("x");
  const Dataset data = run.data ? *run.data
                       : run.regression
                           ? regression(x, stored_matrix("targets"))
                           : classification(x, stored_matrix("labels").col(0).cast<int>());
  run.options.batch = 4;
  run.options.seed = 7;
  Trainer<> trainer(Ensemble{2, run.member, run.combiner}, data, run.optimizer, run.options);
  std::vector<float> losses;
  for (int epoch = 0; epoch < 3; ++epoch) {
    for (trainer.start_epoch(data.rows()); trainer.steps_left() > 0; trainer.step()) {
      losses.push_back(static_cast<float>(trainer.gradient()));
    }
    trainer.finish_epoch();
  }
  CAPTURE(run.name);
  CHECK(distance(losses, stored(run.name + ".losses")) < 2e-5);
  CHECK(distance(values(trainer), stored(run.name + ".weights")) < 2e-5);
  CHECK(distance(trainer.model().predict(x), stored_matrix(run.name + ".predictions")) < 2e-5);
}

auto bagged(auto sampler) { return Bagged{Dense{4}, sampler, 2}; }
auto twice(auto layer) { return Sequential{layer, layer}; }

}  // namespace

TEST_CASE("Combiners match PyTorch") {
  const Named<AnyCombiner> all{{"independent", Independent{}},
                               {"average", Average{}},
                               {"kwta", Kwta{}},
                               {"gated", GatedArgmax{}},
                               {"hard", GatedArgmax{.hard = true}}};
  for (const auto& [name, combiner] : all) {
    compare({.name = name, .combiner = combiner});
    compare({.name = name + "_regression",
             .combiner = combiner,
             .regression = true,
             .options = {.clip = 2}});
  }
  compare({.name = "delay", .combiner = Kwta{.delay = 2}});
}

TEST_CASE("Layers match PyTorch") {
  compare({"kwinners", twice(Sequential{Dense{4}, KWinners{0.5}})});
  compare({"dropout", Sequential{Dropout{0.25F}, Dense{4}, Relu{}, Dropout{0.25F}}});
  compare({"residual", Sequential{Dense{4}, Silu{}, Residual{LayerNorm{}, Dense{4}, Gelu{}}}});
}

TEST_CASE("Losses, and probabilities as targets, match PyTorch") {
  const Matrix x = stored_matrix("x");
  const Matrix targets = stored_matrix("targets");
  const Named<Loss> losses{{"squared", Squared{}},
                           {"absolute", Absolute{}},
                           {"huber", Huber{0.5}},
                           {"quantile", Quantile{0.8}},
                           {"poisson", Poisson{}}};
  for (const auto& [name, loss] : losses) {
    compare({.name = name,
             .combiner = Independent{},
             .options = {.clip = 2, .loss = loss},
             .data = regression(x, name == "poisson" ? Matrix(targets.cwiseAbs()) : targets)});
  }
  Matrix shares = Matrix::Zero(10, 4);
  for (int r = 0; r < 10; ++r) shares(r, r % 4) += 0.7F, shares(r, r % 4 / 2) += 0.3F;
  compare({.name = "soft",
           .options = {.label_smoothing = 0.2F},
           .data = soft_classification(x, shares)});
}

TEST_CASE("Bagging, with its averaging and folding, matches PyTorch under the same masks") {
  compare({"probably", twice(bagged(ProbablyOut{.group = 3, .keep = 0.6})), Average{}});
  compare({"single", twice(bagged(SingleOut{.group = 3}))});
  compare({"scale", twice(bagged(ScaleOut{.group = 3, .keep = 0.6})), GatedArgmax{}});
  compare({.name = "xavier",
           .member = bagged(SingleOut{.group = 3}),
           .optimizer = Adam{.rate = 0.02F},
           .options = {.initialization = Initialization::xavier}});
}

TEST_CASE("Optimizers and options match PyTorch") {
  const Adam adam{
      .rate = 0.02F, .beta1 = 0.8F, .beta2 = 0.9F, .epsilon = 1e-3F, .weight_decay = 0.1F};
  const Adam adamw{.rate = 0.02F, .weight_decay = 0.1F, .decoupled = true};
  compare({.name = "adam", .optimizer = adam});
  compare({.name = "adamw", .optimizer = adamw});
  compare({.name = "clip", .options = {.clip = 0.2F}});
  compare({.name = "smoothing", .options = {.label_smoothing = 0.2F}});
}
