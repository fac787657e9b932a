// Comparisons, and the file that lets them resume.

#include "troupe/compare/results_file.hpp"
#include "troupe/analysis/compare.hpp"

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/training.hpp"

namespace troupe::test::results_file_test {
namespace {

struct Experiment : Folder {
  Split rows = split(clouds(120, 5, 3, 1), 0.3, 0);
  Problem problem = problem_of(rows.kept, rows.held_out);
  Recipe recipe{.members = 2, .hidden = {6}, .options = {.epochs = 3, .batch = 20}};
  Grid grid{.method = {Method::kwta, Method::moe}, .seeds = {1, 2, 3}};
  int made = 0;

  /// It is interrupted once it has made `most` runs.
  Comparison resume(int most = -1) {
    made = 0;
    const auto count = [&](const Run&) {
      if (++made == most) throw std::runtime_error("interrupted");
    };
    return compare(grid, recipe, problem,
                   {.threads = 1, .store = results_file(*this / "runs", problem), .on_run = count});
  }
};

/// All that does not depend on the clock.
Json facts(const Comparison& comparison) {
  Json all;
  for (Run run : comparison.runs) {
    run.outcome.train_seconds = 0;
    all.push_back(results::store(run));
  }
  return all;
}

TEST_CASE_METHOD(Experiment, "Each run scores what its own fit would, on any number of threads") {
  const Comparison comparison = compare(grid, recipe, problem, {.threads = 3});
  REQUIRE(comparison.runs.size() == 6);
  for (const auto& [variant, seed, outcome] : comparison.runs) {
    Recipe own = varied(recipe, variant);
    own.options.seed = seed;
    const Model model = fit(own, rows.kept);
    CHECK(std::abs(outcome.score - score(model, rows.held_out).accuracy) < 1e-12);
    CHECK(outcome.parameters == model.parameters());
    CHECK(outcome.steps() == 3 * 4);
    CHECK(outcome.expert_shares.size() == (model.has_gate() ? 2 : 0));
  }
  CHECK(facts(comparison) == facts(compare(grid, recipe, problem, {.threads = 1})));
}

TEST_CASE_METHOD(Experiment, "An interrupted grid resumes, even from a line that was cut short") {
  CHECK_THROWS_WITH(resume(4), "interrupted");
  const std::string text = read("runs");
  write("runs", text.substr(0, text.size() - 20));
  const Comparison resumed = resume();
  CHECK(made == 3);
  CHECK(facts(resumed) == facts(compare(grid, recipe, problem)));
  CHECK(facts(resume()) == facts(resumed));
  CHECK(made == 0);
  grid.seeds.push_back(4);
  resume();
  CHECK(made == 2);
}

TEST_CASE_METHOD(Experiment, "A result is not used for another recipe or other data") {
  grid = {.seeds = {1}};
  const std::vector<std::function<void()>> changes{
      [] {},
      [&] { recipe.optimizer = Sgd{.rate = 0.05F}; },
      [&] { recipe.optimizer = Sgd{.rate = 0.05F, .momentum = 0.5F}; },
      [&] { recipe.hidden.push_back(4); },
      [&] { recipe.bagging = ProbablyOut{}; },
      [&] { recipe.bagging = ProbablyOut{.keep = 0.7}; },
      [&] { recipe.options.schedule = LinearDecay{}; },
      [&] { recipe.options.best = Best::last; },
      [&] { problem.test_inputs(3, 2) += 1; },
      [&] { problem.training = rows.held_out; }};
  for (const auto& change : changes) {
    CAPTURE(&change - changes.data());
    change();
    resume();
    CHECK(made == 1);
  }
}

TEST_CASE_METHOD(Experiment, "A run that fails is reported, and is not stored") {
  recipe.optimizer = Sgd{.rate = 1e30F};
  const Comparison comparison = resume();
  CHECK_THAT(comparison.runs[0].outcome.failure, says("diverged"));
  CHECK(comparison.standings().empty());
  CHECK(read("runs") == results::first_line);
}

TEST_CASE_METHOD(Experiment, "A fitter that reports no epochs has its results kept too") {
  const auto fitter = [&](const Recipe& varied, const Dataset& data, int) {
    ++made;
    return fit(Sequential{Dense{3}}, data, Sgd{}, {.epochs = 1, .seed = varied.options.seed});
  };
  const auto run = [&] {
    return compare(trials_of(grid, recipe, Task::classification), Task::classification,
                   [&](std::uint64_t) { return problem; }, fitter,
                   {.threads = 1, .store = results_file(*this / "runs", problem)});
  };
  const Json first = json_of(run());
  CHECK_FALSE(first["runs"][0].contains("steps"));
  CHECK(json_of(run()).dump() == first.dump());
  CHECK(made == 6);
}

TEST_CASE_METHOD(Experiment, "/dev/null keeps nothing, and no other device is taken") {
  CHECK(compare(grid, recipe, problem, {.store = results_file("/dev/null", problem)}).runs.size() ==
        6);
  CHECK_THROWS_WITH(results_file("/dev/zero", problem), says("does not hold the results"));
}

TEST_CASE_METHOD(Experiment, "Another kind of file is left alone") {
  write("runs", "age,weight\n");
  CHECK_THROWS_WITH(resume(), says("does not hold the results of a comparison"));
  CHECK(read("runs") == "age,weight\n");
}

}  // namespace
}  // namespace troupe::test::results_file_test
