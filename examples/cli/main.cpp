// The `troupe` command: its options, and how it ends.

#include <CLI/CLI.hpp>
#include <csignal>
#include <new>

#include "commands.hpp"
#include "interruption.hpp"
#include "launch.hpp"
#include "option_kinds.hpp"
#include "output.hpp"
#include "setting_options.hpp"

namespace troupe::cli {
namespace {

constexpr const char* examples = R"(Examples:
  troupe train patients.csv --target diagnosis --out patients.safetensors
  troupe predict patients.safetensors new.csv > predictions.csv
  troupe train /usr/share/datasets/fashion-mnist --out fashion.safetensors
  troupe train x.npy --labels y.npy --method moe --members 3 --hidden 64,64
  troupe train mnist/ --recipe bagging-paper --bagging probably --group 2 --epochs 40
  troupe train cifar-10-batches-bin/ --cnn 0.25 --flip
  troupe train flats.csv --target rent --loss quantile:0.9 --config settings.json
  troupe compare patients.csv --target diagnosis --method kwta,moe --members 2,5
  troupe evaluate fashion.safetensors /usr/share/datasets/fashion-mnist
  troupe predict fashion.safetensors images.npy > predictions.csv
  troupe inspect fashion.safetensors
  troupe export fashion.safetensors --onnx fashion.onnx)";

std::vector<CLI::Option*> add_format(CLI::App& app, TableFormat& format) {
  const auto set_skip = [&format](const std::string& text) {
    format.skip = value_from<unsigned>("--skip", text);
  };
  return {add_word<char>(app, "--separator", format.separator, "Between cells",
                         {{"comma", ','},
                          {"semicolon", ';'},
                          {"tab", '\t'},
                          {"space", ' '},
                          {"bar", '|'},
                          {"colon", ':'}}),
          add_word<char>(app, "--decimal", format.decimal, "The decimal mark",
                         {{"point", '.'}, {"comma", ','}}),
          add_word<DateOrder>(
              app, "--dates", format.dates, "The order in a date such as 01/02/2024",
              {{"day-first", DateOrder::day_first}, {"month-first", DateOrder::month_first}}),
          add_word<bool>(app, "--header", format.header, "Whether a row names the columns",
                         {{"yes", true}, {"no", false}}),
          app.add_option_function<std::string>("--skip", set_skip, "Lines to drop from the top")
              ->type_name("N"),
          add_text(app, "--encoding", format.encoding, "Such as windows-1252 (default: UTF-8)",
                   "NAME")};
}

void add_reading(CLI::App& app, Options& options) {
  ReadOptions& read = options.read;
  std::vector<CLI::Option*> all = add_format(app, read.format);
  all.insert(all.end(),
             {add_list(app, "--numeric", read.numeric, "Columns of numbers", "COLUMNS"),
              add_list(app, "--categorical", read.categorical, "Columns of categories", "COLUMNS"),
              add_list(app, "--missing", options.missing, "More markers of missing cells", "WORDS"),
              add_list(app, "--not-missing", options.words, "Markers that are words", "WORDS"),
              app.add_flag("--exact-words", read.spelling.exact, "Keeps Yes, yes and yes. apart")});
  for (CLI::Option* option : all) option->group("Reading tables")->needs("--target");
}

/// With `lists`, each setting takes several values.
void add_training(CLI::App& app, Options& options, bool lists) {
  add_text(app, "--test", options.test, "Data to score (default: a folder's test files)", "PATH");
  add_text(app, "--test-labels", options.test_labels, "The labels of --test")->needs("--test");
  add_settings(app, options.grid, lists);
  add_reading(app, options);
  // These need no look at the data.
  app.get_option("--target")->excludes("--labels")->excludes("--test-labels");
  app.get_option("--holdout")->excludes("--test");
  app.get_option("--cnn")->excludes("--hidden");
}

void add_comparing(CLI::App& app, Options& options) {
  app.add_option("--seeds", "Each combination runs once with each (default: 1 to 5)")
      ->each([&options](const std::string& text) {
        add_values(options.grid, about(Axis::seed), text, true);
      })
      ->type_name("N,N")
      ->excludes("--seed");
  add_choice(app, "--metric", options.metric, "What to compare (default: accuracy, or rmse)",
             metric_names());
  add_text(app, "--checkpoint", options.checkpoint,
           "Keeps each result, so that no run is made twice (default: compare.jsonl)");
  app.footer(
      "Each setting takes several values: --rate 0.01,0.003, --flip=true,false, or\n"
      "--hidden 64 --hidden 64,64.");
}

void add_commands(CLI::App& app, Options& options) {
  const auto command = [&](const char* name, const char* help, void (*action)(const Options&)) {
    return app.add_subcommand(name, help)->callback([&options, action] { action(options); });
  };
  auto* training = command("train", "Train a model and save it", train);
  auto* comparing =
      command("compare", "Train a grid of settings over seeds, and test them", compare);
  auto* predicting = command("predict", "Write predictions to standard output as CSV", predict);
  auto* evaluating = command("evaluate", "Score a model and each of its members", evaluate);
  auto* inspecting = command("inspect", "Describe a model", inspect);
  auto* exporting = command("export", "Write a model as ONNX or as a C++ header", export_model);

  for (auto* each : {training, comparing}) add_config(*each, options.grid, each == comparing);
  for (auto* each : {predicting, evaluating, inspecting, exporting}) {
    add_text(*each, "MODEL", options.model, "A model from `troupe train`")->required();
  }
  for (auto* each : {training, comparing, predicting, evaluating}) {
    add_text(*each, "DATA", options.data.path,
             "A table, an IDX, NPY, CIFAR or SVHN file, or a folder of such images", "PATH")
        ->required();
  }
  for (auto* each : {training, comparing, evaluating}) {
    add_text(*each, "--labels", options.data.labels, "The labels of DATA, as IDX or NPY");
  }
  for (auto* each : {training, comparing}) add_training(*each, options, each == comparing);
  add_comparing(*comparing, options);
  for (auto* each : {predicting, evaluating}) {
    for (CLI::Option* option : add_format(*each, options.read.format)) option->group("Tables");
  }
  add_list(*predicting, "--copy", options.copy,
           "Columns to write before each prediction, such as ids", "COLUMNS")
      ->group("Tables");
  add_text(*training, "--out", options.out,
           "Where to save the model (default: model.safetensors, numbered if that exists)");
  add_text(*training, "--checkpoint", options.checkpoint,
           "Saves the run as it goes; the same command then resumes it");
  add_number(*training, "--checkpoint-every", options.checkpoint_every,
             "Seconds between saves (default: 30)")
      ->needs("--checkpoint");
  for (auto* each : {training, comparing, predicting, evaluating}) {
    add_choice(*each, "--device", options.device.name, "Where to compute (default: cpu)",
               {"cpu", "cuda"});
    const auto set_threads = [&options](const std::string& text) {
      options.device.threads = value_from<int>("--threads", text);
    };
    each->add_option_function<std::string>("--threads", set_threads, "(default: all usable cores)")
        ->type_name("N");
  }
  add_text(*exporting, "--onnx", options.onnx, "An ONNX file to write");
  add_text(*exporting, "--header", options.header, "A self-contained C++ header to write");
  for (auto* each : {training, comparing, evaluating, inspecting}) {
    each->add_flag("--json", options.json, "Print one JSON object");
  }
  for (auto* each : {training, comparing, evaluating}) {
    add_text(*each, "--report", options.report, "An HTML page of tables and charts to write");
  }
  add_text(*comparing, "--charts", options.charts, "Where to write each chart as an SVG file",
           "FOLDER");
  comparing->add_flag("--csv", options.csv, "Print a row for each run")->excludes("--json");
}

void run(int count, char** arguments, const Ranks& ranks) {
  Options options;
  options.device = {.threads = ranks.threads(), .ranks = ranks};
  CLI::App app("Trains small neural ensembles, fast.", "troupe");
  app.footer(examples)->require_subcommand(0, 1);
  app.set_version_flag("--version", version());
  add_commands(app, options);
  for (const CLI::Option* option : app.get_subcommand("compare")->get_options()) {
    known_flags.insert(option->get_name());
  }
  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    return print(text.str());
  }
  if (app.get_subcommands().empty()) {
    throw CLI::RequiredError("A command (train, compare, predict, evaluate, inspect or export)");
  }
}

/// Returns the exit status. Rank 0 tells of a failure on any rank, before the others can end.
int run_and_tell(int count, char** arguments) {
  Ranks ranks;
  try {
    ranks = join_ranks(count > 1 ? arguments[1] : "");
    ranks.together([&] { run(count, arguments, ranks); });
    return 0;
  } catch (const CLI::ParseError& error) {
    notice("troupe: ", error.what(), "; see --help");
    return 2;
  } catch (const std::bad_alloc&) {
    notice("troupe: out of memory");
  } catch (const std::exception& error) {
    notice("troupe: ", error.what());
  }
  return 1;
}

}  // namespace
}  // namespace troupe::cli

int main(int count, char** arguments) {
  // A file that outgrows its limit is then a failed write, which we report and clean up after.
  std::signal(SIGXFSZ, SIG_IGN);
  const int status = troupe::cli::run_and_tell(count, arguments);
  // The job ends as rank 0 does.
  if (troupe::cli::follows) return 0;
  troupe::cli::Interruption::pass_on();
  return status;
}
