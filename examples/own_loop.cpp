// Takes the steps itself: cosine cycles of the rate, until the loss is low enough.

#include <cmath>
#include <iostream>

#include "spirals.hpp"
#include "troupe/troupe.hpp"

using namespace troupe;

int main() {
  const Spirals train(5000, 1);
  const Spirals test(1000, 2);

  const Ensemble net{3, Sequential{Dense{32}, Relu{}, Dense{32}, Relu{}}, Average{}};
  Trainer trainer(net, classification(train.x, train.y), Adam{.rate = 0.02F}, {.batch = 50});

  for (int epoch = 1; epoch <= 20; ++epoch) {
    trainer.start_epoch();
    const auto steps = static_cast<float>(trainer.steps_left());
    while (trainer.steps_left() > 0) {
      const float done = 1 - static_cast<float>(trainer.steps_left()) / steps;
      trainer.step(trainer.rate() * std::cos(done * std::numbers::pi_v<float> / 2));
    }
    const double loss = trainer.finish_epoch();
    std::cout << "Epoch " << epoch << ": loss " << loss << ", test accuracy "
              << test.accuracy(trainer.model()) << "%\n";
    if (loss < 0.01) break;
  }
}
