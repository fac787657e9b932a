// Trains and predicts on a GPU. Only the last argument differs from doing so on the CPU.

#include <iostream>

#include "../spirals.hpp"
#include "troupe/cuda.hpp"
#include "troupe/troupe.hpp"

using namespace troupe;

int main() try {
  const Spirals train(5000, 1);
  const Spirals test(1000, 2);

  const Ensemble net{5, Sequential{Dense{100}, Relu{}}, Kwta{.keep = 0.75}};
  const Model model =
      fit(net, classification(train.x, train.y), Sgd{.rate = 0.1F}, {.epochs = 20}, Cuda{});

  // The model is a plain value, which predicts on either device.
  std::cout << "Test accuracy on the CPU: " << test.accuracy(model) << "%\n"
            << "The first point on the GPU: " << model.predict(test.x.row(0), Cuda{}) << '\n';
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
