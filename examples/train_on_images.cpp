// A bagged convolutional network that finds which way the stripes in a noisy image run.

#include <cmath>
#include <iostream>
#include <numbers>
#include <random>

#include "troupe/troupe.hpp"

using namespace troupe;

namespace {

constexpr ImageShape shape{.height = 12, .width = 12, .channels = 1};

/// Labelled by their angle in degrees.
struct Stripes {
  Matrix x;
  Eigen::VectorXi y;

  Stripes(int count, unsigned seed) : x(count, shape.size()), y(count) {
    std::mt19937 random(seed);
    const auto uniform = [&] { return static_cast<double>(random()) / 0x1p32; };
    for (int i = 0; i < count; ++i) {
      y[i] = 45 * (i % 4);
      const double angle = y[i] * std::numbers::pi / 180;
      const double phase = 2 * std::numbers::pi * uniform();
      for (int row = 0; row < shape.height; ++row) {
        for (int column = 0; column < shape.width; ++column) {
          const double wave = std::sin(row * std::cos(angle) + column * std::sin(angle) + phase);
          x(i, row * shape.width + column) = static_cast<float>(wave + 4 * uniform());
        }
      }
    }
  }
};

}  // namespace

int main() {
  const Stripes train(1000, 1);
  const Stripes test(400, 2);

  // A flip would turn 45 degrees into 135, so this only crops.
  const Bagged conv{Conv{8}, ProbablyOut{.group = 2}};
  const Sequential network{StandardiseImage{}, Augment{.shift = 1}, conv, MaxPool{}, conv,
                           GlobalAveragePool{}};
  const Model model = fit(network, classification(images(train.x, shape), train.y),
                          Adam{.rate = 0.01F}, {.epochs = 10, .batch = 32});

  const auto right = (model.classify(test.x).array() == test.y.array()).count();
  std::cout << "Parameters: " << model.parameters() << '\n'
            << "Test images right: " << right << " of " << test.y.size() << '\n';
}
