// Losses, probabilities as targets, and members that learn each in its own way.

#include <algorithm>
#include <cmath>

#include "support/catch.hpp"
#include "support/own_formulas.hpp"
#include "support/training.hpp"
#include "troupe/gradient_check.hpp"

namespace troupe::test::loss_test {
namespace {

TEST_CASE("Every loss has the right gradient under every combiner") {
  for (const Loss& loss : std::vector<Loss>{Absolute{}, Huber{0.5}, Poisson{}, Logarithmic{},
                                            Quantile{0.8}, LogCosh{}, Focal{}}) {
    for (const auto& [name, combiner] : combiners()) {
      const std::string fault =
          gradient_fault(Ensemble{2, Sequential{Dense{3}, Silu{}}, combiner}, {1, 5, 1}, loss);
      CAPTURE(loss->text, name, fault);
      CHECK(fault.empty());
    }
  }
}

TEST_CASE("A loss finds the statistic that it stands for") {
  // The squares of 0 to 100, and an input that tells nothing.
  std::vector<double> y;
  for (int i = 0; i <= 100; ++i) y.push_back(i * i);
  const Dataset data = regression(Matrix(Matrix::Zero(101, 1)), y);
  const auto learned = [&](const Loss& loss) {
    const FitOptions options{
        .epochs = 600, .batch = 101, .validation = 0, .schedule = LinearDecay{}, .loss = loss};
    return fit(Sequential{}, data, Adam{.rate = 0.05F}, options).predict(Matrix::Zero(1, 1))(0, 0);
  };
  CHECK(std::abs(learned(Squared{}) - 3350) < 5);
  CHECK(std::abs(learned(Poisson{}) - 3350) < 5);
  CHECK(std::abs(learned(Absolute{}) - 2500) < 30);
  CHECK(std::abs(learned(Quantile{0.9}) - 8100) < 30);
}

TEST_CASE("Your own loss chooses the best epoch") {
  const Dataset data = curves(60, 3);
  const auto best_by = [&](const Loss& loss) {
    std::vector<EpochReport> epochs;
    FitOptions options{.epochs = 12, .batch = 8, .validation = 0.3, .loss = loss};
    options.on_epoch = [&](const EpochReport& report) {
      return epochs.push_back(report), Next::go_on;
    };
    fit(Sequential{Dense{8}, Relu{}}, data, Adam{.rate = 0.02F}, options);
    const auto loss_of = [](const EpochReport& of) { return of.validation.value().loss; };
    CHECK(best_validated(epochs)->epoch == std::ranges::min(epochs, {}, loss_of).epoch);
    return best_validated(epochs)->epoch;
  };
  // It trains as the squared error does, through a term without a slope that outweighs it.
  const auto contrary = [](auto output, auto target) {
    const auto squared = (output - target) * (output - target);
    return squared - floor(1000 * squared);
  };
  CHECK(best_by(LogCosh{}) > 6);
  CHECK(best_by(contrary) < 3);
}

TEST_CASE("A loss is refused where it cannot apply") {
  const auto with = [](const Dataset& data, const Loss& loss) {
    fit(Sequential{}, data, Sgd{}, {.loss = loss});
  };
  CHECK_THROWS_WITH(with(clouds(20, 3, 2), Huber{}), says("huber"));
  CHECK_THROWS_WITH(with(curves(20, 3), Poisson{}), says("poisson"));
  CHECK_THROWS_WITH(with(curves(20, 3), Logarithmic{}), says("above 0"));
  CHECK_THROWS_WITH(Loss(Quantile{1}), says("level is 1"));
}

TEST_CASE("Probabilities of 0 and 1 train as labels do, and others are learned") {
  const Dataset labelled = clouds(30, 4, 3);
  Matrix shares = Matrix::Zero(30, 3);
  for (int r = 0; r < 30; ++r) shares(r, r % 3) = 1;
  const FitOptions options{.epochs = 3, .batch = 8, .validation = 0};
  const auto trained = [&](const Dataset& data) {
    return values(fit(Sequential{Dense{5}, Relu{}}, data, Sgd{}, options));
  };
  CHECK(distance(trained(soft_classification(labelled.inputs(), shares)), trained(labelled)) <
        1e-6);

  const Matrix wanted{{0.2F, 0.5F, 0.3F}, {0.7F, 0.1F, 0.2F}};
  const Matrix x = Matrix::Identity(2, 2);
  const Model model = fit(Sequential{}, soft_classification(x, wanted), Sgd{.rate = 0.5F},
                          {.epochs = 200, .validation = 0, .schedule = Constant{}});
  CHECK(distance(model.predict(x), wanted) < 1e-3);
  CHECK_THROWS_WITH(soft_classification(x, 2 * wanted), says("soft_classification"));
}

TEST_CASE("Each member may have its own rows, rate, decay and dropout") {
  const Dataset data = clouds(12, 4, 3);
  const auto member = [&](Index which, const Dataset& rows, Sgd sgd, float dropout,
                          std::vector<Factors> factors = {}) {
    const Ensemble network{2, Sequential{Dense{5}, Relu{}, Dropout{dropout}}, Independent{},
                           std::move(factors)};
    return fit(network, rows, sgd, {.epochs = 3, .batch = 12, .validation = 0})
        .member_outputs(inputs(data))[which];
  };
  const Sgd sgd{.rate = 0.1F, .weight_decay = 0.1F};
  const std::vector<Factors> factors{{}, {.rate = 2, .decay = 3, .dropout = 2}};
  CHECK(distance(member(0, data, sgd, 0.2F, factors), member(0, data, sgd, 0.2F)) < 1e-5);
  CHECK(distance(member(1, data, sgd, 0.2F, factors),
                 member(1, data, {.rate = 0.2F, .weight_decay = 0.3F}, 0.4F)) < 1e-5);

  // Both columns have a mean of 1.
  Matrix weights = Matrix::Ones(12, 2);
  for (int r = 0; r < 12; ++r) weights(r, 1) = static_cast<float>(r % 2 * 2);
  const Dataset bootstrap = data.weighted_by_member(weights);
  CHECK(distance(member(0, bootstrap, sgd, 0), member(0, data, sgd, 0)) < 1e-5);
  CHECK(distance(member(1, bootstrap, sgd, 0), member(1, data.weighted(weights.col(1)), sgd, 0)) <
        1e-5);
}

}  // namespace
}  // namespace troupe::test::loss_test
