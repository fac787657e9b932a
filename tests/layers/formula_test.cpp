// Formulas: their values and slopes against the standard library's, and what is built from them.

#include <cmath>
#include <functional>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/own_formulas.hpp"
#include "support/training.hpp"
#include "troupe/gradient_check.hpp"
#include "troupe/io/model_file.hpp"

namespace troupe::test::formula_test {
namespace {

/// Compiled, interpreted and differentiated, it must agree with `exact` from `low` to `high`.
template <class Formula>
void check_formula(const char* name, Formula formula, double (*exact)(double), float low,
                   float high) {
  CAPTURE(name);
  const Matrix x = Eigen::RowVectorXf::LinSpaced(1001, low, high);
  Matrix compiled(1, x.cols());
  Matrix interpreted(1, x.cols());
  Cpu cpu(1);
  const ConstView input = view_of(x);
  cpu.compute(formula, view_of(compiled), input);
  cpu.interpret(trace<1>(formula), {&input, 1}, view_of(interpreted));
  double worst = 0;
  double worst_slope = 0;
  for (Index i = 0; i < x.cols(); ++i) {
    const double at = x(0, i);
    const double scale = std::max(std::abs(exact(at)), 1.0);
    worst = std::max({worst, std::abs(compiled(0, i) - exact(at)) / scale,
                      std::abs(interpreted(0, i) - exact(at)) / scale});
    const double slope = (exact(at + 1e-6) - exact(at - 1e-6)) / 2e-6;
    const float found = with_slope(formula, Term<float>(x(0, i)), Term<float>(1)).slope.value;
    worst_slope = std::max(worst_slope, std::abs(found - slope) / std::max(std::abs(slope), 1.0));
  }
  CHECK(worst < 1e-6);
  CHECK(worst_slope < 1e-5);
}

TEST_CASE("Formulas have the standard library's values, and the slopes of those") {
  // clang-format off
  check_formula("exp", [](auto x) { return exp(x); }, [](double x) { return std::exp(x); }, -80, 80);
  check_formula("log", [](auto x) { return log(x); }, [](double x) { return std::log(x); }, 0.01F, 1e4F);
  check_formula("sqrt", [](auto x) { return sqrt(x); }, [](double x) { return std::sqrt(x); }, 0.01F, 1e4F);
  check_formula("tanh", [](auto x) { return tanh(x); }, [](double x) { return std::tanh(x); }, -20, 20);
  check_formula("erf", [](auto x) { return erf(x); }, [](double x) { return std::erf(x); }, -6, 6);
  check_formula("sin", [](auto x) { return sin(x); }, [](double x) { return std::sin(x); }, -100, 100);
  check_formula("cos", [](auto x) { return cos(x); }, [](double x) { return std::cos(x); }, -100, 100);
  check_formula("softplus", [](auto x) { return softplus(x); }, [](double x) { return std::log1p(std::exp(x)); }, -100, 100);
  check_formula("silu", SiluFormula{}, [](double x) { return x / (1 + std::exp(-x)); }, -100, 100);
  check_formula("gelu", GeluFormula{}, [](double x) { return x * std::erfc(-x / std::sqrt(2.0)) / 2; }, -8, 8);
  // clang-format on
}

TEST_CASE("A formula that is too long for a file is refused") {
  const auto long_one = [](auto x) {
    for (int i = 0; i < Program::most_steps; ++i) x = sin(x);
    return x;
  };
  CHECK_THROWS_WITH(trace<1>(long_one), says("too long"));
}

auto own_member() {
  return Sequential{Gain{}, Dense{12}, Activation{Mish{}},
                    Residual{Dense{12}, Activation{Medley{}}}, Gain{}};
}

TEST_CASE("Your own activations and layers pass the gradient test") {
  CHECK(gradient_fault(Ensemble{2, own_member(), Kwta{}}).empty());
}

TEST_CASE_METHOD(Folder, "They train, save and reload with no type named") {
  const Dataset data = clouds(400, 6, 4, 5);
  const Model model = fit(Ensemble{3, own_member()}, data, Adam{.rate = 0.01F});
  CHECK(score(model, data).accuracy > 0.97);
  save(model, *this / "model");
  const Model reloaded = load(*this / "model");
  CHECK(same_bits(reloaded, model));
  CHECK(same_bits(reloaded.predict(inputs(data)), model.predict(inputs(data))));
}

TEST_CASE("A residual block must keep its width") {
  CHECK_THROWS_WITH(fit(Sequential{Dense{4}, Residual{Dense{5}}}, clouds(20, 3, 2), Sgd{}),
                    says("turn 4 values into 5"));
}

TEST_CASE("A parameter may learn faster, without decay, or not at all") {
  const auto moved = [](Learning learning, float decay) {
    Trainer<> trainer(Sequential{Gain{learning}}, clouds(8, 3, 2),
                      Sgd{.rate = 0.1F, .momentum = 0, .weight_decay = decay});
    const auto gain = [&] { return values(trainer.model())[0]; };
    const float before = gain();
    train_epoch(trainer);
    return gain() - before;
  };
  CHECK(std::abs(moved({}, 0)) > 1e-4);
  CHECK(std::abs(moved({.rate = 3}, 0) - 3 * moved({}, 0)) < 1e-6);
  CHECK(std::abs(moved({}, 0.5F) - moved({}, 0)) > 1e-2);
  CHECK(std::abs(moved({.decay = 0}, 0.5F) - moved({}, 0)) < 1e-6);
  CHECK(moved({.learned = false}, 0.5F) == 0);
}

}  // namespace
}  // namespace troupe::test::formula_test
