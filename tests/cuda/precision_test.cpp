// Products and convolutions in bfloat16, beside float32 on factors that were rounded beforehand.

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "cuda/parity.hpp"
#include "support/training.hpp"

namespace troupe::test::precision_test {
namespace {

/// To eight significant bits, by arithmetic where the kernels work on bits.
float nearest_bfloat16(float value) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return static_cast<float>(std::ldexp(std::nearbyint(fraction * 256), exponent - 8));
}

Matrix rounded(const Matrix& values) { return values.unaryExpr(&nearest_bfloat16); }

/// While it lives, the harness is a GPU of this architecture.
struct Architecture {
#ifdef TROUPE_CUDA_HARNESS
  explicit Architecture(int chosen) : before(std::exchange(harness::architecture, chosen)) {}
  ~Architecture() { harness::architecture = before; }
  int before;
#else
  explicit Architecture(int /*chosen*/) {}
#endif
};

Cuda in_bfloat16(CudaOptions options = {}) {
  Cuda device(options);
  device.set_precision(Precision::bfloat16);
  return device;
}

std::vector<float> held_by(auto& desk, ConstView view) {
  std::vector<float> all;
  append(all, desk.device, view);
  return all;
}

/// Of a matrix whose members lie side by side, in the order of `held_by`.
std::vector<float> listed(Matrix values, Index members) {
  std::vector<float> all;
  const Index cols = values.cols();
  append(all, side_by_side(values.data(), members, values.rows(), cols / members, cols));
  return all;
}

struct Layer {
  Index members, rows, inputs, cols;
};

TEST_CASE("A linear layer in bfloat16 rounds its factors and nothing else, at every size") {
  // Rows with and without vector accesses, then tiles.
  const Layer layer = GENERATE(Layer{1, 1, 1, 1}, Layer{3, 5, 37, 7}, Layer{2, 3, 8, 12},
                               Layer{1, 17, 515, 36}, Layer{3, 35, 171, 33}, Layer{2, 18, 92, 100});
  const bool shared = GENERATE(false, true);
  // The architecture matters to cuBLAS alone.
  const auto [cublas, architecture] =
      GENERATE(table<bool, int>({{false, 75}, {true, 75}, {true, 80}}));
  const auto [members, rows, inputs, cols] = layer;
  CAPTURE(layer.members, layer.rows, layer.inputs, layer.cols, shared);
  const Architecture chosen(architecture);

  const Matrix x = noise(rows, (shared ? 1 : members) * inputs, 1);
  const Matrix weights = noise(inputs, members * cols, 2) / 8;
  const Matrix bias = noise(1, members * cols, 3);
  const Matrix dy = noise(rows, members * cols, 4);
  Matrix y(rows, members * cols), dx(rows, members * inputs), dw(inputs, members * cols);
  for (Index m = 0; m < members; ++m) {
    const Matrix own_x = rounded(x.middleCols(shared ? 0 : m * inputs, inputs));
    const Matrix own_weights = rounded(weights.middleCols(m * cols, cols));
    const Matrix own_dy = rounded(dy.middleCols(m * cols, cols));
    y.middleCols(m * cols, cols) = own_x.lazyProduct(own_weights);
    dx.middleCols(m * inputs, inputs) = own_dy.lazyProduct(own_weights.transpose());
    dw.middleCols(m * cols, cols) = own_x.transpose().lazyProduct(own_dy);
  }
  y.rowwise() += bias.row(0);

  Desk desk(in_bfloat16(cublas ? all_cublas : CudaOptions{}));
  const View on_x = desk.holding(x, shared ? 1 : members);
  const View on_weights = desk.holding(weights, members);
  const View on_dy = desk.holding(dy, members);
  const View on_y = desk.batch(members, rows, cols);
  const View on_dx = desk.batch(members, rows, inputs);
  const View on_dw = desk.batch(members, inputs, cols);
  const View on_db = desk.batch(members, 1, cols);
  desk.device.affine(on_x, on_weights, desk.holding(bias, members), false, on_y);
  desk.device.input_gradient(on_dy, on_weights, on_dx);
  desk.device.weight_gradient(on_x, on_dy, on_dw);
  desk.device.bias_gradient({}, on_dy, on_db);
  CHECK(distance(held_by(desk, on_y), listed(y, members)) < 5e-5);
  CHECK(distance(held_by(desk, on_dx), listed(dx, members)) < 5e-5);
  CHECK(distance(held_by(desk, on_dw), listed(dw, members)) < 5e-5);
  CHECK(distance(held_by(desk, on_db), listed(dy.colwise().sum(), members)) < 5e-5);
  desk.contents();
}

TEST_CASE("Rounding to bfloat16 takes a tie to the even side, and keeps what is not finite") {
  const Architecture chosen(GENERATE(75, 80));
  Desk desk(in_bfloat16(GENERATE(CudaOptions{}, all_cublas)));
  const auto times_one = [&](float value) {
    const View y = desk.batch(1, 1, 1);
    desk.device.input_gradient(desk.holding(Matrix::Constant(1, 1, value)),
                               desk.holding(Matrix::Ones(1, 1)), y);
    return held_by(desk, y)[0];
  };
  constexpr float infinity = std::numeric_limits<float>::infinity();
  CHECK(times_one(1 + 0x1p-8F) == 1);
  CHECK(times_one(1 + 0x1p-8F + 0x1p-23F) == 1 + 0x1p-7F);
  CHECK(times_one(-1 - 0x3p-8F) == -1 - 0x1p-6F);
  CHECK(times_one(std::numeric_limits<float>::max()) == infinity);
  CHECK(times_one(-infinity) == -infinity);
  CHECK(std::isnan(times_one(std::bit_cast<float>(0x7fffffff))));
}

struct Images {
  Window window;
  Index channels, members, rows;
};

/// The output, and the gradients of the weights, the input and the bias.
std::array<std::vector<float>, 4> convolved(auto device, const Images& images, bool rounds) {
  Desk desk(std::move(device));
  const auto& [window, channels, members, rows] = images;
  const Index outputs = window.output(channels).size();
  const auto factor = [&](Index height, Index width, std::uint64_t seed) {
    const Matrix values = noise(height, images.members * width, seed) / 4;
    return desk.holding(rounds ? rounded(values) : values, images.members);
  };
  const View x = factor(rows, window.input.size(), 1);
  const Convolution conv{window, factor(window.values(), channels, 2),
                         desk.batch(members, 1, channels)};
  const View dy = factor(rows, outputs, 3);
  const View y = desk.batch(members, rows, outputs);
  const View dw = desk.batch(members, window.values(), channels);
  const View db = desk.batch(members, 1, channels);
  const View dx = desk.batch(members, rows, window.input.size());
  desk.device.convolve(conv, GroupMean{}, Stream(), x, y);
  desk.device.convolve_gradient(conv, GroupMean{}, Stream(), x, dy, dw, db, dx);
  return {held_by(desk, y), held_by(desk, dw), held_by(desk, dx), held_by(desk, db)};
}

TEST_CASE("A convolution in bfloat16 rounds its factors and nothing else", "[images]") {
  // Without vector accesses and with, one that float32 gives to Winograd, and several slabs.
  const Images images =
      GENERATE(Images{{{7, 5, 3}, 3, 1, 1}, 5, 3, 5}, Images{{{9, 8, 4}, 4, 2, 1}, 4, 2, 3},
               Images{{{8, 8, 8}, 3, 1, 1}, 4, 1, 2}, Images{{{13, 11, 1}, 3, 1, 1}, 2, 2, 5});
  const int architecture = GENERATE(75, 80);
  const CudaOptions options = GENERATE(CudaOptions{}, CudaOptions{.unfold_bytes = 0});
  CAPTURE(images.window.input.height, architecture, options.unfold_bytes);
  const Architecture chosen(architecture);
  const auto plain = convolved(Cpu(1), images, false);
  const auto expected = convolved(Cpu(1), images, true);
  const auto found = convolved(in_bfloat16(options), images, false);
  for (std::size_t i = 0; i < 3; ++i) {
    CHECK(distance(found[i], expected[i]) < 2e-5);
    CHECK(distance(found[i], plain[i]) > 2e-4);
  }
  CHECK(distance(found[3], plain[3]) < 2e-5);
}

TEST_CASE("Training in bfloat16 stays near float32, whichever kernels multiply") {
  const Architecture chosen(GENERATE(75, 80));
  constexpr ImageShape shape{4, 4, 2};
  const Dataset data =
      classification(images(noise(18, shape.size()), shape), Eigen::VectorXi::LinSpaced(18, 0, 2));
  // Enough steps for a graph of several. Without a ReLU, no rounding changes a gradient by much.
  const auto trained = [&](Precision precision, CudaOptions options) {
    return values(fit(Sequential{Conv{2}, Dense{4}}, data, Sgd{.rate = 0.01F},
                      {.epochs = 1, .batch = 1, .validation = 0, .precision = precision},
                      Cuda(options)));
  };
  const auto plain = trained(Precision::float32, {});
  for (const CudaOptions options : {CudaOptions{}, all_cublas}) {
    const double apart = distance(trained(Precision::bfloat16, options), plain);
    CHECK(apart > 2e-5);
    CHECK(apart < 1e-2);
  }
}

TEST_CASE("A device that trains in bfloat16 predicts in float32") {
  Desk desk(in_bfloat16());
  constexpr float value = 1 + 0x1p-12F;
  const View x = desk.holding(Matrix::Constant(1, 1, value));
  const View y = desk.batch(1, 1, 1);
  const std::array<ConstView, 2> tensors{desk.holding(Matrix::Ones(1, 1)),
                                         desk.holding(Matrix::Zero(1, 1))};
  const std::array<ConstView, 1> in{x};
  desk.device.apply(Operation(Affine{}, {}), tensors, in, y);
  CHECK(held_by(desk, y)[0] == value);
  desk.device.affine(x, tensors[0], tensors[1], false, y);
  CHECK(held_by(desk, y)[0] == 1);
}

#ifdef TROUPE_CUDA_HARNESS
TEST_CASE("cuBLAS gets factors of two bytes from sm_80 on") {
  const int architecture = GENERATE(75, 80, 90);
  const Architecture chosen(architecture);
  const long before = harness::tally.bfloat16_products;
  convolved(in_bfloat16(), {{{8, 8, 8}, 3, 1, 1}, 4, 1, 2}, false);
  CHECK(harness::tally.bfloat16_products - before == (architecture >= 80 ? 3 : 0));
}
#endif

}  // namespace
}  // namespace troupe::test::precision_test
