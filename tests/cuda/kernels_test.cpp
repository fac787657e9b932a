#include <array>
#include <cmath>
#include <limits>

#include "cuda/own_policies.hpp"
#include "cuda/parity.hpp"
#include "support/formulas.hpp"
#include "troupe/layers/dropout.hpp"
#include "troupe/losses/loss.hpp"
#include "troupe/optimizers/adam.hpp"
#include "troupe/optimizers/sgd.hpp"
#include "troupe/samplers/probably_out.hpp"
#include "troupe/samplers/scale_out.hpp"
#include "troupe/samplers/single_out.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct Size {
  Index members, rows, cols;
};

/// Both with and without vector accesses, and wider than a block.
constexpr std::array<Size, 5> awkward{
    {{1, 1, 1}, {3, 5, 7}, {2, 9, 100}, {2, 16, 1028}, {2, 13, 1301}}};

/// Classes, probabilities or values, with a weight for each member.
Targets targets_on(auto& desk, Task task, bool soft, Size size) {
  Matrix values = noise(size.rows, size.cols).cwiseAbs();
  const View weights = desk.holding(noise(size.rows, size.members, 1).cwiseAbs());
  if (task == Task::regression) return {.values = desk.holding(values), .weights = weights};
  values.array().colwise() /= values.rowwise().sum().eval().array();
  if (soft) return {.values = desk.holding(values), .weights = weights, .smoothing = 0.2F};
  Matrix bits(size.rows, 1);
  for (Index r = 0; r < size.rows; ++r) {
    bits(r, 0) = std::bit_cast<float>(static_cast<int>((r * 37 + size.cols - 1) % size.cols));
  }
  const View words = desk.holding(bits);
  return {
      BasicView<const int>::matrix(reinterpret_cast<int*>(words.data), size.rows, 1, words.stride),
      {},
      weights};
}

}  // namespace

TEST_CASE("A linear layer's products on CUDA match the CPU") {
  // Small ones take a block a row, and larger ones tiles. Some are misaligned or end in a part.
  const auto [size, inputs] = GENERATE(table<Size, Index>({{{1, 1, 1}, 1},
                                                           {{3, 5, 7}, 37},
                                                           {{2, 3, 300}, 2},
                                                           {{1, 17, 36}, 515},
                                                           {{3, 35, 33}, 171},
                                                           {{2, 18, 100}, 92},
                                                           {{1, 530, 3}, 5}}));
  const bool shared = GENERATE(false, true);
  const bool cublas = GENERATE(false, true);
  CAPTURE(size.members, size.rows, size.cols, inputs, shared, cublas);
  const auto layer = [shared, size = size, inputs = inputs](auto& desk) {
    const auto [members, rows, cols] = size;
    const auto like_weights = [&, members = members, cols = cols] {
      return shared ? desk.batch(members, inputs, cols) : desk.stack(members, inputs, cols);
    };
    const View x = desk.batch(shared ? 1 : members, rows, inputs);
    const View weights = like_weights();
    const View dy = desk.batch(members, rows, cols);
    desk.device.affine(x, weights, desk.batch(members, 1, cols), shared,
                       desk.batch(members, rows, cols));
    const View y = shared ? desk.batch(members, rows, cols) : View{};
    desk.device.bias_gradient(y, dy, desk.batch(members, 1, cols));
    desk.device.input_gradient(dy, weights, desk.batch(members, rows, inputs));
    desk.device.weight_gradient(x, dy, like_weights());
  };
  CHECK(disagreement(layer, cublas ? all_cublas : CudaOptions{}) < 2e-4);
}

TEST_CASE("TF32 is close to float32") {
  const auto product = [](auto& desk) {
    desk.device.input_gradient(desk.batch(1, 64, 64), desk.batch(1, 64, 64), desk.batch(1, 64, 64));
  };
  CHECK(disagreement(product, all_cublas) < 5e-5);
  const double rounded = disagreement(product, {.tf32 = true, .cublas_from = 0});
  CHECK(rounded < 5e-2);
#ifdef TROUPE_CUDA_HARNESS
  CHECK(rounded > 5e-4);  // A GPU need not have TF32.
#endif
}

TEST_CASE("Formulas, folding and averaging on CUDA match the CPU") {
  const Size size = GENERATE(from_range(awkward));
  CAPTURE(size.cols);
  CHECK(disagreement([&](auto& desk) {
          const auto next = [&](Index group = 1) {
            return desk.batch(size.members, size.rows, group * size.cols);
          };
          ConstView every_row = desk.batch(1, 1, size.cols);
          every_row.stride = 0;
          desk.device.map(Rectify{}, next(), desk.batch(1, size.rows, size.cols));
          const View x = next();
          const View y = next();
          desk.device.map(Softsign{}, y, x);
          desk.device.map(RectifyGradient{}, y, x, y);
          desk.device.map(MultiplyAdd{}, x, y, every_row, x);
          desk.device.map(Times{3}, x, x);
          desk.device.sum_groups(desk.stack(size.members, size.rows, 5 * size.cols), 0.3F, y);
          desk.device.average_groups(next(3), 3);
        }) < 1e-5);
}

TEST_CASE("CUDA draws the CPU's masks, bit for bit") {
  const Size size = GENERATE(from_range(awkward));
  CAPTURE(size.cols);
  const auto masks = [&](auto& desk) {
    const auto draw = [&](auto sampler) {
      // With ones as the gradient, the result is the masks themselves.
      const View ones =
          desk.holding(Matrix::Ones(size.rows, size.members * size.cols), size.members);
      const View nodes = desk.batch(size.members, size.rows, sampler.nodes() * size.cols);
      desk.device.sample_gradient(sampler, Stream(5), ones, nodes);
      static constexpr int order[] = {0};
      desk.device.start_epoch(order);
      desk.device.step(1, 0, [] {});
      // Sums of whole numbers, or of one term, are exact too.
      desk.device.sample(sampler, Stream(6), nodes, ones);
    };
    draw(SingleOut{3});
    draw(ProbablyOut{5, 0.3});
    draw(ScaleOut{4, 0.6});
    draw(Dropout{0.3F});
  };
  CHECK(disagreement(masks) == 0);
}

TEST_CASE("kWTA as a device call matches the CPU on ties and NaN") {
  const Size size = GENERATE(from_range(awkward));
  CAPTURE(size.cols);
  const auto compete = [&](auto& desk) {
    Matrix values = noise(size.rows, size.members * size.cols).array().round();
    const View x = desk.holding(values, size.members);
    const MaskView mask = desk.mask(size.members, size.rows, size.cols);
    values(0, size.cols / 2) = std::numeric_limits<float>::quiet_NaN();
    const View spoiled = desk.holding(values, size.members);
    desk.device.kwta(x, x, {}, (size.cols + 2) / 3);
    desk.device.kwta(spoiled, spoiled, mask, (size.cols + 1) / 2);
    desk.device.kwta_gradient(mask, desk.batch(size.members, size.rows, size.cols), spoiled);
  };
  CHECK(disagreement(compete) == 0);
}

TEST_CASE("The device has scratch for kWTA in place on a very wide row, also inside a step") {
  const LargerGpu larger;
  const auto compete = [](auto desk) {
    const View x = desk.batch(1, 1, 1'100'000);
    const std::vector<int> order{0};
    desk.device.start_epoch(order);
    desk.device.step(1, 0, [&] { desk.device.kwta(x, x, {}, 1000); });
    return desk.contents();
  };
  const std::vector<float> expected = compete(Desk(Cpu(1)));
  // One more sets the step's position.
  CHECK(launches(9, [&] { CHECK(same_bits(compete(Desk(Cuda())), expected)); }));
}

TEST_CASE("Softmax and the losses on CUDA match the CPU") {
  const Size size = GENERATE(Size{1, 1, 2}, Size{3, 5, 7}, Size{35, 2, 3}, Size{2, 3, 77});
  const Loss loss = GENERATE(Loss(CrossEntropy{}), Loss(Focal{}), Loss(Squared{}), Loss(Huber{}),
                             Loss(Poisson{}));
  const bool hard = GENERATE(false, true);
  CAPTURE(size.members, size.cols, loss->text, hard);
  CHECK(disagreement([&](auto& desk) {
          const auto next = [&](Index cols) { return desk.batch(size.members, size.rows, cols); };
          const View outputs = next(size.cols);
          const View losses = next(1);
          const View gradient = next(size.cols);
          const View tied = desk.holding(noise(size.rows, size.members).array().round());
          const View shares = desk.batch(1, 1, size.members);
          const Targets targets = targets_on(desk, loss->objective.task, hard, size);
          desk.device.softmax(outputs, next(size.cols));
          desk.device.loss(loss->objective, outputs, targets, losses, gradient);
          desk.device.expert_shares(tied, targets.weights, shares);
          desk.device.weigh_experts({tied, hard, 0.1F, shares, targets.weights}, losses, gradient,
                                    desk.batch(1, size.rows, size.members));
        }) < 2e-4);
}

TEST_CASE("Huge logits give a finite loss on CUDA") {
  CHECK(disagreement([&](auto& desk) {
          const View logits = desk.holding(Matrix{{1e4F, -1e4F, 0}, {-1e4F, 1e4F, 1e4F}});
          const Targets targets{.values = desk.holding(Matrix{{0, 1, 0}, {0, 0, 1}}),
                                .weights = desk.holding(Matrix::Ones(2, 1))};
          const View losses = desk.batch(1, 2, 1);
          desk.device.loss(Loss(CrossEntropy{})->objective, logits, targets, losses,
                           desk.batch(1, 2, 3));
        }) < 1e-6);
}

TEST_CASE("Formulas, look-ups and standardised rows on CUDA match the CPU") {
  const Size size = GENERATE(from_range(awkward));
  CAPTURE(size.members, size.cols);
  CHECK(disagreement([&](auto& desk) {
          const auto next = [&] { return desk.batch(size.members, size.rows, size.cols); };
          const View x = next();
          const std::array<ConstView, 2> inputs{x, desk.batch(1, size.rows, 1)};
          desk.device.interpret(trace<2>(EveryFunction{}), inputs, next());
          const View dy = next();
          desk.device.standardise_rows_gradient(x, 0.1F, dy, dy);
          Matrix columns(1, size.members * size.cols);
          for (Index c = 0; c < columns.size(); ++c)
            columns(0, c) = static_cast<float>(c / 3 * 5 % size.cols);
          const View picks = desk.holding(columns, size.members);
          desk.device.look_up(x, picks, next());
        }) < 1e-4);
}

TEST_CASE("Clipping and the optimizers on CUDA match the CPU") {
  const Index count = GENERATE(16, 3008);
  const float limit = GENERATE(0.5F, 1e6F);
  const auto updates = [&](auto& desk) {
    const auto run = [&](auto optimizer) {
      // Weights, two slots of state, and gradients.
      const View all = desk.holding(noise(4, count).cwiseAbs());
      const ParameterRun parameters{all.data, all.row(0, 3), count, all.stride};
      const auto rule = desk.device.compile(optimizer);
      static constexpr int order[8] = {};
      desk.device.start_epoch(order);
      for (const float rate : {0.1F, 0.3F}) {
        desk.device.step(1, rate, [&] {
          desk.device.clip(parameters, limit);
          desk.device.update(parameters, rule);
        });
      }
    };
    run(Sgd{.weight_decay = 0.1F});
    run(Adam{.weight_decay = 0.1F});
    run(Adam{.weight_decay = 0.1F, .decoupled = true});
    run(Fading{});
  };
  CHECK(disagreement(updates) < 1e-5);
}

TEST_CASE("Fusing a step's kernels keeps the order of those that depend on each other") {
  const auto tangle = [](auto& desk) {
    const View a = desk.batch(1, 9, 9);
    const View b = desk.batch(1, 9, 9);
    const View c = desk.batch(1, 9, 9);
    const View d = desk.batch(1, 9, 9);
    const View bias = desk.batch(1, 1, 9);
    auto& device = desk.device;
    device.rehearse([&] {
      device.softmax(a, b);
      device.affine(a, b, bias, false, c);  // Each row reads all that the rows just wrote.
      device.softmax(c.middle_rows(1, 8), d.top(8));
      device.softmax(d.middle_rows(1, 8), a.top(8));  // Each row reads its neighbour's result.
      device.weight_gradient(a, b, c);
      device.softmax(d, a);  // It overwrites what a waiting sum reads.
      device.bias_gradient({}, c, bias);
      device.weight_gradient(a, c, d);
      device.weight_gradient(d, a, b);  // It reads what a waiting sum writes.
      device.map(Times{2}, c, b);
      for (int i = 0; i < 15; ++i) device.softmax(i % 2 == 0 ? a : d, i % 2 == 0 ? d : a);
      for (int i = 0; i < 9; ++i) device.bias_gradient({}, a, b.middle_rows(i, 1));
    });
  };
  CHECK(disagreement(tangle) < 1e-4);
}
