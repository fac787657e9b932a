// troupe compare

#include "troupe/analysis/compare.hpp"
#include "device.hpp"
#include "files.hpp"
#include "pages.hpp"
#include "progress.hpp"
#include "training.hpp"
#include "troupe/compare/results_file.hpp"

namespace troupe::cli {
namespace {

std::string show(double score, Metric metric) {
  if (metric == Metric::accuracy || std::isnan(score)) return fixed(100 * score, 2);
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
  const Metric metric = comparison.measure();
  std::vector<Axis> axes = comparison.axes();
  if (axes.empty()) axes = {Axis::method};
  std::vector<std::vector<std::string>> rows(1);
  for (const Axis axis : axes) rows[0].emplace_back(name_of(axis));
  rows[0].insert(rows[0].end(), {"runs", "mean", "min", "max", "std", "parameters", "seconds"});
  for (const Standing& standing : comparison.standings()) {
    std::vector<std::string>& row = rows.emplace_back();
    for (const Axis axis : axes) row.push_back(text_of(standing.variant, axis));
    const auto [mean, min, max, deviation] = standing.summary;
    row.insert(row.end(), {message(standing.scores.size()), show(mean, metric), show(min, metric),
                           show(max, metric), show(deviation, metric), message(standing.parameters),
                           fixed(standing.train_seconds, 2)});
  }
  std::string text =
      message("Test ", about(metric).title, metric == Metric::accuracy ? " in percent" : "", '\n',
              aligned(rows, axes.size()));
  if (const auto test = comparison.paired_test()) {
    text += message("\nFriedman test of all ", test->variants, " variants, paired by ", test->seeds,
                    " seeds: p = ", test->shown_p(), ", ", test->verdict(), '\n');
  }
  const std::vector<RankTest> contests = comparison.contests();
  if (contests.empty()) return text;
  rows = {{"among", "groups", "H", "p", "verdict"}};
  for (const RankTest& contest : contests) {
    const std::string size = label_of(contest.size, axes);
    rows.push_back({size.empty() ? "all" : size, message(contest.standings.size()),
                    fixed(contest.h, 2), contest.shown_p(), contest.verdict()});
  }
  return text + "\nKruskal-Wallis test, unpaired, at p < 0.05\n" + aligned(rows, 1);
}

/// A line for each run. Large networks go first, so the pace so far would not tell the time left.
void report_progress(CompareOptions& options, const std::string& file) {
  struct Plan {
    Index done, runs;
    std::vector<Axis> axes;
    Metric metric;
    Stopwatch watch{};
  };
  const auto plan = std::make_shared<Plan>();
  options.on_start = [=](Index found, const Comparison& planned) {
    *plan = {found, std::ssize(planned.runs), planned.axes(), planned.measure()};
    notice("Comparing ", plan->runs, " runs; ", file, " keeps their results and has ", found);
  };
  options.on_run = [plan](const Run& run) {
    const std::string label = label_of(run.variant, plan->axes);
    const Outcome& outcome = run.outcome;
    notice('[', ++plan->done, '/', plan->runs, " after ", minutes(plan->watch.seconds()), "] ",
           label, label.empty() ? "" : ", ", "seed ", run.seed, ": ",
           outcome.failure.empty() ? show(outcome.score, plan->metric) : outcome.failure);
  };
}

}  // namespace

std::vector<std::string> metric_names() {
  std::vector<std::string> names;
  names.reserve(all_metrics.size());
  for (const AboutMetric& one : all_metrics) names.emplace_back(one.name);
  return names;
}

void compare(const Options& given) {
  const AnyDevice device = open_device(given.device);
  Options options = given;
  const std::string file = options.checkpoint.emplace(given.checkpoint.value_or("compare.jsonl"));
  const auto inputs = training_inputs(options);
  if (!follows) {
    expect_output("--checkpoint", file, inputs);
    expect_pages(options, inputs);
  }
  const TrainingData data = read_training_data(options);

  CompareOptions how{.threads = options.device.threads, .ranks = options.device.ranks};
  for (const AboutMetric& one : all_metrics) {
    if (one.name == options.metric) how.metric = one.metric;
  }
  Settings first;
  how.on_data = [&](const Prepared& job) {
    describe_columns(data, job, options.data.path);
    first = job.choice.resolved.settings;
  };
  how.on_notice = notice<std::string>;
  if (!follows) how.store = results_file(file, options.device.name);
  report_progress(how, file);
  const Comparison comparison = troupe::compare(data, options.grid, how, device);
  if (follows) return;

  const auto has_failed = [](const Run& run) { return !run.outcome.failure.empty(); };
  const Index failed = std::ranges::count_if(comparison.runs, has_failed);
  if (failed == std::ssize(comparison.runs)) throw Error(comparison.runs[0].outcome.failure);
  print(options.json  ? json_of(comparison).dump() + '\n'
        : options.csv ? csv_of(comparison)
                      : text_of(comparison));
  write_comparison_pages(options, first, comparison);
  if (failed > 0)
    fail("compare", failed, " of ", comparison.runs.size(), " runs failed, and are left out");
}

}  // namespace troupe::cli
