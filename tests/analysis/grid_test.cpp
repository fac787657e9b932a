#include "troupe/compare/grid.hpp"

#include "support/catch.hpp"
#include "troupe/compare/comparison.hpp"

namespace troupe::test::grid_test {
namespace {

using Labels = std::vector<std::string>;

/// Each run scores its place in the grid.
Comparison planned(const Grid& grid, const Recipe& base, Task task = Task::classification) {
  Comparison comparison{task};
  for (const auto& [variant, recipe, given] : trials_of(grid, base, task)) {
    comparison.runs.push_back(
        {variant, recipe.options.seed, {.score = static_cast<double>(comparison.runs.size())}});
  }
  return comparison;
}

Labels labels_of(const Comparison& comparison) {
  Labels all;
  for (const Standing& standing : comparison.standings()) {
    all.push_back(label_of(standing.variant, comparison.axes()));
  }
  return all;
}

TEST_CASE("A value multiplies only the combinations that it applies to") {
  const Grid methods{.method = {Method::kwta, Method::moe_hard, Method::single},
                     .members = {2, 3},
                     .delay = {0, 3}};
  CHECK(labels_of(planned(methods, kwta_paper())) ==
        Labels{"kwta, members 2, delay 0", "kwta, members 2, delay 3", "kwta, members 3, delay 0",
               "kwta, members 3, delay 3", "moe-hard, members 2", "moe-hard, members 3",
               "single, members 1"});
  CHECK_THROWS_WITH(planned(methods, kwta_paper(), Task::regression),
                    says("`delay`: does not apply to regression"));

  const Grid samplers{.bagging = {Bagging::none, Bagging::dropout, Bagging::single, Bagging::scale},
                      .dropout = {0.2F, 0.4F},
                      .average_every = {1, 5}};
  CHECK(labels_of(planned(samplers, bagging_paper())) ==
        Labels{"bagging none", "bagging dropout, dropout 0.2", "bagging dropout, dropout 0.4",
               "bagging single, average_every 1", "bagging single, average_every 5",
               "bagging scale"});
}

TEST_CASE("A width is that of every hidden layer, or a convolutional network's factor") {
  CHECK(varied(bagging_paper(), {.width = 32}).hidden == std::vector<Index>{32, 32});
  CHECK(varied(bagging_paper_cnn(), {.width = 0.5}).cnn == 0.5);
  CHECK_THROWS_WITH(varied(bagging_paper(), {.width = 0.5}), says("width is 0.5"));
}

TEST_CASE("Variants of one size are tested together") {
  Grid grid{.method = {Method::kwta, Method::cooperative}, .members = {2, 5}, .seeds = {1, 2}};
  const std::vector<RankTest> contests = planned(grid, kwta_paper()).contests();
  REQUIRE(contests.size() == 2);
  CHECK(contests[1].size.members == 5);
  CHECK(contests[1].standings == std::vector<std::size_t>{1, 3});
  CHECK(contests[1].h == kruskal_wallis({{2, 3}, {6, 7}}).h);

  grid.method.clear();
  const std::vector<RankTest> sizes = planned(grid, kwta_paper()).contests();
  REQUIRE(sizes.size() == 1);
  CHECK_FALSE(sizes[0].size.members);
  grid.seeds = {1};
  CHECK(planned(grid, kwta_paper()).contests().empty());
}

TEST_CASE("A variant's runs count together wherever they stand") {
  Comparison comparison = planned({.members = {2, 5}, .seeds = {1, 2}}, kwta_paper());
  std::ranges::stable_sort(comparison.runs, {}, &Run::seed);
  const std::vector<Standing> standings = comparison.standings();
  REQUIRE(standings.size() == 2);
  CHECK(standings[1].scores == std::vector<double>{2, 3});
}

TEST_CASE("A grid is checked before anything runs") {
  const auto check = [](const Grid& grid) { planned(grid, kwta_paper()); };
  CHECK_THROWS_WITH(check({.members = {2, 0}}), says("members is 0"));
  CHECK_THROWS_WITH(check({.keep = {0.5, 1.5}}), says("keep is 1.5"));
  CHECK_THROWS_WITH(check({.seeds = {}}), says("the number of seeds is 0"));
  CHECK_THROWS_WITH(check({.seeds = {3, 4, 3}}), says("seed 3 is listed twice"));
  const std::vector<int> many(200, 1);
  CHECK_THROWS_WITH(check({.delay = many, .group = many}), says("too many combinations"));
}

}  // namespace
}  // namespace troupe::test::grid_test
