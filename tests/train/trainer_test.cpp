// The trainer on awkward input, and its errors.

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "support/catch.hpp"
#include "support/training.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// Notes the first input of each row that it sees.
struct Spy {
  std::vector<int>* seen;
  Shape shape{};

  Spy build(auto&, Shape input) const { return {seen, input}; }
  void forward(auto& pass, ConstView x, View y) const {
    for (Index r = 0; r < x.rows; ++r) seen->push_back(static_cast<int>(x(0, r, 0)));
    pass.device.map(Times{1e-3F}, y, x);
  }
  static void backward(auto&, ConstView, ConstView, View, View) {}
  static void fold(auto&, Operations&) {}
};

/// Each row's input is its number.
Dataset numbered(Index rows) {
  return regression(Eigen::VectorXf::LinSpaced(rows, 0, static_cast<float>(rows - 1)),
                    noise(rows, 1));
}

const Sequential small{Dense{8}, Relu{}};

}  // namespace

TEST_CASE("An epoch uses every row once, in a new order") {
  const Dataset data = numbered(GENERATE(1, 127, 128, 129));
  std::vector<int> seen;
  Trainer<> trainer(Spy{&seen}, data, Sgd{}, {.batch = 128});
  train_epoch(trainer);
  const std::vector<int> first = std::exchange(seen, {});
  CHECK(trainer.steps() == (data.size() > 128 ? 2 : 1));
  train_epoch(trainer);
  CHECK(std::ranges::is_permutation(first, data.rows()));
  CHECK(std::ranges::is_permutation(seen, data.rows()));
  CHECK((data.size() == 1 || (first != data.rows() && first != seen)));
}

TEST_CASE("The last batch's gradient is the mean over its own rows") {
  const Dataset all = clouds(129, 6, 3);
  const std::vector<int> rows(all.rows().begin(), all.rows().begin() + GENERATE(1, 127, 128, 129));
  const Ensemble network{3, small, Kwta{}};
  Trainer<> batched(network, all, Sgd{}, {.batch = 128});
  // Steps at a rate of 0 fill the buffers with other rows, and leave the weights.
  batched.start_epoch();
  batched.step(0);
  batched.start_epoch(rows);
  while (batched.steps_left() > 1) batched.step(0);

  const std::vector<int> last = rows.size() > 128 ? std::vector{128} : rows;
  Trainer<> singly(network, all, Sgd{}, {.batch = 1});
  std::vector<float> mean(values(singly).size());
  for (singly.start_epoch(last); singly.steps_left() > 0; singly.step(0)) {
    const std::vector<float> one = next_gradient(singly);
    for (std::size_t i = 0; i < one.size(); ++i)
      mean[i] += one[i] / static_cast<float>(last.size());
  }
  CHECK(distance(next_gradient(batched), mean) < 1e-5);
}

TEST_CASE("An epoch's loss is the mean over its rows") {
  Trainer<> trainer(small, clouds(10, 3, 2), Sgd{}, {.batch = 8});
  double total = 0;
  trainer.start_epoch();
  for (const int rows : {8, 2}) total += rows * trainer.gradient(), trainer.step();
  CHECK(std::abs(trainer.finish_epoch() - total / 10) < 1e-9);
}

TEST_CASE("Looking at a gradient or a model does not disturb training") {
  const Ensemble network{2, Bagged{Dense{5}, ProbablyOut{}}, GatedArgmax{}};
  Trainer<> watched(network, clouds(30, 3, 2), Adam{}, {.batch = 8});
  Trainer<> alone(network, clouds(30, 3, 2), Adam{}, {.batch = 8});
  for (watched.start_epoch(); watched.steps_left() > 0; watched.step()) {
    watched.gradient();
    watched.model();
  }
  CHECK(watched.finish_epoch() == train_epoch(alone));
  CHECK(same_bits(watched.model(), alone.model()));
}

TEST_CASE("Starting an epoch finishes the one before") {
  const Ensemble network{2, Bagged{Dense{5}, SingleOut{}, 1}, Kwta{.delay = 1}};
  Trainer<> forgetful(network, clouds(30, 3, 3), Sgd{}, {.batch = 8});
  Trainer<> careful(network, clouds(30, 3, 3), Sgd{}, {.batch = 8});
  for (int epoch = 0; epoch < 3; ++epoch) {
    for (forgetful.start_epoch(); forgetful.steps_left() > 0;) forgetful.step();
    train_epoch(careful);
  }
  forgetful.finish_epoch();
  CHECK(same_bits(forgetful.model(), careful.model()));
}

TEST_CASE("Logits of 10,000 give a finite loss and gradient") {
  for (const auto& [name, combiner] : combiners()) {
    CAPTURE(name);
    Trainer<> trainer(Ensemble{2, Sequential{}, combiner}, clouds(12, 3, 3), Sgd{},
                      {.label_smoothing = 0.1F});
    for (const Parameter& parameter : trainer.parameters()) {
      const View view = parameter.value;
      for (Index i = 0; view.rows == 1 && i < view.size(); ++i) {
        view(i / view.cols, 0, i % view.cols) = i % view.cols == 0 ? 1e4F : -1e4F;
      }
    }
    trainer.start_epoch();
    const double loss = trainer.gradient();
    CHECK((loss > 1e3 && loss < 1e6));
    CHECK(std::ranges::all_of(next_gradient(trainer), [](float v) { return std::isfinite(v); }));
    CHECK(trainer.model().predict(noise(4, 3)).allFinite());
  }
}

TEST_CASE("A rate of 1e30 stops training and names the step") {
  for (const auto& [name, combiner] : combiners()) {
    CAPTURE(name);
    const Ensemble network{2, small, combiner};
    for (const Dataset& data : {clouds(100, 4, 3), curves(100, 4)}) {
      CHECK_THROWS_WITH(fit(network, data, Sgd{.rate = 1e30F}, {.batch = 10}),
                        says("not finite at step 2;"));
      CHECK_THROWS_WITH(fit(network, data, Adam{.rate = 1e30F}, {.batch = 10}),
                        says("not finite at step 2;"));
      // No later step sees what the last one did.
      CHECK_THROWS_WITH(fit(network, data, Sgd{.rate = 1e30F}, {.epochs = 1, .validation = 0}),
                        says("not finite at step 1;"));
    }
  }
}

TEST_CASE("A bad size or fraction is named") {
  const Dataset data = clouds(20, 3, 2);
  const auto check = [&](const Network<Cpu>& network, const char* text) {
    CHECK_THROWS_WITH(fit(network, data, Sgd{}), says(text));
  };
  CHECK_THROWS_WITH(Network<Cpu>(Ensemble{0, small}), says("Ensemble: members is 0"));
  check(Dense{0}, "Dense: width is 0");
  check(Dense{-3}, "Dense: width is -3");
  check(Dropout{1}, "Dropout: rate is 1");
  check(Bagged{Dense{0}, SingleOut{}}, "Dense: width is 0");
  check(Bagged{Dense{2}, SingleOut{.group = 0}}, "SingleOut: group is 0");
  check(Bagged{Dense{2}, SingleOut{}, 0}, "Bagged: average_every is 0");
  check(Ensemble{2, small, Kwta{.delay = -1}}, "Kwta: delay is -1");
  for (const double keep : {0.0, 1.5, double{NAN}}) {
    const std::string text = message("keep is ", keep);
    check(Ensemble{2, small, Kwta{keep}}, text.c_str());
    check(KWinners{keep}, text.c_str());
    check(Bagged{Dense{2}, ProbablyOut{.keep = keep}}, text.c_str());
    check(Bagged{Dense{2}, ScaleOut{.keep = keep}}, text.c_str());
  }
}

TEST_CASE("A bad option is named") {
  const Dataset data = clouds(20, 3, 2);
  const auto check = [&](const FitOptions& options, const char* text) {
    CHECK_THROWS_WITH(fit(small, data, Sgd{}, options), says(text));
  };
  check({.epochs = 0}, "epochs is 0");
  check({.batch = 0}, "batch is 0");
  check({.validation = 1}, "validation is 1");
  check({.validation = 0, .patience = 2}, "no rows are held out");
  check({.schedule = nullptr}, "the schedule is empty");
  check({.schedule = [](const Progress&) { return -1.0F; }}, "the rate is -1");
  check({.patience = 0}, "patience is 0");
  check({.clip = 0}, "clip is 0");
  check({.label_smoothing = 1}, "label_smoothing is 1");
  CHECK_THROWS_WITH(fit(small, data.subset({}), Sgd{}), says("the number of rows is 0"));
  CHECK_THROWS_WITH(fit(small, data.weighted(Eigen::VectorXf::Zero(20)), Sgd{}),
                    says("the mean weight of the rows is 0"));
  CHECK_THROWS_WITH(Cpu(-1), says("threads is -1"));
}

TEST_CASE("Calls out of order are refused") {
  Trainer<> trainer(small, clouds(20, 3, 2), Sgd{});
  CHECK_THROWS_WITH(trainer.step(), says("expected start_epoch() first"));
  CHECK_THROWS_WITH(trainer.start_epoch({20}), says("a row is 20; expected 0 to 19"));
  trainer.start_epoch();
  CHECK_THROWS_WITH(trainer.finish_epoch(), says("no step was taken"));
  trainer.step();
  CHECK_THROWS_WITH(trainer.gradient(), says("no batch is left"));
}

TEST_CASE("A network larger than memory is refused with its size") {
  const Dataset data = clouds(20, 3, 2);
  constexpr Index huge = Index{1} << 30;
  // 10^12 weights, with a velocity and a gradient each, take just over 12,000 GB.
  CHECK_THROWS_WITH(fit(Sequential{Dense{1'000'000}, Dense{1'000'000}}, data, Sgd{}),
                    says("the network needs 120"));
  CHECK_THROWS_WITH(fit(Ensemble{huge, Sequential{Dense{huge}, Dense{huge}}}, data, Adam{}),
                    says("GB; the device has"));
  CHECK_THROWS_WITH(fit(Bagged{Dense{huge}, SingleOut{.group = 1 << 30}}, data, Sgd{}),
                    says("the width of a layer is"));
}

TEST_CASE("A device is told the precision, and one that cannot be has float32 alone") {
  struct Rounding {
    Precision told = Precision::float32;
    void set_precision(Precision precision) { told = precision; }
  } rounding;
  set_precision(rounding, Precision::bfloat16);
  CHECK(rounding.told == Precision::bfloat16);

  struct Plain {
  } plain;
  CHECK_NOTHROW(set_precision(plain, Precision::float32));
  CHECK_THROWS_WITH(set_precision(plain, Precision::bfloat16), says("has no set_precision"));
}
