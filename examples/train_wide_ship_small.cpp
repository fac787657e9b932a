// Internal node bagging: trains four nodes for each one that the model keeps.

#include <iostream>

#include "spirals.hpp"
#include "troupe/troupe.hpp"

using namespace troupe;

int main() {
  const Spirals train(5000, 1);
  const Spirals test(1000, 2);

  const Bagged layer{Dense{16}, SingleOut{.group = 4}};
  Index trained = 0;
  const auto note_size = [&](const EpochReport& report) {
    trained = report.trained_parameters;
    return Next::go_on;
  };
  const Model folded = fit(Sequential{layer, layer}, classification(train.x, train.y),
                           Adam{.rate = 0.01F}, {.epochs = 60, .on_epoch = note_size});

  // The model is two plain layers of 16 ReLUs and an output layer.
  std::cout << "Parameters trained: " << trained << '\n'
            << "Parameters shipped: " << folded.parameters() << '\n'
            << "Test accuracy: " << test.accuracy(folded) << "%\n";
}
