// troupe train

#include "troupe/job/train.hpp"

#include "device.hpp"
#include "files.hpp"
#include "interruption.hpp"
#include "pages.hpp"
#include "progress.hpp"
#include "report.hpp"
#include "training.hpp"
#include "troupe/io/settings_json.hpp"

namespace troupe::cli {
namespace {

void announce(const Prepared& job) {
  const Dataset& data = job.training;
  const Settings& all = job.choice.resolved.settings;
  const auto line = [&](std::initializer_list<Axis> axes) {
    std::vector<std::string> parts;
    for (const Axis axis : axes) {
      const std::string text = text_of(all, axis);
      std::string name(name_of(axis));
      std::ranges::replace(name, '_', ' ');
      if (text.empty() || text == "false" || text == "none") continue;
      if (text != "0" || axis == Axis::seed)
        parts.push_back(text == "true" ? name : message(name, ' ', text));
    }
    return joined(parts, ", ");
  };
  notice("Training on ", data.size(), " rows of ", data.features(), " values, for ", data.outputs(),
         data.task() == Task::regression ? " regression outputs" : " classes");
  using enum Axis;
  notice("Recipe ", text_of(all, recipe), ": ",
         line({method, members, hidden, cnn, bagging, dropout, input_dropout, standardise,
               standardise_image, shift, flip}));
  notice("  ", line({optimizer, rate, schedule, loss, label_smoothing, epochs, batch}),
         ", validation ", std::setprecision(2), all.validation.value_or(0), ", ", line({seed}));
}

std::string validation_score(const Score& score, Task task) {
  return task == Task::regression ? message("validation RMSE ", score.rmse)
                                  : "validation " + percent(score.accuracy);
}

/// Trains with a progress bar, and saves the model as `path` before it is scored.
Trained train_and_save(const TrainingData& data, const AnyDevice& device, const Options& options,
                       Index& rows, std::string& path) {
  std::optional<ProgressBar> bar;
  std::optional<Interruption> interruption;
  std::vector<EpochReport> epochs;
  Task task{};
  TrainOptions how{.ranks = options.device.ranks,
                   .keep = options.report ? Keep::pictures : Keep::predictions};
  if (options.checkpoint) how.checkpoint = open_checkpoint(options, Interruption::asked);
  how.on_start = [&](const Prepared& job) {
    describe_columns(data, job, options.data.path);
    announce(job);
    rows = job.training.size();
    task = job.training.task();
    if (options.checkpoint) interruption.emplace();
  };
  how.on_notice = notice<std::string>;
  how.on_step = [&](const Progress& now) {
    if (interruption && how.ranks.any(Interruption::asked)) Interruption::asked = true;
    const double done = metrics::ratio(now.step, now.steps);
    if (!bar || now.step == 0) {
      bar.emplace(done);
      if (now.step > 0)
        notice("Resuming ", options.checkpoint.value_or(""), " after step ", now.step);
      if (steps_in(epochs) > now.step)
        notice("Training again on all rows, for ", now.epochs, " epochs");
    }
    bar->step(done, now.epoch + 1, now.epochs);
  };
  how.on_epoch = [&](const EpochReport& epoch) {
    epochs.push_back(epoch);
    std::string scores = "loss " + fixed(epoch.training_loss, 4);
    if (epoch.validation) scores += "  " + validation_score(*epoch.validation, task);
    if (bar && !epoch.restored) bar->finish_epoch(scores);
    return Next::go_on;
  };
  how.on_model = [&](const Model& model) {
    if (!bar) notice("The run in ", options.checkpoint.value_or(""), " had finished");
    bar.reset();
    interruption.reset();
    path = save_model(model, options.out);
  };
  return troupe::train(data, shared_by(options.grid), how, device);
}

void report_run(Report& report, const Trained& run) {
  const Json settings = json_of(run.settings);
  for (const char* key : {"recipe", "method", "members", "bagging", "seed"})
    report[key] = settings[key];
  const EpochReport& last = run.history.back();
  const EpochReport* best = best_validated(run.history);
  report["settings"] = settings;
  report["notices"] = run.notices;
  report["epochs"] = last.epoch;
  report["best_epoch"] = best != nullptr ? best->epoch : last.epoch;
  report["steps"] = steps_in(run.history);
  report["train_seconds"] = run.seconds;
  report["trained_parameters"] = last.trained_parameters;
  report["parameters"] = run.model.parameters();
  report.line("parameters", last.trained_parameters, " trained, ", run.model.parameters(),
              " saved");
  report.line("training time", fixed(run.seconds, 2), " s for ", steps_in(run.history), " steps");
  if (best == nullptr || !best->validation) return;
  report["validation_loss"] = best->validation->loss;
  const auto validated = [](const EpochReport& epoch) { return epoch.validation.has_value(); };
  report.line("best epoch", best->epoch, " of ", std::ranges::count_if(run.history, validated));
}

void report_score(Report& report, const Rating& score) {
  if (score.rows.empty()) return;
  const AboutMetric& metric = about(score.metric);
  report[message(score.rows, '_', metric.name)] = score.value;
  report[message(score.rows, "_baseline")] = score.baseline;
  if (!score.held_out.empty()) report["held_out"] = score.held_out;
  const bool classes = metric.task == Task::classification;
  const auto show = [&](double value) { return classes ? percent(value) : message(value); };
  report.line(message(score.rows, ' ', metric.title), show(score.value), " (always the ",
              classes ? "commonest class" : "mean", ": ", show(score.baseline), ')',
              score.held_out.empty() ? "" : " on ", score.held_out);
}

}  // namespace

void train(const Options& options) {
  const AnyDevice device = open_device(options.device);
  const auto inputs = training_inputs(options);
  if (!follows) {
    expect_out(options, inputs);
    expect_pages(options, inputs);
  }
  Index rows = 0;
  std::string path;
  const Ranks& ranks = options.device.ranks;
  const Checkpoint resumed =
      options.checkpoint ? open_checkpoint(options, Interruption::asked) : Checkpoint{};
  const Facts held = ranks.together([&] { return defaults_in(resumed, ranks); });
  const Trained run =
      train_and_save(read_training_data(options, held), device, options, rows, path);
  if (follows) return;

  Report report(options.json);
  report_run(report, run);
  report_score(report, run.validation);
  report.expert_shares(run.results.expert_shares);
  if (run.test) {
    report.unseen_labels(run.test->unseen);
    report_score(report, run.score);
    report["test_copies"] = run.score.copies.rows;
  }
  report["model"] = path;
  report.line("saved to", path);
  report.print();
  write_training_page(options, run, rows, path);
}

}  // namespace troupe::cli
