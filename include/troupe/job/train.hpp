#pragma once

// The whole job: `train(table, {.target = "rent"})`.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "troupe/analysis/evaluation.hpp"
#include "troupe/core/stopwatch.hpp"
#include "troupe/job/prepare.hpp"
#include "troupe/job/test_copies.hpp"

namespace troupe {

/// Any device, to train and predict on. What takes it is compiled once.
struct AnyDevice : AnyPredictor {
  std::function<Fitted(const Recipe&, const Dataset&)> fit;
  /// A CPU with so many threads. It is empty for a GPU, which takes one run at a time.
  std::function<AnyDevice(int)> with_threads;

  template <class Device>
  requires requires(Device device) { device.another(); }
  AnyDevice(Device device)  // NOLINT(google-explicit-constructor)
      : AnyPredictor(device.another()) {
    fit = [on = std::make_shared<Device>(std::move(device))](const Recipe& recipe,
                                                             const Dataset& data) {
      return fit_with_history(recipe, data, on->another());
    };
    if constexpr (std::same_as<Device, Cpu>)
      with_threads = [](int threads) { return AnyDevice(Device(threads)); };
  }
};

/// What a job does beside training. None of it changes the model.
struct TrainOptions {
  /// Called once the rows are split and encoded.
  std::function<void(const Prepared&)> on_start{};
  /// Called with each of `Trained::notices`, as soon as it is known.
  std::function<void(const std::string&)> on_notice{};
  /// As in `FitOptions`.
  std::function<void(const Progress&)> on_step{};
  std::function<Next(const EpochReport&)> on_epoch{};
  /// Called before the model is scored, so that a fault in the test rows cannot lose it.
  std::function<void(const Model&)> on_model{};
  Checkpoint checkpoint{};
  /// Only rank 0 gets the whole model, and scores it.
  Ranks ranks{};
  /// What `Trained::results` holds.
  Keep keep = Keep::predictions;
};

/// The one figure to quote.
struct Rating {
  /// The accuracy as a fraction, or the RMSE.
  Metric metric = Metric::accuracy;
  double value = Metrics::none;
  /// Of always predicting those rows' commonest class, or their mean.
  double baseline = Metrics::none;
  /// "test" if there are such rows, or else "validation", or empty if there are neither.
  std::string_view rows{};
  /// Which rows were held out for it, such as "new subjects by "patient"". Empty for given ones.
  std::string held_out{};
  /// The test rows that training saw.
  TestCopies copies{};
};

struct Trained {
  Model model;
  Rating score{};
  /// The same from the validation rows, whether or not there are test rows.
  Rating validation{};
  /// Where a recipe trains twice, the second run's epochs follow the first's.
  std::vector<EpochReport> history{};
  /// What a user should know of the data and the run. A setting's name stands in backquotes.
  std::vector<std::string> notices{};
  /// All that apply.
  Settings settings{};
  /// On the test rows. Without any, `results` holds at most the experts' shares in training.
  std::optional<Evaluation> test{};
  Results results{};
  /// Of training with its validation.
  double seconds = 0;
};

/// The checkpoint, which also keeps the job's settings.
inline Checkpoint with_settings(Checkpoint checkpoint, const Choice& choice) {
  if (!checkpoint) return checkpoint;
  checkpoint.open = [open = checkpoint.open, &choice](Setup setup) {
    setup.settings = choice.resolved.texts();
    for (const About& one : all_settings) setup.settings.emplace(one.name, "not set");
    setup.defaults.insert(choice.defaults.begin(), choice.defaults.end());
    return open(std::move(setup));
  };
  return checkpoint;
}

inline void score_on(const Rows& test, const Prepared& job, const TrainOptions& options,
                     const AnyPredictor& device, Trained& run) {
  TestMarks marks;
  const Rows marked = [&](const auto& visit) {
    return test([&](SampleView x) { visit(x), marks.add(x); });
  };
  run.results = results_of(run.model, marked, device, options.keep);
  const Evaluation& scores = run.test.emplace(evaluation_of(run.model, run.results));
  const Metric metric = run.score.metric;
  run.score = {metric,
               scores.model[metric],
               scores.baseline[metric],
               "test",
               run.settings.holdout ? held_out_in(job) : "",
               find_test_copies(job.training, run.model, run.results, marks)};
  std::vector<std::string> notices = scores.notices;
  if (run.score.copies.rows > 0)
    notices.push_back(notice_of(run.score.copies, scores.rows, run.model.task()));
  for (const std::string& text : notices) {
    run.notices.push_back(text);
    if (options.on_notice) options.on_notice(text);
  }
}

/// `test` may be empty.
inline Trained run_job(const Prepared& job, const Rows& test, const TrainOptions& options,
                       const AnyDevice& device) {
  Recipe recipe = job.choice.recipe;
  recipe.options.on_step = options.on_step;
  recipe.options.on_epoch = options.on_epoch;
  recipe.options.checkpoint = with_settings(options.checkpoint, job.choice);
  recipe.options.ranks = options.ranks;
  const Stopwatch watch;
  Fitted fitted = device.fit(recipe, job.training);
  const double seconds = watch.seconds();

  ModelParts parts = fitted.model.parts();
  parts.label_names = job.outline.label_names;
  parts.table = job.outline.table;
  if (parts.table) parts.extents = job.outline.extents;
  parts.settings.merge(job.choice.resolved.texts());
  const Metric metric = usual_metric(parts.task);
  Trained run{.model = Model(std::move(parts)),
              .validation = {metric},
              .history = std::move(fitted.history),
              .notices = job.notices,
              .settings = job.choice.resolved.settings,
              .seconds = seconds};
  if (fitted.score) {
    const auto figure = [&](Score of) { return metric == Metric::rmse ? of.rmse : of.accuracy; };
    run.validation = {metric, figure(*fitted.score), figure(fitted.baseline), "validation",
                      held_out_in(job)};
  }
  run.score = run.validation;
  if (!options.ranks.leads()) return run;
  if (options.on_model) options.on_model(run.model);
  if (test) {
    score_on(test, job, options, device, run);
  } else if (run.model.has_gate()) {
    run.results.expert_shares = results_of(run.model, rows_of(job.training), device).expert_shares;
  }
  return run;
}

/// Chooses a recipe, splits and encodes the data, trains a model and scores it.
inline Trained train(const TrainingData& data, const Settings& settings,
                     const TrainOptions& options, const AnyDevice& device) {
  return options.ranks.together([&] {
    Choice choice = choose(data, settings, defaults_in(options.checkpoint, options.ranks));
    for (const About& one : all_settings) {
      const char* lack = choice.resolved.lack(one.axis);
      if (lack != nullptr && !text_of(settings, one.axis).empty()) does_not_apply(one.axis, lack);
    }
    const Prepared job = prepare(data, std::move(choice));
    // Rows that can be read twice show their faults now, and not only after training.
    if (job.test && !settings.holdout && !data.test_once) job.test()([](SampleView) {});
    const Rows test = job.test ? job.test() : Rows();
    if (options.on_start) options.on_start(job);
    if (options.on_notice) std::ranges::for_each(job.notices, options.on_notice);
    return run_job(job, test, options, device);
  });
}

/// On the CPU. It is a template only so that including this header does not compile the trainer.
template <std::same_as<Cpu> Device = Cpu>
Trained train(const TrainingData& data, const Settings& settings = {},
              const TrainOptions& options = {}) {
  return train(data, settings, options, Device(options.ranks.threads()));
}

}  // namespace troupe
