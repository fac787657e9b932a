// The three products of a linear layer, against plain loops.

#include <bit>

#include "support/values.hpp"
#include "troupe/core/builder.hpp"
#include "troupe/cpu/device.hpp"
#include "troupe/optimizers/adam.hpp"
#include "troupe/optimizers/sgd.hpp"

namespace troupe::test::product_test {
namespace {

struct Sizes {
  Index members, rows, inputs, outputs;
  bool shared;
  double x_density, dy_density;
};

/// Now and then one size is so large that a product is cut into several pieces.
Sizes pick_sizes() {
  const Index members = pick(1, 3);
  Sizes sizes{members,         pick_size(270), pick_size(270), pick_size(420 / members),
              pick(0, 1) == 0, pick_density(), pick_density()};
  if (pick(0, 7) == 0) {
    sizes.members = 1;
    sizes.*(*rc::gen::element(&Sizes::rows, &Sizes::inputs, &Sizes::outputs)) = pick(400, 1500);
  }
  return sizes;
}

/// A linear layer's operands, with weights laid out as a trainer's are.
struct Linear {
  Sizes sizes;
  Cpu cpu;
  Ledger<Cpu> ledger;
  Weights weights = build();
  Values x{sizes.shared ? 1 : sizes.members, sizes.rows, sizes.inputs, sizes.x_density, 1};
  Values dy{sizes.members, sizes.rows, sizes.outputs, sizes.dy_density, 2};
  Values bias{sizes.members, 1, sizes.outputs};

  Linear(Sizes given, int threads) : sizes(given), cpu(threads) {}

  Weights build() {
    const auto once = [&] {
      return Builder<Cpu>(cpu, ledger, {}, {0, sizes.members, sizes.members}, Stream(1))
          .weights({sizes.shared ? 1 : sizes.members, sizes.inputs}, sizes.outputs, Uniform{1});
    };
    once();
    ledger.arena.allocate(cpu, Adam::slots);
    return once();
  }

  Values forward(bool relu) {
    Values y(sizes.members, sizes.rows, sizes.outputs);
    cpu.affine(x.view, weights.value, bias.view, relu, y.view);
    return y;
  }
};

int pick_threads() { return *rc::gen::element(1, 2, 3, 7); }

TEST_CASE("products match plain loops on any shape and density", "[cpu]") {
  check_property(80, [] {
    Linear layer(pick_sizes(), pick_threads());
    const Sizes sizes = layer.sizes;
    const Tensor tensor = snapshot(layer.cpu, layer.weights.value);
    const ConstView w = tensor.view();
    const ConstView x = layer.x.view;
    const ConstView dy = layer.dy.view;

    const bool relu = pick(0, 1) == 1;
    const Values y = layer.forward(relu);
    RC_ASSERT(matches(y.view, sizes.inputs, [&](Index m, Index r, Index c) {
      const double sum = layer.bias.view(m, 0, c) +
                         sum_of(sizes.inputs, [&](Index k) { return x(m, r, k) * w(m, k, c); });
      return relu ? std::max(sum, 0.0) : sum;
    }));

    // A model's weights lie differently from a trainer's.
    const Values predicted(sizes.members, sizes.rows, sizes.outputs);
    layer.cpu.affine(x, w, layer.bias.view, relu, predicted.view);
    RC_ASSERT(equal(predicted.view, y.view));

    const Values dx(sizes.members, sizes.rows, sizes.inputs);
    layer.cpu.input_gradient(dy, layer.weights.value, dx.view);
    RC_ASSERT(matches(dx.view, sizes.outputs, [&](Index m, Index r, Index c) {
      return sum_of(sizes.outputs, [&](Index k) { return dy(m, r, k) * w(m, c, k); });
    }));

    layer.cpu.weight_gradient(x, dy, layer.weights.gradient);
    const Tensor dw = snapshot(layer.cpu, layer.weights.gradient);
    RC_ASSERT(matches(dw.view(), sizes.rows, [&](Index m, Index r, Index c) {
      return sum_of(sizes.rows, [&](Index k) { return x(m, k, r) * dy(m, k, c); });
    }));
  });
}

/// Eigen's rounding, and the terms in their order. Each product is exact.
template <class A, class B>
float bfloat16_sum(float start, Index terms, const A& a, const B& b) {
  const auto rounded = [](float value) { return static_cast<float>(Eigen::bfloat16(value)); };
  for (Index k = 0; k < terms; ++k) start += rounded(a(k)) * rounded(b(k));
  return start;
}

TEST_CASE("products in bfloat16 have the bits of plain loops over rounded factors", "[cpu]") {
  check_property(50, [] {
    Linear layer(pick_sizes(), pick_threads());
    layer.cpu.set_precision(Precision::bfloat16);
    const Sizes sizes = layer.sizes;
    const Tensor tensor = snapshot(layer.cpu, layer.weights.value);
    const ConstView w = tensor.view();
    const ConstView x = layer.x.view;
    const ConstView dy = layer.dy.view;

    RC_ASSERT(equal(layer.forward(false).view, [&](Index m, Index r, Index c) {
      return bfloat16_sum(
          layer.bias.view(m, 0, c), sizes.inputs, [&](Index k) { return x(m, r, k); },
          [&](Index k) { return w(m, k, c); });
    }));

    const Values dx(sizes.members, sizes.rows, sizes.inputs);
    layer.cpu.input_gradient(dy, layer.weights.value, dx.view);
    RC_ASSERT(equal(dx.view, [&](Index m, Index r, Index c) {
      return bfloat16_sum(
          0, sizes.outputs, [&](Index k) { return dy(m, r, k); },
          [&](Index k) { return w(m, c, k); });
    }));

    layer.cpu.weight_gradient(x, dy, layer.weights.gradient);
    const Tensor dw = snapshot(layer.cpu, layer.weights.gradient);
    RC_ASSERT(equal(dw.view(), [&](Index m, Index r, Index c) {
      return bfloat16_sum(
          0, sizes.rows, [&](Index k) { return x(m, k, r); }, [&](Index k) { return dy(m, k, c); });
    }));
  });
}

/// `troupe::compiled` has no tiles for it.
struct OwnSgd : Sgd {
  OwnSgd at(Tick tick) const { return {Sgd::at(tick)}; }
};

TEST_CASE("a fused update on any threads gives the bits of a stored one on one", "[cpu]") {
  check_property(80, [] {
    Linear fused(pick_sizes(), pick_threads());
    Linear stored(fused.sizes, 1);
    const Precision precision = pick(0, 1) == 0 ? Precision::float32 : Precision::bfloat16;
    fused.cpu.set_precision(precision), stored.cpu.set_precision(precision);
    const Cpu::Update rule =
        pick(0, 2) == 0 ? Cpu::compile(OwnSgd{}) : Cpu::compile(Adam{.weight_decay = 0.1F});
    for (const float rate : {0.1F, 0.05F}) {
      fused.cpu.step(0, rate, [&] {
        fused.cpu.update_weights(fused.x.view, fused.dy.view, fused.weights, rule);
      });
      stored.cpu.step(0, rate, [&] {
        stored.cpu.weight_gradient(stored.x.view, stored.dy.view, stored.weights.gradient);
        stored.cpu.update(stored.ledger.arena.run(Arena<Cpu>::weights, Arena<Cpu>::fixed), rule);
      });
    }
    RC_ASSERT(equal(snapshot(fused.cpu, fused.weights.value).view(),
                    snapshot(stored.cpu, stored.weights.value).view()));
    RC_ASSERT(equal(fused.forward(true).view, stored.forward(true).view));
  });
}

TEST_CASE("a NaN among zeros is not skipped", "[cpu]") {
  Linear layer({1, 5, 70, 200, true, 0, 1}, 1);
  layer.cpu.set_precision(GENERATE(Precision::float32, Precision::bfloat16));
  layer.x.view(0, 3, 66) = std::bit_cast<float>(0x7fffffff);
  const Values y = layer.forward(true);
  for_each_value(y.view, [&](Index, Index r, Index c) {
    if (std::isnan(y.view(0, r, c)) != (r == 3)) FAIL("row " << r << ", column " << c);
  });
  CHECK(std::isnan(y.view(0, 3, 199)));
}

}  // namespace
}  // namespace troupe::test::product_test
