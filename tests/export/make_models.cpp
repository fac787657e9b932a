// Saves the models that check.py exports and only C++ can train. Each takes six numbers.

#include "support/own_formulas.hpp"
#include "support/training.hpp"
#include "troupe/io/model_file.hpp"

using namespace troupe;
using namespace troupe::test;

int main() {
  const FitOptions options{.epochs = 2, .batch = 16};
  const auto make = [&](const char* name, AnyLayer member, AnyCombiner combiner,
                        const Dataset& data) {
    save(fit(Ensemble{3, std::move(member), std::move(combiner)}, data, Adam{}, options), name);
  };
  const Sequential blocks{Dense{10}, Silu{}, Residual{LayerNorm{}, Dense{7}, Gelu{}, Dense{10}},
                          Residual{Residual{Dense{10}}, Relu{}}};
  const Sequential own{Gain{}, Dense{9}, Activation{Mish{}}, Gain{}, Activation{Medley{}}};
  make("blocks", blocks, Independent{}, clouds(200, 6, 4));
  make("blocks_moe", blocks, GatedArgmax{}, clouds(200, 6, 4));
  make("own_layers", own, Average{}, clouds(200, 6, 4));
}
