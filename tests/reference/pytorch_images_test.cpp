// Image layers against PyTorch's. The cases mirror those in make_pytorch_images.py.

#include <cmath>
#include <string>
#include <vector>

#include "reference/stored.hpp"
#include "support/training.hpp"

namespace troupe::test::pytorch_images_test {
namespace {

Matrix uniform(std::uint64_t seed, Index rows, Index cols) {
  Matrix x(rows, cols);
  Draws<float> draws{Stream(seed).fork(0), 0};
  for (; draws.position < x.size(); ++draws.position) x.data()[draws.position] = draws.uniform();
  return x;
}

/// The logarithm of the norm and, in units of it, a few values and a random sum of them all.
void append_digest(std::vector<float>& digests, ConstView gradient) {
  std::vector<float> all;
  append(all, gradient);
  const Index count = std::ssize(all);
  const Eigen::Map<const Eigen::VectorXf> flat(all.data(), count);
  const Eigen::VectorXf mix = 2 * uniform(2, count, 1).array() - 1;
  const float norm = flat.norm();
  digests.insert(digests.end(), {std::log(norm), flat.dot(mix) / norm});
  for (Index i = 0; i < 8; ++i) digests.push_back(flat[i * (count - 1) / 7] / norm);
}

void compare(const std::string& name, ImageShape image, const std::vector<AnyLayer>& layers,
             Initialization initialization = Initialization::fan_in) {
  const Matrix x = uniform(1, 3, image.size());
  const Dataset data = classification(images(x, image), Eigen::Vector3i(0, 1, 2));
  Trainer<> trainer(Ensemble{2, Sequential{layers}, Independent{}}, data, Sgd{},
                    {.seed = 7, .initialization = initialization});
  trainer.start_epoch(data.rows());
  const std::vector loss{static_cast<float>(trainer.gradient())};
  std::vector<float> gradients;
  for (const Parameter& parameter : trainer.parameters()) {
    append_digest(gradients, parameter.gradient);
  }
  std::vector<float> outputs;
  for (const Matrix& member : trainer.model().member_outputs(x)) append(outputs, view_of(member));

  CAPTURE(name);
  const auto pytorch = [&](const char* part) {
    return stored_line("pytorch_images.txt", name + '.' + part);
  };
  CHECK(distance(loss, pytorch("loss")) < 2e-5);
  CHECK(distance(outputs, pytorch("outputs")) < 2e-5);
  CHECK(distance(gradients, pytorch("gradients")) < 2e-5);
}

TEST_CASE("Convolutions of odd sizes, strides and paddings match PyTorch") {
  compare("odd", {7, 5, 3}, {Conv{5}, Relu{}, Conv{17, 5}});
  compare("strides", {11, 14, 1}, {Conv{7, 4, 3}, Relu{}, Conv{3, 2, 2}});
  compare("skips", {9, 10, 2}, {Conv{3, 1}, Conv{4, 2, 3}});
  compare("padding", {3, 4, 7}, {Conv{3, 3, 2, 4}, Conv{2, 1, 1, 2}, Relu{}, GlobalAveragePool{}});
}

TEST_CASE("Pools match PyTorch, and overhang is its ceil_mode") {
  compare("pools", {13, 10, 3}, {Conv{9}, MaxPool{3, 2, 1}, MaxPool{}});
  compare("overhang", {9, 8, 1}, {Conv{3}, MaxPool{2, 2, 1, true}, MaxPool{3, 3, 0, true}});
}

TEST_CASE("The bagging paper's whole network matches PyTorch under the same crops and masks") {
  compare("grey", {28, 28, 1}, {cnn(0.1)}, Initialization::xavier);
  Recipe recipe = bagging_paper_cnn();
  recipe.cnn = 0.25;
  compare("paper", {32, 32, 3}, layers_of(recipe), recipe.options.initialization);
}

}  // namespace
}  // namespace troupe::test::pytorch_images_test
