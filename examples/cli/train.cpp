// troupe train

#include "files.hpp"
#include "interruption.hpp"
#include "pages.hpp"
#include "progress.hpp"
#include "recipe_options.hpp"
#include "report.hpp"
#include "training_data.hpp"
#include "troupe/analysis/metrics.hpp"
#include "troupe/compare/comparison.hpp"

namespace troupe::cli {
namespace {

struct Trained : Outcome {
  std::optional<Model> model;
  /// The best epoch on the validation rows, and how many there were.
  EpochReport best{};
  int validated = 0;
};

void announce(const std::string& name, const Recipe& recipe, const Dataset& data) {
  const FitOptions& options = recipe.options;
  const auto unless_zero = [](const char* what, float value) {
    return value > 0 ? message(", ", what, ' ', value) : "";
  };
  notice("Training on ", data.size(), " rows of ", data.features(), " values, for ", data.outputs(),
         data.task() == Task::regression ? " regression outputs" : " classes");
  notice("Recipe ", name, ": method ", name_of(method_of(recipe)), ", members ", recipe.members,
         recipe.cnn ? message(", cnn ", *recipe.cnn) : ", hidden " + joined(recipe.hidden, ","),
         recipe.bagging ? message(", bagging ", name_of(bagging_of(recipe))) : "",
         unless_zero("dropout", recipe.dropout), unless_zero("input dropout", recipe.input_dropout),
         recipe.standardise ? ", columns standardised" : "", image_settings(recipe));
  notice("  ", std::holds_alternative<Sgd>(recipe.optimizer) ? "SGD" : "Adam", ", rate ",
         std::visit([](const auto& optimizer) { return optimizer.rate; }, recipe.optimizer),
         options.schedule.target<LinearDecay>() != nullptr ? " with warm-up and linear decay" : "",
         unless_zero("label smoothing", options.label_smoothing), ", epochs ", options.epochs,
         ", batch ", options.batch, ", validation ", std::setprecision(2), options.validation,
         ", seed ", options.seed);
}

std::string validation_score(const Score& score, Task task) {
  return task == Task::regression ? message("validation RMSE ", score.rmse)
                                  : "validation " + percent(score.accuracy);
}

Trained fit_with_progress(Recipe recipe, const TrainingData& data, const Device& device,
                          const Options& options) {
  std::optional<ProgressBar> bar;
  Trained run;
  const Ranks& ranks = recipe.options.ranks = options.device.ranks;
  std::optional<Interruption> interruption;
  if (options.checkpoint) {
    recipe.options.checkpoint = open_checkpoint(options, Interruption::asked);
    interruption.emplace();
  }
  recipe.options.on_step = [&](const Progress& now) {
    if (interruption && ranks.any(Interruption::asked)) Interruption::asked = true;
    const double done = metrics::ratio(now.step, now.steps);
    if (!bar || now.step == 0) {
      bar.emplace(done);
      if (now.step > 0) notice("Resuming ", *options.checkpoint, " after step ", now.step);
      if (run.steps() > now.step) notice("Training again on all rows, for ", now.epochs, " epochs");
    }
    bar->step(done, now.epoch + 1, now.epochs);
  };
  recipe.options.on_epoch = [&](const EpochReport& epoch) {
    run.epochs.push_back(epoch);
    std::string scores = "loss " + fixed(epoch.training_loss, 4);
    if (epoch.validation) {
      run.validated = epoch.epoch;
      if (epoch.best) run.best = epoch;
      scores += "  " + validation_score(*epoch.validation, data.training.task());
    }
    if (!epoch.restored) bar->finish_epoch(scores);
    return Next::go_on;
  };
  const Stopwatch watch;
  run.model = data.finish(device.fit(recipe, data.training));
  run.train_seconds = watch.seconds();
  if (!bar) notice("The run in ", *options.checkpoint, " had finished");
  return run;
}

void report_run(Report& report, const Recipe& recipe, const Trained& run) {
  report["method"] = name_of(method_of(recipe));
  report["members"] = recipe.members;
  report["bagging"] = name_of(bagging_of(recipe));
  report["seed"] = recipe.options.seed;
  report["epochs"] = run.epochs.back().epoch;
  report["best_epoch"] = run.validated > 0 ? run.best.epoch : run.epochs.back().epoch;
  report["steps"] = run.steps();
  report["train_seconds"] = run.train_seconds;
  report["trained_parameters"] = run.epochs.back().trained_parameters;
  report["parameters"] = run.model->parameters();
  report.line("parameters", run.epochs.back().trained_parameters, " trained, ",
              run.model->parameters(), " saved");
  report.line("training time", fixed(run.train_seconds, 2), " s for ", run.steps(), " steps");
  if (const auto& score = run.best.validation) {
    report["validation_loss"] = score->loss;
    if (run.model->task() == Task::classification) report["validation_accuracy"] = score->accuracy;
    report.line("best epoch", run.best.epoch, " of ", run.validated, " (",
                validation_score(*score, run.model->task()), ')');
  }
}

void report_test(Report& report, const Model& model, const Results& results) {
  const Matrix& predicted = results.predicted;
  const TargetArray& truth = results.truth.targets;
  report.expert_shares(results.expert_shares);
  if (model.task() == Task::regression) {
    const auto scores = regression_metrics(predicted, truth.quantities());
    report["test_rmse"] = scores.model.rmse;
    report.line("test RMSE", scores.model.rmse, " (always the mean: ", scores.baseline.rmse, ')');
    return;
  }
  const auto scores = classification_metrics(predicted, truth.labels(), model.labels());
  report.unseen_labels(scores.unseen, results.truth.unseen_names);
  report["test_accuracy"] = scores.model.accuracy;
  report.line("test accuracy", percent(scores.model.accuracy),
              " (always the commonest class: ", percent(scores.baseline.accuracy), ')');
}

}  // namespace

void train(const Options& options) {
  const Device device(options.device);
  const auto inputs = training_inputs(options);
  if (!follows) {
    expect_out(options, inputs);
    expect_pages(options, inputs);
  }
  Source source = read_source(options);
  const Recipe recipe = only_variant(options.recipe, source.recipe, source.task);
  // Letting go of the source frees its table.
  const TrainingData data = std::exchange(source.for_seed, {})(recipe.options.seed);
  announce(options.recipe.name, recipe, data.training);
  const Trained run = fit_with_progress(recipe, data, device, options);
  if (follows) return;
  const Model& model = *run.model;
  const std::string path = save_model(model, options.out);

  Report report(options.json);
  report["recipe"] = options.recipe.name;
  report_run(report, recipe, run);
  Results results;
  if (data.test) {
    results = run_on(data.test, model, device,
                     options.report ? Members::with_pictures : Members::skipped);
    report_test(report, model, results);
  } else if (model.has_gate()) {
    results.expert_shares =
        run_on(rows_of(data.training), model, device, Members::skipped).expert_shares;
    report.expert_shares(results.expert_shares);
  }
  report["model"] = path;
  report.line("saved to", path);
  report.print();
  write_training_page(options, {recipe, run.epochs, data.training.size(), path}, model, results);
}

}  // namespace troupe::cli
