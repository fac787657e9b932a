#include "troupe/analysis/statistics.hpp"

#include "analysis/reference.hpp"
#include "support/catch.hpp"

namespace troupe::test::statistics_test {
namespace {

using Groups = std::vector<std::vector<double>>;

bool near(double found, double expected) { return std::abs(found - expected) <= 1e-8 * expected; }

/// The first `count` values of one of a sample's six groups of five.
std::vector<double> group(Index sample, Index number, Index count = 5) {
  const auto first = sklearn::samples.begin() + 30 * sample + 5 * number;
  return {first, first + count};
}

TEST_CASE("H and p match SciPy's, with and without ties") {
  std::size_t i = 0;
  for (Index sample = 0; sample < 3; ++sample) {
    for (Groups groups{group(sample, 0)}; groups.size() < 6; ++i) {
      groups.push_back(group(sample, std::ssize(groups)));
      const auto [h, p] = kruskal_wallis(groups);
      CAPTURE(sample, groups.size(), h, p);
      CHECK(near(h, sklearn::kruskal_h.at(i)));
      CHECK(near(p, sklearn::kruskal_p.at(i)));
    }
  }
  const auto [h, p] = kruskal_wallis({group(1, 0, 1), group(1, 3, 3), group(1, 5)});
  CHECK(near(h, sklearn::kruskal_uneven[0]));
  CHECK(near(p, sklearn::kruskal_uneven[1]));
}

TEST_CASE("The paired test matches SciPy's, with and without ties") {
  for (Index sample = 0; sample < 3; ++sample) {
    Groups blocks(5);
    for (Index number = 0; number < 30; ++number)
      blocks[number % 5].push_back(group(sample, number / 5)[number % 5]);
    const auto [q, p] = friedman(blocks);
    CHECK(near(q, sklearn::friedman.at(2 * sample)));
    CHECK(near(p, sklearn::friedman.at(2 * sample + 1)));
  }
  CHECK(std::isnan(friedman({{1, 1}, {2, 2}}).p));
}

TEST_CASE("Equal results have no H and no p, as in SciPy") {
  const auto [h, p] = kruskal_wallis({{1, 1}, {1, 1, 1}});
  CHECK(std::vector<double>{1.0 * std::isnan(h), 1.0 * std::isnan(p)} ==
        sklearn::kruskal_equal_is_nan);
  CHECK(kruskal_wallis({{1, 2}, {2, 1}}).p == 1);
}

TEST_CASE("The chi-squared tail holds far out and for many groups") {
  CHECK(near(chi_squared_tail(0.001, 1), sklearn::tails[0]));
  CHECK(near(chi_squared_tail(300, 5), sklearn::tails[1]));
  CHECK(near(chi_squared_tail(1700, 1601), sklearn::tails[2]));
  CHECK(near(chi_squared_tail(2100, 2000), sklearn::tails[3]));
}

TEST_CASE("What cannot be ranked is refused") {
  CHECK_THROWS_WITH(kruskal_wallis(Groups{{1, 2}}), says("the number of groups is 1"));
  CHECK_THROWS_WITH(kruskal_wallis(Groups{{1}, {}}), says("the size of a group is 0"));
  CHECK_THROWS_WITH(kruskal_wallis(Groups{{1}, {std::nan("")}}), says("a value is nan"));
}

TEST_CASE("A summary has the sample's deviation") {
  const auto [mean, min, max, deviation] = summarise({4, 1, 7});
  CHECK(std::vector{mean, min, max, deviation} == std::vector<double>{4, 1, 7, 3});
  CHECK(std::isnan(summarise({4}).deviation));
}

}  // namespace
}  // namespace troupe::test::statistics_test
