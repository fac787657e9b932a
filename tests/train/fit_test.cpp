// What `fit` adds to the trainer: validation, schedules, stopping and callbacks.

#include <algorithm>
#include <climits>
#include <set>
#include <vector>

#include "support/catch.hpp"
#include "support/training.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

const Sequential hidden{Dense{16}, Relu{}};

/// Has each epoch's report added to `reports`.
FitOptions recording(FitOptions options, std::vector<EpochReport>& reports) {
  options.on_epoch = [&reports](const EpochReport& report) {
    reports.push_back(report);
    return Next::go_on;
  };
  return options;
}

/// With `wrecked_after`, a step at a rate of 100 forgets every weight and leaves finite noise.
const Adam forgetful{.rate = 0.02F, .weight_decay = 0.01F, .decoupled = true};

Schedule wrecked_after(int epochs) {
  return [=](const Progress& now) { return now.epoch < epochs ? now.rate : 100; };
}

bool masks(const Model& model) {
  return structure(model.parts().head).find("kwinners") != std::string::npos;
}

}  // namespace

TEST_CASE("Every method learns to classify and to regress") {
  const Dataset classes = clouds(600, 6, 4, 5);
  const Dataset targets = curves(600, 3);
  const FitOptions options{.epochs = 30, .batch = 30};
  for (const auto& [name, combiner] : combiners()) {
    CAPTURE(name);
    const Ensemble network{3, hidden, combiner};
    CHECK(score(fit(network, classes, Sgd{}, options), classes).accuracy > 0.98);
    // The variance of the targets is about 3,600.
    CHECK(score(fit(network, targets, Adam{.rate = 0.01F}, options), targets).loss < 36);
  }
}

TEST_CASE("Any labels come back as they were given") {
  using Labels = std::vector<int>;
  const Labels labels = GENERATE(Labels{-1, 1}, Labels{1, 2, 3}, Labels{10, 1'000'000},
                                 Labels{INT_MIN, INT_MAX - 1, INT_MAX});
  const Dataset data = clouds(120, 4, static_cast<int>(labels.size()), 10);
  Eigen::VectorXi y(120);
  for (int r = 0; r < y.size(); ++r) y[r] = labels[r % labels.size()];
  const Matrix x = Matrix::Map(inputs(data).floats.data, 120, 4);
  const Model model = fit(hidden, classification(x, y), Sgd{.rate = 0.02F}, {.batch = 10});
  CHECK(model.labels() == labels);
  CHECK(model.classify(x) == y);
}

TEST_CASE("Sorted rows train, and a class of one row is learned with oversampling") {
  Matrix x = noise(201, 3);
  Eigen::VectorXi y(201);
  for (int r = 0; r < 201; ++r) y[r] = r / 100, x(r, y[r]) += 10;
  std::vector<EpochReport> reports;
  const FitOptions options{.batch = 10, .validation = 0.5, .oversample = true};
  const Model model =
      fit(hidden, classification(x, y), Sgd{.rate = 0.02F}, recording(options, reports));
  CHECK(model.classify(x) == y);
  // Split first: half of each large class is left, and the rare one is repeated to match.
  CHECK(reports.front().steps == 15);
}

TEST_CASE("Regression works in any units, and on a constant") {
  const Matrix x = noise(300, 2);
  Matrix targets(300, 3);
  targets << 1e7F + 1e5F * x.col(0).array(), 1e-6F * x.col(1), Eigen::VectorXf::Constant(300, 0.1F);
  const Matrix error =
      fit(Sequential{}, regression(x, targets), Sgd{}, {.batch = 10}).predict(x) - targets;
  CHECK(error.col(0).cwiseAbs().maxCoeff() < 100);
  CHECK(error.col(1).cwiseAbs().maxCoeff() < 1e-9);
  CHECK(error.col(2).isZero(0));
}

TEST_CASE("The best epoch's model is returned, with the score that was reported") {
  for (const Dataset& data : {clouds(200, 5, 4), curves(200, 3)}) {
    std::vector<EpochReport> reports;
    FitOptions options{.epochs = 6, .batch = 20, .validation = 0.3, .schedule = wrecked_after(3)};
    const Model model = fit(hidden, data, forgetful, recording(options, reports));
    const EpochReport best = *std::ranges::max_element(reports, {}, [](const EpochReport& report) {
      return std::pair(report.validation->accuracy, -report.validation->loss);
    });
    REQUIRE(best.epoch <= 3);
    CHECK(best.best);
    CHECK(std::none_of(reports.begin() + best.epoch, reports.end(), [](auto r) { return r.best; }));
    const double loss = score(model, split(data, 0.3, options.seed).held_out).loss;
    CHECK(std::abs(loss / best.validation->loss - 1) < 1e-5);
    options.epochs = best.epoch;
    CHECK(same_bits(model, fit(hidden, data, forgetful, options)));
  }
}

TEST_CASE("Without validation, fit is the plain loop over the trainer") {
  const Dataset data = curves(50, 3);
  Trainer<> trainer(hidden, split(data, 0, 5).kept, Adam{}, {.batch = 16, .seed = 5});
  std::vector<EpochReport> reports;
  const FitOptions options{.epochs = 3, .batch = 16, .seed = 5, .validation = 0};
  const Model model = fit(hidden, data, Adam{}, recording(options, reports));
  REQUIRE(reports.size() == 3);
  for (const EpochReport& report : reports) {
    CHECK(report.training_loss == train_epoch(trainer));
    CHECK((report.best && !report.validation));
  }
  CHECK(same_bits(model, trainer.model()));
}

TEST_CASE("Training stops when patience runs out") {
  std::vector<EpochReport> reports;
  const FitOptions options{.epochs = 50, .schedule = wrecked_after(1), .patience = 4};
  fit(hidden, curves(200, 3), forgetful, recording(options, reports));
  CHECK(reports.size() == 1 + 4);
}

TEST_CASE("Callbacks see every step and epoch, and can stop the run") {
  std::vector<std::int64_t> steps;
  std::vector<double> losses;
  FitOptions options{.epochs = 4, .batch = 40, .schedule = Phases{{1, 0.5F}}};
  options.on_step = [&](const Progress& now) {
    CHECK((now.steps == 12 && now.epochs == 4 && now.epoch == now.step / 3));
    CHECK(now.losses == losses);
    steps.push_back(now.step);
  };
  options.on_epoch = [&](const EpochReport& report) {
    CHECK(report.steps == 3 * report.epoch);
    CHECK(report.rate == (report.epoch <= 2 ? 0.25F : 0.125F));
    CHECK(report.trained_parameters == (3 + 1) * 16 + (16 + 1) * 2);
    losses.push_back(report.validation.value().loss);
    return report.epoch == 3 ? Next::stop : Next::go_on;
  };
  fit(hidden, clouds(100, 3, 2), Sgd{.rate = 0.25F}, options);
  CHECK(steps == std::vector<std::int64_t>{0, 1, 2, 3, 4, 5, 6, 7, 8});
}

TEST_CASE("Delays of 0, 3 and 5 give different models") {
  const Dataset data = clouds(100, 5, 4);
  std::set<std::vector<float>> models;
  for (const int delay : {0, 3, 5}) {
    const Ensemble network{3, hidden, Kwta{.delay = delay}};
    const Model model = fit(network, data, Sgd{}, {.epochs = 6, .validation = 0});
    CHECK(masks(model));
    models.insert(values(model));
  }
  CHECK(models.size() == 3);
}

TEST_CASE("An epoch from before the competition is validated and returned unmasked") {
  const Dataset data = clouds(200, 5, 4, 5);
  const Ensemble network{3, hidden, Kwta{.delay = 3}};
  const FitOptions options{.epochs = 6, .batch = 20, .schedule = wrecked_after(3)};
  const Model model = fit(network, data, forgetful, options);
  CHECK_FALSE(masks(model));
  // Keeping every logit is the same function.
  const Model unmasked = fit(Ensemble{3, hidden, Kwta{.keep = 1}}, data, forgetful, options);
  CHECK(same_bits(model.predict(inputs(data)), unmasked.predict(inputs(data))));

  CHECK_FALSE(masks(fit(network, data, Sgd{}, {.epochs = 3, .validation = 0})));
  CHECK(masks(fit(network, data, Sgd{}, {.epochs = 4, .validation = 0})));
  CHECK_FALSE(masks(fit(network, curves(50, 3), Adam{}, {.epochs = 4, .validation = 0})));
}

TEST_CASE("A score is the weighted mean loss and accuracy") {
  const Eigen::VectorXf weights = noise(700, 1, 3).col(0).cwiseAbs();
  const Dataset data = clouds(700, 4, 3, 1).weighted(weights);
  const Model model = fit(hidden, data, Sgd{}, {.epochs = 1});
  const Matrix probabilities = model.predict(inputs(data));
  const Eigen::VectorXi labels = model.classify(inputs(data));
  Score expected;
  for (int r = 0; r < 700; ++r) {
    const double share = weights[r] / data.total_weight();
    expected.loss -= share * std::log(probabilities(r, r % 3));
    expected.accuracy += labels[r] == r % 3 ? share : 0;
  }
  CHECK(std::abs(score(model, data).loss - expected.loss) < 1e-6);
  CHECK(std::abs(score(model, data).accuracy - expected.accuracy) < 1e-9);
}
