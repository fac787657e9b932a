// troupe compare

#include "troupe/analysis/compare.hpp"
#include "files.hpp"
#include "pages.hpp"
#include "progress.hpp"
#include "recipe_options.hpp"
#include "training_data.hpp"
#include "troupe/compare/results_file.hpp"

namespace troupe::cli {
namespace {

/// Fills in what a comparison cannot do without: test rows, and something to compare.
Options completed(Options options) {
  if (!options.holdout && (options.target ? !options.test : !training_files(options).test)) {
    notice(
        "There is no test data, so each seed holds out 20% of the rows; --holdout changes that.");
    options.holdout = 0.2;
  }
  if (options.target && options.test && std::filesystem::is_fifo(*options.test)) {
    fail("--test", *options.test, " is a pipe; expected a file, which each seed reads anew");
  }
  Grid& grid = options.recipe.grid;
  if (grid.method.empty() && combinations(grid).size() == 1) {
    grid.method = {Method::kwta, Method::cooperative, Method::independent, Method::moe,
                   Method::single};
  }
  options.checkpoint = options.checkpoint.value_or("compare.jsonl");
  return options;
}

/// An accuracy in percent, or an RMSE.
std::string show(double score, Task task) {
  if (task == Task::classification || std::isnan(score)) return fixed(100 * score, 2);
  return message(std::setprecision(5), score);
}

/// The first `names` columns are set left, and the others right.
std::string aligned(const std::vector<std::vector<std::string>>& rows, std::size_t names) {
  std::vector<std::string> lines(rows.size());
  for (std::size_t c = 0; c < rows[0].size(); ++c) {
    std::size_t width = 0;
    for (const auto& row : rows) width = std::max(width, row[c].size());
    for (std::size_t r = 0; r < rows.size(); ++r) {
      lines[r] += message(c == 0 ? "" : "  ", c < names ? std::left : std::right,
                          std::setw(static_cast<int>(width)), rows[r][c]);
    }
  }
  return joined(lines, "\n") + '\n';
}

std::string text_of(const Comparison& comparison) {
  const Task task = comparison.task;
  std::vector<Axis> axes = comparison.axes();
  if (axes.empty()) axes = {Axis::method};
  std::vector<std::vector<std::string>> rows(1);
  for (const Axis axis : axes) rows[0].emplace_back(name_of(axis));
  rows[0].insert(rows[0].end(), {"runs", "mean", "min", "max", "std", "parameters", "seconds"});
  for (const Standing& standing : comparison.standings()) {
    std::vector<std::string>& row = rows.emplace_back();
    for (const Axis axis : axes) row.push_back(text_of(standing.variant, axis));
    const auto [mean, min, max, deviation] = standing.summary;
    row.insert(row.end(), {message(standing.scores.size()), show(mean, task), show(min, task),
                           show(max, task), show(deviation, task), message(standing.parameters),
                           fixed(standing.train_seconds, 2)});
  }
  std::string text = message(task == Task::regression ? "Test RMSE" : "Test accuracy in percent",
                             '\n', aligned(rows, axes.size()));
  const std::vector<RankTest> contests = comparison.contests();
  if (contests.empty()) return text;
  rows = {{"among", "groups", "H", "p", "verdict"}};
  for (const RankTest& contest : contests) {
    const std::string size = label_of(contest.size, axes);
    rows.push_back({size.empty() ? "all" : size, message(contest.standings.size()),
                    fixed(contest.h, 2), contest.shown_p(), contest.verdict()});
  }
  return text + "\nKruskal-Wallis test, at p < 0.05\n" + aligned(rows, 1);
}

/// A line for each run. Large networks go first, so the pace so far would not tell the time left.
void report_progress(CompareOptions& options, const std::string& file,
                     const std::vector<Trial>& trials, Task task) {
  Comparison planned{task};
  for (const Trial& trial : trials) planned.runs.push_back({trial.variant});
  const auto done = std::make_shared<Index>();
  options.on_start = [=](Index found, Index runs) {
    notice("Comparing ", runs, " runs; ", file, " keeps their results and has ", found);
    *done = found;
  };
  options.on_run = [=, axes = planned.axes(), runs = trials.size(),
                    watch = Stopwatch()](const Run& run) {
    const std::string label = label_of(run.variant, axes);
    const Outcome& outcome = run.outcome;
    notice('[', ++*done, '/', runs, " after ", minutes(watch.seconds()), "] ", label,
           label.empty() ? "" : ", ", "seed ", run.seed, ": ",
           outcome.failure.empty() ? show(outcome.score, task) : outcome.failure);
  };
}

}  // namespace

void compare(const Options& given) {
  const Device device(given.device);
  const Options options = completed(given);
  const auto inputs = training_inputs(options);
  if (!follows) {
    expect_output("--checkpoint", *options.checkpoint, inputs);
    expect_pages(options, inputs);
  }
  const Source source = read_source(options);
  const std::vector<Trial> trials = trials_of(options.recipe.grid, source.recipe, source.task);
  expect_applies(options.recipe, trials);

  const auto problems = [&](std::uint64_t seed) {
    const TrainingData data = source.for_seed(seed);
    Problem problem = problem_of(data.training, data.test);
    problem.finish = data.finish;
    return problem;
  };
  const auto fitter = [&](const Recipe& recipe, const Dataset& data, int threads) {
    return device.on_threads(threads).fit(recipe, data);
  };
  CompareOptions how{// A GPU takes one run at a time.
                     .threads = options.device.name == "cuda" ? 1 : options.device.threads,
                     .ranks = options.device.ranks};
  if (!follows) {
    how.store = results_file(*options.checkpoint, problems(0),
                             TROUPE_VERSION + options.device.name + source.context);
  }
  report_progress(how, *options.checkpoint, trials, source.task);
  const Comparison comparison = troupe::compare(trials, source.task, problems, fitter, how);
  if (follows) return;

  const auto has_failed = [](const Run& run) { return !run.outcome.failure.empty(); };
  const Index failed = std::ranges::count_if(comparison.runs, has_failed);
  if (failed == std::ssize(trials)) throw Error(comparison.runs[0].outcome.failure);
  print(options.json  ? json_of(comparison).dump() + '\n'
        : options.csv ? csv_of(comparison)
                      : text_of(comparison));
  write_comparison_pages(options, source.recipe, comparison);
  if (failed > 0) fail("compare", failed, " of ", trials.size(), " runs failed, and are left out");
}

}  // namespace troupe::cli
