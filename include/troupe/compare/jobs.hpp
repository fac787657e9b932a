#pragma once

// Comparisons in which each run is a whole job of `train`.

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "troupe/compare/runs.hpp"
#include "troupe/job/train.hpp"

namespace troupe::comparing {

/// Tells one job's data from any other: all of its rows, and the test rows as this job sees them.
class DataMark {
 public:
  explicit DataMark(const TrainingData& data) {
    data.arrays ? add(*data.arrays) : add(*data.table);
  }

  void add(SampleView x) {
    for (Index r = 0; r < x.rows(); ++r) {
      x.floats ? add(x.floats.row(0, r), x.cols()) : add(x.bytes.row(0, r), x.cols());
      if (x.doubles) add(x.doubles.row(0, r), x.cols());
    }
  }

  template <class T>
  void add(const T* values, Index count) {
    mark_ = fingerprint({reinterpret_cast<const char*>(values), count * sizeof(T)}, mark_);
  }

  std::string text() const { return message(std::hex, mark_); }

 private:
  void add(const std::string& text) { add(text.c_str(), std::ssize(text) + 1); }

  void add(const Dataset& data) {
    const SampleView x = data.inputs().view();
    add(message(x.rows(), ' ', x.cols(), ' ', describe(data.inputs().image()), ' ',
                exactly(data.inputs().scale())));
    add(x);
    const MatrixOf<double> targets = targets_of(data);
    add(targets.data(), targets.size());
    add(data.targets().data(), data.targets().size());
    for (const int row : data.rows())
      add(std::array<double, 2>{static_cast<double>(row), data.weight(row)}.data(), 2);
    if (const Matrix* weights = data.member_weights()) add(weights->data(), weights->size());
  }

  void add(const Table& table) {
    add(message(table.rows, ' ', table.spelling.exact, ' ',
                formatting::joined(table.spelling.missing, ",")));
    for (const Column& column : table.columns) {
      add(message(column.name, ' ', static_cast<int>(column.type), column.declared, column.ignored,
                  column.unusable));
      for (const Word& word : column.words) add(word.text);
      for (Index row = 0; row < column.values.size(); ++row)
        add(std::array{column.values[row]}.data(), 1);
    }
  }

  std::uint64_t mark_ = fingerprint("");
};

/// Fills in what a comparison cannot do without: test rows, and something to compare.
inline Grid completed(Grid grid, const TrainingData& data, std::vector<std::string>& notices) {
  if (grid.holdout.empty() && !data.test) {
    notices.emplace_back(
        "There is no test data, so each seed holds out 20% of the rows; `holdout` changes that.");
    grid.holdout = {0.2};
  }
  if (data.test_once) fail("`test`", "is a pipe; expected a file, which each run reads anew");
  if (grid.method.empty() && combinations(grid).size() == 1) {
    grid.method = {Method::kwta, Method::cooperative, Method::independent, Method::moe,
                   Method::single};
  }
  return grid;
}

inline Comparison jobs(const TrainingData& data, const Grid& given, CompareOptions options,
                       const AnyDevice& device) {
  std::vector<std::string> notices;
  const auto note = [&](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      if (std::ranges::count(notices, text) == 0) notices.push_back(text);
    }
  };
  const std::vector<Trial> trials =
      trials_of(completed(given, data, notices), [&](const Settings& settings) {
        Choice choice = choose(data, settings);
        note(choice.notices);
        return std::pair(std::move(choice.recipe), std::move(choice.resolved));
      });

  // The first job shows what is wrong with the data, before any runs.
  DataMark mark(data);
  Task task{};
  {
    const Prepared first = prepare(data, choose(data, trials[0].given));
    const Truth truth = first.test()([&](SampleView x) {
      if (!trials[0].given.holdout) mark.add(x);
    });
    if (!trials[0].given.holdout)
      mark.add(truth.targets.values.data(), truth.targets.values.size());
    task = first.training.task();
    note(first.notices);
    if (trials[0].given.holdout) note({"Each run is scored on " + held_out_in(first) + '.'});
    note(notices_of(matched_to(first.outline, truth), first.outline.labels));
    if (options.on_data && options.ranks.leads()) options.on_data(first);
  }
  if (options.on_notice && options.ranks.leads()) std::ranges::for_each(notices, options.on_notice);
  options.ranks.expect_same("compare", "instructions", cpu::kernels->arithmetic);
  options.ranks.expect_same("compare", "data", mark.text());
  if (!device.with_threads) options.threads = 1;

  const auto attempt = [&](const Trial& trial, int threads) {
    return unless_it_fails([&] {
      const Prepared job = prepare(data, choose(data, trial.given));
      if (job.training.task() != task)
        fail("compare", "this run is of another task than the first");
      Trained run = run_job(job, job.test(), {.on_step = trial.recipe.options.on_step},
                            device.with_threads ? device.with_threads(threads) : device);
      Outcome outcome =
          outcome_of(run.model, run.test.value(), run.seconds, std::move(run.history));
      outcome.test_copies = run.score.copies.rows;
      return outcome;
    });
  };
  Comparison comparison = run_all(trials, task, attempt, options, mark.text());
  Index copies = 0;
  for (const Run& run : comparison.runs) copies = std::max(copies, run.outcome.test_copies);
  if (copies > 0) {
    notices.push_back(message("test rows that are copies of training rows: ", copies));
    if (options.on_notice && options.ranks.leads()) options.on_notice(notices.back());
  }
  comparison.notices = std::move(notices);
  return comparison;
}

}  // namespace troupe::comparing
