#include "troupe/train/schedule.hpp"

#include <cmath>
#include <vector>

#include "support/catch.hpp"

using namespace troupe;
using troupe::test::says;

namespace {

/// The rate, from 1, at a step of a run with one step an epoch.
float rate_at(const Schedule& schedule, int step, int steps) {
  return schedule({1, step, steps, step, steps, {}});
}

float rate_after(const Schedule& schedule, const std::vector<double>& losses) {
  return schedule({1, 0, 1, static_cast<int>(losses.size()), 100, losses});
}

}  // namespace

TEST_CASE("Constant keeps the rate") { CHECK(rate_after(Constant{}, {1, 2, 3, 4, 5}) == 1); }

TEST_CASE("Plateau lowers the rate after three epochs in a row without a lower loss") {
  CHECK(rate_after(Plateau{}, {}) == 1);
  CHECK(rate_after(Plateau{}, {5, 5, 6}) == 1);
  CHECK(rate_after(Plateau{}, {5, 5, 6, 5.5}) == 0.1F);
  CHECK(rate_after(Plateau{}, {5, 6, 6, 4, 6, 6}) == 1);
  CHECK(rate_after(Plateau{}, {5, 6, 6, 6, 6, 6}) == 0.1F);
  CHECK(rate_after(Plateau{}, {5, 6, 6, 6, 6, 6, 6}) == 0.1F * 0.1F);
  CHECK(rate_after(Plateau{}, {5, 6, 6, 6, 1}) == 0.1F);
}

TEST_CASE("Plateau stops at its floor, and never raises the rate to it") {
  const std::vector<double> flat(50, 1);
  CHECK(rate_after(Plateau{}, flat) == 1e-4F);
  CHECK(rate_after(Plateau{.floor = 2}, flat) == 1);
}

TEST_CASE("Phases share the epochs equally") {
  const Phases phases{{1, 0.5F, 0.25F}};
  std::vector<float> rates(6);
  for (int epoch = 0; epoch < 6; ++epoch) rates[epoch] = rate_at(phases, epoch, 6);
  CHECK(rates == std::vector<float>{1, 1, 0.5F, 0.5F, 0.25F, 0.25F});
  CHECK(rate_at(phases, 0, 1) == 1);
}

TEST_CASE("LinearDecay rises, then falls, and wastes no step at a rate of 0") {
  const LinearDecay decay{.warm_up = 0.2};
  const std::vector<float> sixteenths{4, 12, 15, 13, 11, 9, 7, 5, 3, 1};
  for (int step = 0; step < 10; ++step) {
    CHECK(std::abs(rate_at(decay, step, 10) - sixteenths[step] / 16) < 1e-6);
  }
  CHECK(rate_at(LinearDecay{.warm_up = 0}, 0, 2) == 0.75F);
}

TEST_CASE("Schedules name a bad setting") {
  CHECK_THROWS_WITH(rate_at(Plateau{.patience = 0}, 0, 1), says("patience is 0"));
  CHECK_THROWS_WITH(rate_at(Plateau{.factor = 2}, 0, 1), says("factor is 2"));
  CHECK_THROWS_WITH(rate_at(Phases{{}}, 0, 1), says("the number of factors is 0"));
  CHECK_THROWS_WITH(rate_at(LinearDecay{1}, 0, 1), says("warm_up is 1"));
}
