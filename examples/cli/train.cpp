// troupe train

#include "device.hpp"
#include "files.hpp"
#include "progress.hpp"
#include "recipe_options.hpp"
#include "report.hpp"
#include "troupe/analysis/metrics.hpp"

namespace troupe::cli {
namespace {

struct Run {
  Model model;
  EpochReport last;
  /// The epoch whose model was kept.
  EpochReport kept;
  double seconds;
};

Dataset read_training(const LabelledFiles& files, const std::optional<std::string>& task) {
  LabelledArrays arrays = read_labelled(files);
  if (task) {
    arrays.targets.task = task == "regression" ? Task::regression : Task::classification;
  } else if (arrays.targets.task == Task::regression) {
    notice("The labels are floats, so this is regression; --task classification overrides that.");
  }
  return std::move(arrays).dataset();
}

/// Finds now what would otherwise fail only after training.
LabelledArrays read_test(const LabelledFiles& files, const Dataset& data) {
  LabelledArrays test = read_labelled(files);
  expect_features(test.samples, data.features());
  if (data.task() == Task::classification) {
    test.targets.labels();
  } else if (const Index outputs = test.targets.quantities().cols(); outputs != data.outputs()) {
    fail(test.targets.name, "has ", outputs, " targets in a row; expected ", data.outputs());
  }
  return test;
}

void announce(const Recipe& recipe, const Dataset& data) {
  notice("Training on ", data.size(), " rows of ", data.features(), " values, for ", data.outputs(),
         data.task() == Task::regression ? " regression outputs" : " classes");
  notice("Method ", method_name(recipe), ", members ", recipe.members, ", hidden ",
         joined(recipe.hidden, ","), recipe.bagging ? ", bagging " + bagging_name(recipe) : "",
         recipe.dropout > 0 ? message(", dropout ", recipe.dropout) : "", ", epochs ",
         recipe.options.epochs, ", batch ", recipe.options.batch, ", seed ", recipe.options.seed);
}

std::string validation_score(const Score& score, Task task) {
  return task == Task::regression ? message("validation loss ", std::setprecision(4), score.loss)
                                  : "validation " + percent(score.accuracy);
}

Run fit_with_progress(Recipe recipe, const Dataset& data, const Device& device) {
  ProgressBar bar;
  EpochReport last{};
  EpochReport kept{};
  recipe.options.on_step = [&](const Progress& now) {
    bar.step(metrics::ratio(now.step, now.steps), now.epoch + 1, now.epochs);
  };
  recipe.options.on_epoch = [&](const EpochReport& epoch) {
    last = epoch;
    if (epoch.best) kept = epoch;
    bar.finish_epoch(
        "loss " + fixed(epoch.training_loss, 4) +
        (epoch.validation ? "  " + validation_score(*epoch.validation, data.task()) : ""));
    return Next::go_on;
  };
  const Stopwatch watch;
  Model model = device.fit(recipe, data);
  return {std::move(model), last, kept, watch.seconds()};
}

void report_run(Report& report, const Recipe& recipe, const Run& run) {
  report["method"] = method_name(recipe);
  report["members"] = recipe.members;
  report["bagging"] = bagging_name(recipe);
  report["seed"] = recipe.options.seed;
  report["epochs"] = run.last.epoch;
  report["best_epoch"] = run.kept.epoch;
  report["steps"] = run.last.steps;
  report["train_seconds"] = run.seconds;
  report["trained_parameters"] = run.last.trained_parameters;
  report["parameters"] = run.model.parameters();
  report.line("parameters", run.last.trained_parameters, " trained, ", run.model.parameters(),
              " saved");
  report.line("training time", fixed(run.seconds, 2), " s for ", run.last.steps, " steps");
  if (const auto& score = run.kept.validation) {
    report["validation_loss"] = score->loss;
    if (run.model.task() == Task::classification) report["validation_accuracy"] = score->accuracy;
    report.line("best epoch", run.kept.epoch, " of ", run.last.epoch, " (",
                validation_score(*score, run.model.task()), ')');
  }
}

void report_test(Report& report, const Model& model, const Matrix& predicted,
                 const TargetArray& truth) {
  if (model.task() == Task::regression) {
    const auto scores = regression_metrics(predicted, truth.quantities());
    report["test_rmse"] = scores.model.rmse;
    report.line("test RMSE", scores.model.rmse, " (always the mean: ", scores.baseline.rmse, ')');
    return;
  }
  const auto scores = classification_metrics(predicted, truth.labels(), model.labels());
  report.unseen_labels(scores.unseen);
  report["test_accuracy"] = scores.model.accuracy;
  report.line("test accuracy", percent(scores.model.accuracy),
              " (always the commonest class: ", percent(scores.baseline.accuracy), ')');
}

}  // namespace

void train(const Options& options) {
  const Device device(options.device);
  const TrainingFiles files = training_files(options);
  const Dataset data = read_training(files.train, options.task);
  const Recipe recipe = choose_recipe(options.recipe, data.task());
  std::optional<LabelledArrays> test;
  if (files.test) test = read_test(*files.test, data);

  announce(recipe, data);
  const Run run = fit_with_progress(recipe, data, device);
  const std::string path = save_model(run.model, options.out);

  Report report(options.json);
  report["recipe"] = options.recipe.name;
  report_run(report, recipe, run);
  const SampleView x = (test ? test->samples.inputs : data.inputs()).view();
  if (run.model.has_gate()) {
    report.expert_shares(expert_shares(device.experts(run.model, x), run.model.members()));
  }
  if (test) report_test(report, run.model, device.predict(run.model, x), test->targets);
  report["model"] = path;
  report.line("saved to", path);
  report.print();
}

}  // namespace troupe::cli
