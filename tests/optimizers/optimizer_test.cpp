#include <algorithm>
#include <cfenv>
#include <cmath>
#include <limits>
#include <vector>

#include "support/catch.hpp"
#include "support/training.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// What the textbook formulas know of one weight.
struct Weight {
  double value = 0;
  double first = 0;
  double second = 0;
};

void textbook(const Sgd& sgd, Weight& w, double gradient, double rate, int) {
  w.first = sgd.momentum * w.first + gradient + sgd.weight_decay * w.value;
  w.value -= rate * w.first;
}

void textbook(const Adam& adam, Weight& w, double gradient, double rate, int step) {
  if (adam.decoupled) {
    w.value *= 1 - rate * adam.weight_decay;
  } else {
    gradient += adam.weight_decay * w.value;
  }
  w.first += (1 - adam.beta1) * (gradient - w.first);
  w.second += (1 - adam.beta2) * (gradient * gradient - w.second);
  const double mean = w.first / (1 - std::pow(adam.beta1, step));
  const double square = w.second / (1 - std::pow(adam.beta2, step));
  w.value -= rate * mean / (std::sqrt(square) + adam.epsilon);
}

/// An optimizer of a user's own, with no state.
struct Plain {
  float rate;
  static constexpr int slots = 0;

  static Plain at(Tick tick) { return {tick.rate}; }
  template <class V>
  void operator()(V& weight, V gradient, State<V, slots>&) const {
    weight -= rate * gradient;
  }
};

void textbook(const Plain&, Weight& w, double gradient, double rate, int) {
  w.value -= rate * gradient;
}

/// Most inputs are 0 and most nodes unchosen, so kernels have work to skip.
Dataset sparse_data(Index rows, Index features) {
  const Dataset dense = clouds(rows, features, 5);
  const Matrix x = (noise(rows, features).array() - 1).max(0);
  return classification(x, classes_of(dense));
}

void check_steps(const auto& optimizer, std::optional<float> clip = {}) {
  const Sequential member{Bagged{Dense{9}, SingleOut{}}, Dense{35}, Relu{}};
  Trainer<> trainer(Ensemble{3, member, Kwta{}}, sparse_data(22, 19), optimizer,
                    {.batch = 4, .clip = clip});
  std::vector<Weight> weights(values(trainer).size());
  trainer.start_epoch();
  for (int step = 1; trainer.steps_left() > 0; ++step) {
    const float rate = optimizer.rate / static_cast<float>(step);
    const std::vector<float> gradient = next_gradient(trainer);
    const double norm = Eigen::VectorXf::Map(gradient.data(), std::ssize(gradient)).norm();
    const double scale = clip ? std::min(1.0, *clip / norm) : 1;
    std::vector<float> expected = values(trainer);
    for (std::size_t i = 0; i < weights.size(); ++i) {
      weights[i].value = expected[i];
      textbook(optimizer, weights[i], scale * gradient[i], rate, step);
      expected[i] = static_cast<float>(weights[i].value);
    }
    trainer.step(rate);
    CAPTURE(step);
    CHECK(distance(values(trainer), expected) < 2e-6);
  }
}

/// Whether arithmetic on this thread keeps denormals.
bool keeps_denormals() {
  volatile float smallest = std::numeric_limits<float>::min();
  volatile float half = smallest / 2;
  return half * 2 == smallest;
}

}  // namespace

TEST_CASE("Sgd follows its formula") {
  check_steps(Sgd{.rate = 0.3F, .momentum = 0});
  check_steps(Sgd{.rate = 0.3F, .momentum = 0.8F, .weight_decay = 0.05F});
}

TEST_CASE("Adam follows its formula") {
  check_steps(Adam{.rate = 0.02F});
  check_steps(Adam{.rate = 0.02F, .beta1 = 0.7F, .beta2 = 0.9F, .epsilon = 0.01F});
  check_steps(Adam{.rate = 0.02F, .epsilon = 1e-4F, .weight_decay = 0.1F});
  check_steps(Adam{.rate = 0.02F, .weight_decay = 0.1F, .decoupled = true});
}

TEST_CASE("An optimizer of your own follows its formula") { check_steps(Plain{0.3F}); }

TEST_CASE("Clipping scales the whole gradient, and only down") {
  check_steps(Sgd{.rate = 0.3F, .weight_decay = 0.05F}, 0.05F);
  check_steps(Sgd{.rate = 0.3F}, 100.0F);
}

TEST_CASE("The fused update gives the same bits as a stored gradient") {
  const Named<AnyOptimizer> optimizers{{"Sgd", Sgd{.rate = 0.02F, .weight_decay = 1e-3F}},
                                       {"Adam", Adam{.weight_decay = 0.1F, .decoupled = true}}};
  const Index width = GENERATE(1, 7, 101);
  const Index batch = GENERATE(13, 300);
  const Dataset data = width == 7 ? clouds(310, 70, 5) : sparse_data(310, 270);
  for (const auto& [optimizer_name, optimizer] : optimizers) {
    for (const auto& [layer_name, layer] : hidden_layers(width)) {
      CAPTURE(width, batch, optimizer_name, layer_name);
      const Ensemble network{2, Sequential{layer, layer}, Kwta{}};
      Trainer<> fused(network, data, optimizer, {.batch = batch});
      // A limit that is never reached has the gradient stored and changes nothing else.
      Trainer<> stored(network, data, optimizer, {.batch = batch, .clip = 1e30F});
      CHECK(train_epoch(fused) == train_epoch(stored));
      CHECK(same_bits(values(fused), values(stored)));
    }
  }
}

TEST_CASE("State that decays for 20,000 steps holds no denormals") {
  const auto optimizer = GENERATE(AnyOptimizer(Sgd{.rate = 0.01F}), Adam{.beta2 = 0.99F});
  const std::optional<float> clip = GENERATE(std::optional<float>{}, 1e30F);
  // After the first step no row has any input, so the first layer's weights have no gradient.
  Matrix x = Matrix::Zero(3, 40);
  x.row(0).setOnes();
  Trainer<> trainer(Dense{40}, classification(x, Eigen::Vector3i(0, 0, 1)), optimizer,
                    {.batch = 1, .clip = clip});
  std::vector<int> rows{0};
  for (int step = 0; step < 20'000; ++step) rows.push_back(1 + step % 2);
  trainer.start_epoch(rows);

  const auto all_state_is = [&](int kind) {
    std::vector<float> all;
    for (int slot = 0; slot < optimizer.slots; ++slot) {
      append(all, state(trainer.parameters().front(), slot, optimizer.slots));
    }
    return std::ranges::all_of(all, [&](float v) { return std::fpclassify(v) == kind; });
  };
  trainer.step();
  CHECK(all_state_is(FP_NORMAL));
  while (trainer.steps_left() > 0) trainer.step();
  CHECK(all_state_is(FP_ZERO));
}

TEST_CASE("The caller's floating-point mode is left alone") {
  REQUIRE(keeps_denormals());
  const Dataset data = clouds(40, 4, 2);
  FitOptions options{.epochs = 2};
  options.on_step = [](const Progress&) { CHECK(keeps_denormals()); };
  std::fesetround(FE_UPWARD);
  const Model model = fit(Dense{3}, data, Sgd{}, options);
  model.predict(inputs(data));
  CHECK_THROWS(model.predict(Matrix::Constant(1, 4, NAN)));
  const int rounding = std::fegetround();
  std::fesetround(FE_TONEAREST);
  CHECK(rounding == FE_UPWARD);
  CHECK(keeps_denormals());
}

TEST_CASE("Optimizers name a bad setting") {
  const auto check = [](const auto& optimizer, const char* text) {
    CHECK_THROWS_WITH(AnyOptimizer(optimizer), says(text));
  };
  check(Sgd{.rate = 0}, "Sgd: rate is 0");
  check(Sgd{.momentum = 1}, "Sgd: momentum is 1");
  check(Sgd{.weight_decay = -1}, "Sgd: weight_decay is -1");
  check(Adam{.rate = INFINITY}, "Adam: rate is inf");
  check(Adam{.beta1 = -0.5F}, "Adam: beta1 is -0.5");
  check(Adam{.beta2 = 1}, "Adam: beta2 is 1");
  check(Adam{.epsilon = 0}, "Adam: epsilon is 0");
  check(Adam{.weight_decay = NAN}, "Adam: weight_decay is nan");
}
