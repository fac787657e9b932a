#include <array>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "cuda/own_policies.hpp"
#include "cuda/parity.hpp"
#include "support/training.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// Unfolds one image at a time.
constexpr CudaOptions cramped{.unfold_bytes = 0};

struct Case {
  Window window;
  Index channels, members, rows;
};

/// Sides that end in part of a tile, channels with and without vector accesses, windows that skip
/// pixels or see only padding, and enough pixels for several slabs.
constexpr std::array<Case, 12> convolutions{{{{{1, 1, 1}, 1, 1, 0}, 1, 1, 1},
                                             {{{7, 5, 3}, 3, 1, 1}, 4, 3, 5},
                                             {{{9, 8, 4}, 4, 2, 1}, 5, 2, 3},
                                             {{{6, 7, 8}, 2, 3, 3}, 8, 1, 2},
                                             {{{5, 11, 2}, 5, 2, 2}, 3, 2, 2},
                                             {{{3, 2, 12}, 1, 1, 0}, 12, 2, 3},
                                             {{{13, 11, 1}, 3, 1, 1}, 2, 2, 5},
                                             {{{8, 8, 8}, 3, 1, 1}, 4, 1, 2},
                                             {{{7, 10, 9}, 3, 1, 0}, 3, 3, 3},
                                             {{{5, 6, 8}, 3, 1, 2}, 5, 2, 1},
                                             {{{2, 3, 8}, 3, 1, 6}, 1, 1, 2},
                                             {{{17, 17, 8}, 3, 1, 1}, 1, 1, 11}}};

/// Whole numbers, so that with a bias of a half no rounding takes a node across zero.
Matrix whole(Index rows, Index cols, std::uint64_t seed) {
  return noise(rows, cols, seed).array().round();
}

template <class Masks>
auto both_passes(const Case& shape, Masks sampler, bool relu, bool shared) {
  return [=](auto& desk) {
    const auto& [window, channels, members, rows] = shape;
    const Index inputs = shared ? 1 : members;
    const Index nodes = sampler.nodes() * channels;
    const Index outputs = window.output(channels).size();
    const View x = desk.holding(whole(rows, inputs * window.input.size(), 1), inputs);
    const Matrix bias = (whole(1, members * nodes, 2).array() + 0.5F) / 8;
    const Convolution conv{window,
                           desk.holding(whole(window.values(), members * nodes, 3) / 8, members),
                           desk.holding(bias, members), relu,
                           relu ? desk.mask(members, rows, sampler.nodes() * outputs) : MaskView{}};
    const View y = desk.batch(members, rows, outputs);
    const View dy = desk.holding(noise(rows, members * outputs, 4) / 8, members);
    const View weight_gradient = desk.batch(members, window.values(), nodes);
    const View bias_gradient = desk.batch(members, 1, nodes);
    const View dx = shared ? View{} : desk.batch(members, rows, window.input.size());
    desk.device.convolve(conv, sampler, Stream(5), x, y);
    desk.device.convolve_gradient(conv, sampler, Stream(5), x, dy, weight_gradient, bias_gradient,
                                  dx);
  };
}

/// Calls `body(sampler)` with each of the library's samplers and a user's own.
template <class Body>
void for_each_sampler(const Body& body) {
  body(ProbablyOut{3, 0.6});
  body(SingleOut{2});
  body(ScaleOut{3, 0.6});
  body(Blend{});
}

/// Runs `calls` as the third step, so that its masks depend on the device's count.
template <class Device, class Calls>
void in_third_step(Device& device, const Calls& calls) {
  const std::array<int, 3> order{};
  device.start_epoch(order);
  for (int step = 0; step < 3; ++step) device.step(1, 0, calls);
}

template <class Device>
AnyLayerOn<Device> member(int kind) {
  const MaxPool pool{.size = 3, .stride = 2, .overhang = true};
  if (kind == 0) {
    return Sequential{StandardiseImage{}, Augment{2, true}, Conv{8},  Relu{}, Conv{3}, Relu{}, pool,
                      Conv{4, 2, 2, 1},   Dropout{0.2F},    Dense{5}, Relu{}};
  }
  return Sequential{Bagged{Conv{8}, ProbablyOut{2}}, Bagged{Conv{3, 3, 1, 0}, SingleOut{2}},
                    Bagged{Conv{4, 1}, ScaleOut{2}}, GlobalAveragePool{}};
}

template <class Device>
Trainer<Device> trainer_on(Device device, int kind, int combiner, const Dataset& data) {
  const AnyCombinerOn<Device> combiners[] = {Independent{}, Kwta{}, GatedArgmax{}};
  return {Ensemble{2, member<Device>(kind), combiners[combiner]},
          data,
          Sgd{.rate = 0.05F},
          {.epochs = 2, .batch = 2, .seed = 3},
          std::move(device)};
}

Dataset pictures(Index rows) {
  constexpr ImageShape shape{6, 5, 3};
  return classification(images(noise(rows, shape.size()), shape),
                        Eigen::VectorXi::LinSpaced(rows, 0, 2));
}

/// Each epoch's loss, then the weights and the model's predictions.
template <class Device>
std::vector<float> history(Device device, int kind, int combiner, Index rows = 5, int epochs = 2) {
  const Dataset data = pictures(rows);
  Trainer<Device> trainer = trainer_on(std::move(device), kind, combiner, data);
  std::vector<float> all;
  for (int epoch = 0; epoch < epochs; ++epoch) {
    trainer.start_epoch();
    while (trainer.steps_left() > 0) trainer.step();
    all.push_back(static_cast<float>(trainer.finish_epoch()));
  }
  for (const Parameter& each : trainer.parameters()) append(all, trainer.device(), each.value);
  append(all, view_of(trainer.model().predict(inputs(data), Device())));
  return all;
}

}  // namespace

TEST_CASE("Convolution and its gradients on CUDA match the CPU", "[images]") {
  const std::size_t which = GENERATE(range(std::size_t{0}, convolutions.size()));
  CAPTURE(which);
  const Case& shape = convolutions[which];
  CHECK(disagreement(both_passes(shape, GroupMean{}, false, false)) < 2e-4);
  CHECK(disagreement(both_passes(shape, GroupMean{}, true, true), cramped) < 2e-4);
}

TEST_CASE("Bagged convolution on CUDA matches the CPU, however the batch is cut", "[images]") {
  const Case& shape = convolutions[GENERATE(1, 2, 8)];
  // Room for all images, or for two and then a smaller piece.
  const CudaOptions options = GENERATE(CudaOptions{}, CudaOptions{.unfold_bytes = 40'000});
  for_each_sampler([&](auto sampler) {
    CHECK(disagreement(both_passes(shape, sampler, true, false), options) < 2e-4);
  });
}

TEST_CASE("TF32 does not reach Winograd's transforms", "[images]") {
  CHECK(disagreement(both_passes(convolutions[8], GroupMean{}, true, false), {.tf32 = true}) <
        2e-4);
}

TEST_CASE("A convolution's masks on CUDA are the CPU's to the bit", "[images]") {
  const Case& shape = convolutions[GENERATE(1, 8)];
  for_each_sampler([&](auto sampler) {
    const auto masks = [&](auto& desk) {
      const auto& [window, channels, members, rows] = shape;
      const Index nodes = members * sampler.nodes() * channels;
      // With no weights, each node is its bias. Powers of two leave nothing to round.
      const Matrix bias = Matrix::NullaryExpr(
          1, nodes, [](Index c) { return std::ldexp(1.0F, static_cast<int>(c % 7)); });
      const Convolution conv{window, desk.holding(Matrix::Zero(window.values(), nodes), members),
                             desk.holding(bias, members)};
      const View x = desk.batch(members, rows, window.input.size());
      const View y = desk.batch(members, rows, window.output(channels).size());
      in_third_step(desk.device, [&] { desk.device.convolve(conv, sampler, Stream(5), x, y); });
    };
    CHECK(disagreement(masks, cramped) == 0);
  });
}

TEST_CASE("Max pooling on CUDA picks the CPU's pixel among equals", "[images]") {
  const Window window =
      GENERATE(Window{{1, 1, 1}, 1, 1}, Window{{8, 7, 4}, 3, 2, 0, true}, Window{{7, 9, 3}, 2, 2},
               Window{{5, 6, 5}, 3, 1, 1}, Window{{9, 8, 8}, 2, 3, 1, true});
  const auto pool = [&](auto& desk) {
    const auto pooled = [&] {
      return desk.batch(2, 3, window.output(window.input.channels).size());
    };
    const View x = desk.holding(whole(3, 2 * window.input.size(), 1), 2);
    const View choices = pooled();
    const View dy = pooled();
    desk.device.max_pool(window, x, pooled(), View{});
    desk.device.max_pool(window, x, pooled(), choices);
    desk.device.max_pool_gradient(window, choices, dy, desk.batch(2, 3, x.cols));
  };
  CHECK(disagreement(pool) == 0);
}

TEST_CASE("Max pooling on CUDA does not hide NaN", "[images]") {
  Desk desk(Cuda{});
  const View x = desk.holding(Matrix{{1, std::numeric_limits<float>::quiet_NaN(), 3, 2}});
  desk.device.max_pool({{2, 2, 1}, 2, 2}, x, desk.batch(1, 1, 1), View{});
  CHECK(std::isnan(desk.contents().back()));
}

TEST_CASE("Crops and flips on CUDA are the CPU's to the bit", "[images]") {
  const ImageShape image = GENERATE(ImageShape{5, 7, 3}, ImageShape{6, 4, 4}, ImageShape{9, 4, 1});
  const bool flips = GENERATE(false, true);
  const auto crop = [&](auto& desk) {
    const View x = desk.batch(1, 13, image.size());
    const View y = desk.batch(1, 13, image.size());
    in_third_step(desk.device, [&] { desk.device.jitter(image, 3, flips, Stream(5), x, y); });
  };
  CHECK(disagreement(crop) == 0);
}

TEST_CASE("Standardised images on CUDA match the CPU, blank ones too", "[images]") {
  const Index size = GENERATE(1, 35, 3072);
  const auto standardise = [&](auto& desk) {
    Matrix x = noise(3, 2 * size).array() * 5 + 20;
    x.row(1).setConstant(0.7F);
    const View y = desk.batch(2, 3, size);
    desk.device.standardise_rows(desk.holding(x, 2), 1e-8F, y);
  };
  CHECK(disagreement(standardise) < 1e-5);
}

TEST_CASE("Convolutional members train and predict on CUDA as on the CPU", "[images]") {
  const int kind = GENERATE(0, 1);
  const int combiner = GENERATE(0, 1, 2);
  CAPTURE(kind, combiner);
  const CudaOptions options = combiner == 1 ? cramped : CudaOptions{};
  CHECK(distance(history(Cuda(options), kind, combiner), history(Cpu(1), kind, combiner)) < 1e-4);
}

TEST_CASE("Graphs of many convolutional steps match the CPU and repeat to the bit", "[images]") {
  constexpr Index rows = 33;
  const std::vector<float> first = history(Cuda{}, 1, 0, rows, 1);
  CHECK(distance(first, history(Cpu(1), 1, 0, rows, 1)) < 1e-4);
  in_every_order([&] { CHECK(same_bits(history(Cuda{}, 1, 0, rows, 1), first)); });
}

#ifdef TROUPE_CUDA_HARNESS

TEST_CASE("After their first step, convolutions neither wait nor allocate", "[images]") {
  auto trainer = trainer_on(Cuda{}, 0, 0, pictures(7));
  trainer.start_epoch();
  trainer.step();
  const harness::Tally before = harness::tally;
  while (trainer.steps_left() > 0) trainer.step();
  CHECK(harness::tally.waits == before.waits);
  CHECK(harness::tally.allocations == before.allocations);
}

#endif
