// A layer, a combiner and a sampler of your own. docs/policies.md explains each part.

#include <iostream>
#include <string_view>

#include "spirals.hpp"
#include "troupe/troupe.hpp"

using namespace troupe;

/// A layer: y = x / (1 + |x|). It is its own operation in a model.
struct Softsign {
  static constexpr std::string_view name = "softsign";

  static Shape shape(Shape input, Tensors) { return input; }
  static void apply(auto& device, Tensors, ConstView x, View y) {
    device.map([](auto v) { return v / (1 + magnitude(v)); }, y, x);
  }

  struct Trainable {
    Shape shape;

    static void forward(auto& pass, ConstView x, View y) { apply(pass.device, {}, x, y); }
    static void backward(auto& pass, ConstView, ConstView y, ConstView dy, View dx) {
      const auto chain = [](auto v, auto d) { return d * (1 - magnitude(v)) * (1 - magnitude(v)); };
      pass.device.map(chain, dx, y, dy);
    }
    static void fold(auto&, Operations& out) { out.emplace_back(Softsign{}); }
  };

  static Trainable build(auto&, Shape input) { return {input}; }

  template <class V>
  static V magnitude(V v) {
    return v < 0.0F ? -v : v;
  }
};

/// A combiner: members learn alone, and predict from the mean of their logits, which is the
/// geometric mean of their probabilities.
struct GeometricMean {
  static GeometricMean build(auto&, const auto&) { return {}; }

  static void train(auto& pass, ConstView, ConstView f, View df) { pass.loss(f, df); }

  static void fold(auto&, Combination& out) {
    out.head.emplace_back(Mean{});
    out.add_softmax();
  }
};

/// A sampler: each group is a random blend of two nodes.
struct Blend {
  static int nodes() { return 2; }
  static float mean() { return 0.5F; }

  template <class V>
  static V mask(const Draws<V>& draws, int node) {
    return node == 0 ? draws.uniform() : 1 - draws.uniform();
  }
};

int main() {
  const Spirals train(5000, 1);
  const Spirals test(1000, 2);

  const Sequential member{Dense{24}, Softsign{}, Bagged{Dense{24}, Blend{}}};
  const Model model = fit(Ensemble{3, member, GeometricMean{}}, classification(train.x, train.y),
                          Adam{.rate = 0.01F});

  std::cout << "Test accuracy: " << test.accuracy(model) << "%\n";
}
