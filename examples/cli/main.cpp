// The `troupe` command: its options, and how it ends.

#include <CLI/CLI.hpp>
#include <csignal>
#include <new>

#include "commands.hpp"
#include "interruption.hpp"
#include "launch.hpp"
#include "option_kinds.hpp"
#include "output.hpp"

namespace troupe::cli {
namespace {

constexpr const char* examples = R"(Examples:
  troupe train patients.csv --target diagnosis --out patients.safetensors
  troupe predict patients.safetensors new.csv > predictions.csv
  troupe train /usr/share/datasets/fashion-mnist --out fashion.safetensors
  troupe train x.npy --labels y.npy --method moe --members 3 --hidden 64,64
  troupe train mnist/ --recipe bagging-paper --bagging probably --group 2 --epochs 40
  troupe train cifar-10-batches-bin/ --cnn 0.25 --flip
  troupe compare patients.csv --target diagnosis --method kwta,moe --members 2,5
  troupe evaluate fashion.safetensors /usr/share/datasets/fashion-mnist
  troupe predict fashion.safetensors images.npy > predictions.csv
  troupe inspect fashion.safetensors
  troupe export fashion.safetensors --onnx fashion.onnx)";

std::vector<CLI::Option*> add_format(CLI::App& app, TableFormat& format) {
  const auto set_skip = [&format](const std::string& text) {
    format.skip = number_from<unsigned>("--skip", text);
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
          add_word<bool>(app, "--header", format.header, "Whether a row names the columns",
                         {{"yes", true}, {"no", false}}),
          app.add_option_function<std::string>("--skip", set_skip, "Lines to drop from the top")
              ->type_name("N"),
          add_text(app, "--encoding", format.encoding, "Such as windows-1252 (default: UTF-8)",
                   "NAME")};
}

void add_table(CLI::App& app, Options& options) {
  auto* target = add_text(app, "--target", options.target,
                          "The column to predict: a name, or a number from 1", "COLUMN");
  target->group("Tables")->excludes("--labels")->excludes("--test-labels");
  ReadOptions& read = options.read;
  std::vector<CLI::Option*> all = add_format(app, read.format);
  all.insert(
      all.end(),
      {add_list(app, "--ignore", read.ignore, "Columns to leave out", "COLUMNS"),
       add_list(app, "--numeric", read.numeric, "Columns of numbers", "COLUMNS"),
       add_list(app, "--categorical", read.categorical, "Columns of categories", "COLUMNS"),
       add_list(app, "--missing", options.missing, "More markers of missing cells", "WORDS"),
       add_list(app, "--not-missing", options.words, "Markers that are words", "WORDS"),
       app.add_flag("--exact-words", read.spelling.exact, "Keeps Yes, yes and yes. apart"),
       add_text(app, "--weight", options.weight, "A column of row weights", "COLUMN"),
       add_number(app, "--bins", options.recipe.bins, "For each number; 0 standardises it")});
  for (CLI::Option* option : all) option->group("Tables")->needs(target);
}

void add_training_data(CLI::App& app, Options& options) {
  add_choice(app, "--task", options.task, "By default it follows from the targets",
             {"classification", "regression"});
  add_text(app, "--test", options.test, "Data to score (default: a folder's test files)", "PATH");
  add_text(app, "--test-labels", options.test_labels, "The labels of --test")->needs("--test");
  add_number(app, "--holdout", options.holdout, "The fraction of DATA to score instead")
      ->excludes("--test");
  add_list(app, "--class-weights", options.class_weights, "balanced, or LABEL=WEIGHT,...", "LIST");
  add_table(app, options);
}

void add_recipe(CLI::App& app, RecipeOptions& recipe) {
  add_choice(app, "--recipe", recipe.name, "Supplies all defaults (default: auto)",
             {"auto", "kwta-paper", "bagging-paper"});
  const auto set_hidden = [&recipe](const std::string& widths) {
    recipe.hidden = values_from<int>("--hidden", widths);
  };
  app.add_option_function<std::string>("--hidden", set_hidden, "Widths of the hidden layers")
      ->type_name("N,N");
  add_number(app, "--cnn", recipe.cnn, "Convolutions instead, of this width; 1 is the paper's")
      ->excludes("--hidden");
  add_number(app, "--shift", recipe.shift, "Images: crops at random, moved by up to N pixels");
  app.add_flag_function(
      "--flip,!--no-flip", [&recipe](std::int64_t count) { recipe.flip = count > 0; },
      "Images: mirrors half of them in training");
  add_number(app, "--input-dropout", recipe.input_dropout,
             "The rate of dropout before the first layer");
  app.add_flag("--oversample", recipe.oversample, "Repeats training rows of the smaller classes");
  add_number(app, "--epochs", recipe.epochs, "Passes over the training rows");
  add_number(app, "--batch", recipe.batch, "Rows in a step");
  add_number(app, "--rate", recipe.rate, "The learning rate at the start");
  add_number(app, "--validation", recipe.validation, "The fraction held out to choose an epoch");
}

/// With `lists`, each option takes several values.
void add_grid(CLI::App& app, Grid& grid, bool lists) {
  const auto add = [&]<class Value>(const std::string& name, std::vector<Value>& values,
                                    const std::string& help) {
    const auto set = [&values, name, lists](const std::string& text) {
      values = values_from<Value>(name, text);
      if (!lists && values.size() > 1)
        reject(name, "takes one value; troupe compare takes several");
    };
    const std::string type = std::is_enum_v<Value> ? "NAME" : std::is_integral_v<Value> ? "N" : "F";
    app.add_option_function<std::string>(name, set, help)
        ->type_name(lists ? type + ',' + type : type)
        ->group(lists ? "The grid" : "Options");
  };
  add("--method", grid.method, "How members are combined: " + joined(method_names, ", "));
  add("--members", grid.members, "Networks in the ensemble");
  add("--keep", grid.keep, "kwta: the fraction of logits that win");
  add("--delay", grid.delay, "kwta: epochs before the competition begins");
  add("--bagging", grid.bagging,
      "Trains each hidden node as a group: " + joined(bagging_names, ", "));
  add("--group", grid.group, "Bagging: nodes in a group");
  add("--average-every", grid.average_every, "Bagging: epochs between averagings");
  add("--dropout", grid.dropout, "The rate of dropout after each hidden layer");
  add("--width", grid.width, "Of every hidden layer, or the width of --cnn");
  if (lists) add("--seeds", grid.seeds, "Each combination runs once with each (default: 1 to 5)");
}

void add_commands(CLI::App& app, Options& options) {
  const auto command = [&](const char* name, const char* help, void (*action)(const Options&)) {
    return app.add_subcommand(name, help)->callback([&options, action] { action(options); });
  };
  auto* training = command("train", "Train a model and save it", train);
  auto* comparing =
      command("compare", "Train a grid of methods over seeds, and test them", compare);
  auto* predicting = command("predict", "Write predictions to standard output as CSV", predict);
  auto* evaluating = command("evaluate", "Score a model and each of its members", evaluate);
  auto* inspecting = command("inspect", "Describe a model", inspect);
  auto* exporting = command("export", "Write a model as ONNX or as a C++ header", export_model);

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
  for (auto* each : {training, comparing}) {
    add_training_data(*each, options);
    add_grid(*each, options.recipe.grid, each == comparing);
    add_recipe(*each, options.recipe);
  }
  for (auto* each : {predicting, evaluating}) {
    for (CLI::Option* option : add_format(*each, options.read.format)) option->group("Tables");
  }
  add_text(*training, "--out", options.out,
           "Where to save the model (default: model.safetensors, numbered if that exists)");
  add_text(*training, "--checkpoint", options.checkpoint,
           "Saves the run as it goes; the same command then resumes it");
  add_number(*training, "--checkpoint-every", options.checkpoint_every,
             "Seconds between saves (default: 30)")
      ->needs("--checkpoint");
  add_number(*training, "--seed", options.recipe.seed,
             "The same seed gives the same model (default: 0)");
  add_text(*comparing, "--checkpoint", options.checkpoint,
           "Keeps each result, so that no run is made twice (default: compare.jsonl)");
  for (auto* each : {training, comparing, predicting, evaluating}) {
    add_choice(*each, "--device", options.device.name, "Where to compute (default: cpu)",
               {"cpu", "cuda"});
    const auto set_threads = [&options](const std::string& text) {
      options.device.threads = number_from<int>("--threads", text);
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
