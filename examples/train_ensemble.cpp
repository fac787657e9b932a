// Trains five networks at once, as a k-winners-take-all ensemble.

#include <iostream>

#include "spirals.hpp"
#include "troupe/troupe.hpp"

using namespace troupe;

int main() {
  const Spirals train(5000, 1);
  const Spirals test(1000, 2);

  const Ensemble net{5, Sequential{Dense{100}, Relu{}}, Kwta{.keep = 0.75}};
  const Model model =
      fit(net, classification(train.x, train.y), Sgd{.rate = 0.1F}, {.epochs = 20, .seed = 42});

  std::cout << "Test accuracy: " << test.accuracy(model) << "%\n"
            << "Probabilities of the first point: " << model.predict(test.x.row(0)) << '\n';
}
