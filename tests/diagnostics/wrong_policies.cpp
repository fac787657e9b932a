// This file must not compile. Each mistake must give one error, with the words after "says:".

#include "troupe/troupe.hpp"

using namespace troupe;

struct LayerWithoutMethods {
  struct Trainable {
    Shape shape;
  };
  Trainable build(auto& /*builder*/, Shape input) const { return {input}; }
};

void mistakes(const Dataset& data) {
  // says: this is not a layer
  fit(Sequential{Dense{8}, Kwta{}}, data, Sgd{});
  // says: this is not a layer
  fit(Ensemble{2, Adam{}, Average{}}, data, Sgd{});
  // says: this is not a layer
  fit(Sequential{Dense{8}, Sequential{Relu{}, 8}}, data, Sgd{});
  // says: this is not a layer
  const AnyLayer chosen = SingleOut{};
  // says: what a layer's `build` returns needs
  fit(Sequential{LayerWithoutMethods{}}, data, Sgd{});
  // says: this is not a combiner
  fit(Ensemble{2, Sequential{Dense{8}}, Relu{}}, data, Sgd{});
  // says: this is not a sampler
  fit(Sequential{Bagged{Dense{8}, Dropout{}}}, data, Sgd{});
  // says: Bagged takes a Dense or Conv layer first
  fit(Sequential{Bagged{Relu{}, SingleOut{}}}, data, Sgd{});
  // says: this is not an optimizer
  fit(Sequential{Dense{8}}, data, 0.1F);
}
