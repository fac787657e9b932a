#include "troupe/core/random.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include "support/catch.hpp"

using namespace troupe;

TEST_CASE("Seeds, forks and their order all give different streams") {
  std::set<std::uint64_t> seen;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    for (Index path = 0; path < 400; ++path) {
      const Stream stream = Stream(seed).fork(path / 20).fork(path % 20);
      seen.insert(std::uint64_t{stream.bits(0U)} << 32 | stream.bits(1U));
    }
  }
  CHECK(seen.size() == 20 * 400);
}

TEST_CASE("Neighbouring positions and draws are jointly uniform") {
  const auto [step, draw] = GENERATE(table<std::uint32_t, int>({{1, 0}, {128, 0}, {0, 1}, {0, 2}}));
  const auto sixteenth = [](std::uint32_t position, int which) {
    return static_cast<std::size_t>(16 * Draws<float>{Stream(1), position}.uniform(which));
  };
  std::array<double, 256> cells{};
  for (std::uint32_t i = 0; i < 256'000; ++i) {
    ++cells.at(16 * sixteenth(i, 0) + sixteenth(i + step, draw));
  }
  double chi_square = 0;
  for (const double count : cells) chi_square += std::pow(count - 1000, 2) / 1000;
  // Five deviations of a chi-square with 255 degrees of freedom.
  CHECK(chi_square < 255 + 5 * std::sqrt(510));
}

TEST_CASE("The normal table holds the quantiles of equal steps") {
  const auto table = normal_quantiles();
  double worst = 0;
  for (double middle = 0.5; const float z : table) {
    worst = std::max(worst, std::abs(std::erfc(-z / std::numbers::sqrt2) / 2 - middle++ / 4096));
  }
  CHECK(table.size() == 4096);
  CHECK(worst < 1e-7);
}

TEST_CASE("A shuffle gives every order the same chance") {
  std::map<std::array<int, 4>, int> orders;
  for (Index i = 0; i < 24'000; ++i) {
    std::array order{0, 1, 2, 3};
    shuffle(std::span<int>(order), Stream(1).fork(i));
    ++orders[order];
  }
  CHECK(orders.size() == 24);
  for (const auto& entry : orders) CHECK(std::abs(entry.second - 1000) < 5 * std::sqrt(1000));
}
