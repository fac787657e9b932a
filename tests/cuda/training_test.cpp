#include <algorithm>
#include <iterator>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "cuda/own_policies.hpp"
#include "cuda/parity.hpp"
#include "support/own_formulas.hpp"
#include "support/training.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// A choice among the lists in `trainer_on`.
struct Run {
  int layer = 0;
  int combiner = 0;
  int optimizer = 0;
  Dataset data = clouds(11, 5, 4);
  TrainerOptions options{.epochs = 2, .batch = 4, .seed = 3};
  Index members = 3;
  Index width = 6;
  std::vector<Factors> factors{};
};

constexpr int layer_kinds = 9;
constexpr int combiner_kinds = 5;
constexpr int optimizer_kinds = 4;
constexpr int delayed_kwta = 2;

template <class Device>
Trainer<Device> trainer_on(Device device, const Run& run) {
  const Dense dense{run.width};
  const AnyLayerOn<Device> layers[layer_kinds] = {
      Sequential{dense, Relu{}},
      Bagged{dense, ProbablyOut{3, 0.6}},
      Bagged{dense, SingleOut{3}},
      Bagged{dense, ScaleOut{3, 0.6}},
      Bagged{dense, Blend{}},
      Sequential{Dropout{0.2F}, dense, Dropout{0.3F}, Relu{}},
      Sequential{dense, KWinners{0.5}, dense, Relu{}},
      Sequential{dense, Silu{}, Residual{LayerNorm{}, dense, Gelu{}}},
      Sequential{Gain{{.rate = 2, .decay = 0}}, dense, Activation{Mish{}}, Gain{{.learned = false}},
                 Activation{Medley{}}}};
  const AnyCombinerOn<Device> combiners[combiner_kinds] = {
      Independent{}, Average{}, Kwta{.delay = 1}, GatedArgmax{}, GatedArgmax{.hard = true}};
  // With its usual epsilon, Adam would blow up the rounding of a gradient that is nearly zero.
  const AnyOptimizerOn<Device> optimizers[optimizer_kinds] = {
      Sgd{.rate = 0.05F, .weight_decay = 0.01F}, Adam{.rate = 0.02F, .epsilon = 1e-3F},
      Adam{.epsilon = 1e-3F, .weight_decay = 0.1F, .decoupled = true}, Fading{}};
  return {Ensemble{run.members, layers[run.layer], combiners[run.combiner], run.factors}, run.data,
          optimizers[run.optimizer], run.options, std::move(device)};
}

template <class Device>
void finish_steps(Trainer<Device>& trainer) {
  while (trainer.steps_left() > 0) {
    trainer.step(trainer.rate() / static_cast<float>(1 + trainer.steps() % 3));
  }
}

/// The losses, a gradient and the weights of each epoch, then the model's predictions.
template <class Device>
std::vector<float> history(Device device, const Run& run) {
  Trainer<Device> trainer = trainer_on(std::move(device), run);
  std::vector<float> all;
  const auto note = [&](View Parameter::*side) {
    // Sorted, since the devices cut wide weights into different pieces.
    const Index first = std::ssize(all);
    for (const Parameter& each : trainer.parameters()) append(all, trainer.device(), each.*side);
    std::sort(all.begin() + first, all.end());
  };
  for (int epoch = 0; epoch < run.options.epochs; ++epoch) {
    trainer.start_epoch();
    trainer.step();
    all.push_back(static_cast<float>(trainer.gradient()));
    note(&Parameter::gradient);
    finish_steps(trainer);
    all.push_back(static_cast<float>(trainer.finish_epoch()));
    note(&Parameter::value);
  }
  const Model model = trainer.model();
  std::ranges::copy(values(model), std::back_inserter(all));
  const Matrix predicted = model.predict(inputs(run.data), Device());
  append(all, view_of(Matrix(predicted / predicted.cwiseAbs().maxCoeff())));
  return all;
}

void check_parity(const Run& run, CudaOptions options = {}) {
  CAPTURE(run.layer, run.combiner, run.optimizer);
  CHECK(distance(history(Cuda(options), run), history(Cpu(1), run)) < 1e-4);
}

Dataset pixels(Index rows, Index features) {
  const ByteMatrix values = (noise(rows, features).cwiseAbs() * 60).cast<unsigned char>();
  return classification(Pixels{values}, Eigen::VectorXi::LinSpaced(rows, 0, 3));
}

struct Doubling {
  static constexpr std::string_view name = "doubling";

  static Shape shape(Shape input, Tensors) { return input; }
  static void apply(auto& device, Tensors, ConstView x, View y) { device.map(Times{2}, y, x); }
};

}  // namespace

TEST_CASE("Training on CUDA matches the CPU for every layer, combiner and optimizer") {
  const int layer = GENERATE(range(0, layer_kinds));
  const int combiner = GENERATE(range(0, combiner_kinds));
  check_parity({layer, combiner, (layer + combiner) % optimizer_kinds});
}

TEST_CASE("Losses, probabilities and members of their own kind match the CPU") {
  const Matrix x = noise(11, 5);
  const Matrix amounts = noise(11, 3, 1).cwiseAbs();
  for (const Loss& loss :
       std::vector<Loss>{Absolute{}, Huber{0.5}, Poisson{}, Quantile{0.8}, LogCosh{}}) {
    CAPTURE(loss->text);
    check_parity(
        {.data = regression(x, amounts), .options = {.epochs = 2, .batch = 4, .loss = loss}});
  }
  const Matrix shares = amounts.array().colwise() / amounts.array().rowwise().sum();
  check_parity({.combiner = 3, .data = soft_classification(x, shares)});
  check_parity({.options = {.epochs = 2, .batch = 4, .label_smoothing = 0.1F, .loss = Focal{}}});
  check_parity({.layer = 5,
                .data = clouds(11, 5, 4).weighted_by_member(amounts),
                .factors = {{}, {.rate = 2, .decay = 0}, {.dropout = 2}}});
}

TEST_CASE("A state taken inside an epoch on CUDA carries on there bit for bit, and on the CPU") {
  // Wide enough for the CPU's panels. Taking the state cuts a burst of steps short.
  const Run run{2, delayed_kwta, 1, clouds(19, 5, 4), {.epochs = 2, .batch = 1}, 3, 8};
  const auto carry_on = [](auto& trainer) {
    finish_steps(trainer);
    const auto loss = static_cast<float>(trainer.finish_epoch());
    std::vector<float> all = values(trainer.model());
    all.push_back(loss);
    return all;
  };
  const auto begun = [&] {
    Trainer<Cuda> trainer = trainer_on(Cuda(), run);
    trainer.start_epoch({0, 1});
    finish_steps(trainer);
    trainer.start_epoch();
    for (int step = 0; step < 3; ++step) trainer.step();
    return trainer;
  };
  Trainer<Cuda> unbroken = begun();
  const std::vector<float> expected = carry_on(unbroken);
  Trainer<Cuda> saving = begun();
  const TrainerState state = saving.state();
  const auto resumed = [&](auto device) {
    auto trainer = trainer_on(std::move(device), run);
    trainer.restore(state);
    trainer.start_epoch();
    return carry_on(trainer);
  };
  CHECK(same_bits(carry_on(saving), expected));
  CHECK(same_bits(resumed(Cuda()), expected));
  CHECK(distance(resumed(Cpu(1)), expected) < 1e-4);
}

TEST_CASE("Regression on CUDA matches the CPU") {
  const int combiner = GENERATE(range(0, combiner_kinds));
  check_parity({combiner, combiner, 1, curves(11, 5)});
}

TEST_CASE("Clipping, row weights and label smoothing on CUDA match the CPU") {
  Run run{.combiner = GENERATE(range(0, combiner_kinds))};
  run.data = run.data.weighted(Eigen::VectorXf::LinSpaced(run.data.size(), 0, 3));
  run.options.clip = 0.3F;
  run.options.label_smoothing = 0.1F;
  check_parity(run);
}

TEST_CASE("Wider networks on pixels match the CPU, with and without cuBLAS") {
  const Run run{.layer = GENERATE(2, 6),
                .combiner = delayed_kwta,
                .data = pixels(21, 130),
                .options = {.epochs = 2, .batch = 17},
                .members = 2,
                .width = 92};
  check_parity(run);
  check_parity(run, all_cublas);
}

TEST_CASE("Long epochs, whose graphs hold many steps, match the CPU and repeat to the bit") {
  const Run run{2, delayed_kwta, 1, clouds(75, 5, 4), {.epochs = 2, .batch = 2}};
  check_parity(run);
  const std::vector<float> first = history(Cuda{}, run);
  in_every_order([&] { CHECK(same_bits(history(Cuda{}, run), first)); });
}

TEST_CASE("Divergence on CUDA is reported with its step") {
  const auto diverge = [](auto device) {
    auto trainer =
        trainer_on(std::move(device), {.data = clouds(40, 5, 4), .options = {.batch = 2}});
    trainer.start_epoch();
    while (trainer.steps_left() > 0) trainer.step(trainer.steps() == 4 ? 1e38F : 0.01F);
    trainer.finish_epoch();
  };
  CHECK_THROWS_WITH(diverge(Cpu(1)), says("the loss is not finite at step 6;"));
  CHECK_THROWS_WITH(diverge(Cuda{}), says("the loss is not finite at step 6;"));
}

TEST_CASE("fit and a model's queries take Cuda as their device") {
  const Dataset data = clouds(40, 5, 3);
  const Recipe recipe{.members = 3,
                      .combiner = GatedArgmax{},
                      .hidden = {8},
                      .options = {.epochs = 3, .batch = 12, .validation = 0.2}};
  const Model model = fit(recipe, data, Cuda{});
  CHECK(distance(values(model), values(fit(recipe, data))) < 1e-4);
  CHECK(score(model, data).accuracy > 0.8);
  const SampleView x = inputs(data);
  CHECK(model.classify(x, Cuda{}) == model.classify(x));
  CHECK(model.experts(x, Cuda{}) == model.experts(x));
  CHECK(distance(model.member_outputs(x, Cuda{})[2], model.member_outputs(x)[2]) < 1e-5);

  ModelParts parts = model.parts();
  parts.members.emplace_back(Doubling{});
  CHECK_THROWS_WITH(Model(parts).predict(x, Cuda{}), says("\"doubling\" is not built in"));
}

TEST_CASE("Cuda refuses what it cannot do, and goes on working") {
  CHECK_THROWS_WITH(Cuda({.cublas_from = -1}), says("cublas_from is -1"));
  CHECK_THROWS_WITH(trainer_on(Cuda{}, {.members = 1000, .width = 1 << 24}), says("needs"));
  Desk desk(Cuda{});
  CHECK_THROWS_WITH(desk.device.allocate(Index{1} << 50), says("GB on the GPU"));

  const View x = desk.holding(Matrix{{1, 3}});
  const auto broken = [&] {
    desk.device.softmax(x, x);
    fail("layer", "is broken");
  };
  CHECK_THROWS_WITH(desk.device.step(1, 0, broken), says("is broken"));
  desk.device.step(1, 0, [&] { desk.device.map(Times{2}, x, x); });
  CHECK(desk.contents() == std::vector<float>{2, 6});
}

TEST_CASE("A device keeps its GPU on another thread") {
  int gpus = 0;
  cuda::check(cudaGetDeviceCount(&gpus), "cudaGetDeviceCount");
  const Run run;
  const auto predictions = [&](Cuda device) {
    Trainer<Cuda> trainer = trainer_on(std::move(device), run);
    trainer.start_epoch();
    finish_steps(trainer);
    trainer.finish_epoch();
    return trainer.model().predict(Matrix::Identity(5, 5));
  };
  cuda::check(cudaSetDevice(gpus - 1), "cudaSetDevice");
  Cuda last(all_cublas);
  auto unused = std::make_unique<Cuda>();
  const Matrix expected = predictions(last.another());
  cuda::check(cudaSetDevice(0), "cudaSetDevice");

  Matrix elsewhere;
  std::thread([&] { CHECK_NOTHROW(elsewhere = predictions(std::move(last))); }).join();
  CHECK(elsewhere == expected);
  unused.reset();
  CHECK(cuda::current_gpu() == 0);
}

#ifdef TROUPE_CUDA_HARNESS

TEST_CASE("Kernels start early only on sm_90 and later, with a driver that can record that") {
  const auto starts_early = [](int architecture, int driver) {
    std::swap(architecture, harness::architecture);
    std::swap(driver, harness::driver_version);
    harness::tally.early_launches = 0;
    fit(Sequential{Dense{4}}, clouds(8, 5, 3), Sgd{}, {.epochs = 1, .validation = 0}, Cuda{});
    harness::architecture = architecture;
    harness::driver_version = driver;
    return harness::tally.early_launches > 0;
  };
  CHECK(starts_early(90, 12030));
  CHECK_FALSE(starts_early(90, 12020));
  CHECK_FALSE(starts_early(80, 13000));
}

TEST_CASE("Without a GPU, Cuda says so") {
  harness::has_device = false;
  CHECK_THROWS_WITH(Cuda{}, says("no NVIDIA GPU was found"));
  harness::has_device = true;
}

TEST_CASE("Both runs of fit_twice have the caller's device options") {
  std::vector<long> products;
  FitOptions options{.epochs = 1, .validation = 0.2};
  options.on_epoch = [&](const EpochReport& /*report*/) {
    products.push_back(std::exchange(harness::tally.products, 0));
    return Next::go_on;
  };
  harness::tally.products = 0;
  // Products this small go to cuBLAS only if the options say so.
  fit_twice(Sequential{Dense{4}}, clouds(20, 5, 3), Sgd{}, options, 1, Cuda(all_cublas));
  REQUIRE(products.size() == 2);
  CHECK(products[0] > 0);
  CHECK(products[1] > 0);
}

TEST_CASE("An epoch neither waits nor allocates, and more members need no more launches") {
  const CudaOptions options = GENERATE(CudaOptions{}, all_cublas);
  const auto launched = [&](Index members) {
    auto trainer = trainer_on(Cuda(options), {.combiner = delayed_kwta,
                                              .data = clouds(37, 5, 4),
                                              .options = {.batch = 2},
                                              .members = members});
    trainer.start_epoch();
    const harness::Tally before = harness::tally;
    finish_steps(trainer);
    CHECK(harness::tally.waits == before.waits);
    CHECK(harness::tally.allocations == before.allocations);
    trainer.finish_epoch();
    return harness::tally.kernels + harness::tally.products - before.kernels - before.products;
  };
  const long few = launched(2);
  CHECK(launched(9) == few);
  // The batch, the row tasks, the sums and the update, and at most one more to set the position.
  if (options.cublas_from > 0) CHECK(few <= 5 * 19);
}

#endif
