// The masks that the device draws. Bounds are five standard errors.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "support/catch.hpp"
#include "support/noise.hpp"
#include "troupe/cpu/device.hpp"
#include "troupe/layers/dropout.hpp"
#include "troupe/samplers/probably_out.hpp"
#include "troupe/samplers/scale_out.hpp"
#include "troupe/samplers/single_out.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

constexpr Index rows = 1000;
constexpr Index groups = 101;
const double five_errors = 5 / std::sqrt(rows * groups);

struct Where {
  Index node = 0;
  Index member = 0;
  int step = 0;
  Index layer = 0;
};

/// One node's masks, by sample and group: the gradient that ones give it.
Matrix masks(const auto& sampler, Where where = {}) {
  Cpu device;
  for (int step = 0; step < where.step; ++step) device.step(0, 0, [] {});
  const Index width = sampler.nodes() * groups;
  const Matrix ones = Matrix::Ones(rows, 2 * groups);
  Matrix all(rows, 2 * width);
  device.sample_gradient(sampler, Stream(3).fork(where.layer),
                         side_by_side(ones.data(), 2, rows, groups, ones.cols()),
                         side_by_side(all.data(), 2, rows, width, all.cols()));
  return all.middleCols(where.member * width + where.node * groups, groups);
}

double share(const auto& condition) { return condition.template cast<double>().mean(); }

bool has_chance(const auto& condition, double chance) {
  return std::abs(share(condition) - chance) <= five_errors * std::sqrt(chance * (1 - chance));
}

bool unrelated(const Matrix& a, const Matrix& b) {
  return std::abs(correlation(values(a), values(b))) < 5 / std::sqrt(a.size());
}

double normal_below(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

}  // namespace

TEST_CASE("ProbablyOut keeps each node by its own toss") {
  const double keep = GENERATE(0.1, 0.5, 0.9, 1.0);
  // Every pattern of four nodes has its binomial chance.
  Matrix pattern = Matrix::Zero(rows, groups);
  for (Index node = 0; node < 4; ++node) {
    const Matrix mask = masks(ProbablyOut{.group = 4, .keep = keep}, {.node = node});
    CHECK((mask.array() == 0 || mask.array() == 1).all());
    pattern = 2 * pattern + mask;
  }
  for (unsigned bits = 0; bits < 16; ++bits) {
    const int kept = std::popcount(bits);
    CAPTURE(keep, bits);
    CHECK(has_chance(pattern.array() == static_cast<float>(bits),
                     std::pow(keep, kept) * std::pow(1 - keep, 4 - kept)));
  }
}

TEST_CASE("SingleOut picks exactly one node, uniformly") {
  const int group = GENERATE(1, 2, 3, 4, 7);
  Matrix total = Matrix::Zero(rows, groups);
  for (Index node = 0; node < group; ++node) {
    const Matrix mask = masks(SingleOut{group}, {.node = node});
    CHECK(has_chance(mask.array() == 1, 1.0 / group));
    total += mask;
  }
  CHECK(total.isOnes(0));
}

TEST_CASE("ScaleOut draws from a clamped normal") {
  const ScaleOut sampler = GENERATE(ScaleOut{4, 0.5}, ScaleOut{2, 0.3}, ScaleOut{16, 0.8});
  const Eigen::ArrayXXf mask = masks(sampler);
  const double mean = sampler.group * sampler.keep;
  const double deviation = std::sqrt(mean * (1 - sampler.keep));
  CHECK((mask >= 0 && mask <= 2 * sampler.mean()).all());
  CHECK(has_chance(mask == 0, normal_below(-mean / deviation)));
  CHECK(has_chance(mask == 2 * sampler.mean(), normal_below(-mean / deviation)));
  for (const double z : {-0.9, -0.3, 0.0, 0.5, 0.9}) {
    CHECK(has_chance(mask < static_cast<float>(mean + z * deviation), normal_below(z)));
  }
  CHECK(std::abs(share(mask) - sampler.mean()) < five_errors * deviation);
}

TEST_CASE("Dropout zeroes at its rate and scales the rest") {
  const float rate = GENERATE(0.0F, 0.2F, 0.5F);
  const Eigen::ArrayXXf mask = masks(Dropout{rate});
  CHECK(has_chance(mask == 0, rate));
  CHECK((mask == 0 || mask == 1 / (1 - rate)).all());
}

TEMPLATE_TEST_CASE("Masks are independent across samples, groups, members, steps and layers", "",
                   ProbablyOut, SingleOut, ScaleOut, Dropout) {
  const TestType sampler{};
  const Matrix mask = masks(sampler);
  CHECK(same_bits(mask, masks(sampler)));
  for (const Index lag : {1, 2, 4, 8, 16, 64}) {
    CAPTURE(lag);
    CHECK(unrelated(mask.topRows(rows - lag), mask.bottomRows(rows - lag)));
    CHECK(unrelated(mask.leftCols(groups - lag), mask.rightCols(groups - lag)));
  }
  const std::vector<Matrix> others{mask,
                                   masks(sampler, {.member = 1}),
                                   masks(sampler, {.step = 1}),
                                   masks(sampler, {.step = 2}),
                                   masks(sampler, {.layer = 1}),
                                   masks(sampler, {.member = 1, .step = 1})};
  for (std::size_t a = 0; a < others.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      CAPTURE(a, b);
      CHECK(unrelated(others[a], others[b]));
    }
  }
}
