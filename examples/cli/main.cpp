// The `troupe` command: its options, and how it ends.

#include <CLI/CLI.hpp>
#include <charconv>
#include <csignal>
#include <new>

#include "commands.hpp"
#include "output.hpp"

namespace troupe::cli {
namespace {

constexpr const char* examples = R"(Examples:
  troupe train /usr/share/datasets/fashion-mnist --out fashion.safetensors
  troupe train x.npy --labels y.npy --method moe --members 3 --hidden 64,64
  troupe train mnist/ --recipe bagging-paper --bagging probably --group 2 --epochs 40
  troupe evaluate fashion.safetensors /usr/share/datasets/fashion-mnist
  troupe predict fashion.safetensors images.npy > predictions.csv
  troupe inspect fashion.safetensors)";

/// Stricter than CLI11, which reads 010 as 8 and -1 as the largest unsigned number.
template <class Number>
Number number_from(const std::string& option, std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) {
    fail(option, '"', text, "\" is not ",
         std::is_integral_v<Number> ? "a whole number" : "a number", " in range");
  }
  return number;
}

template <class Number>
void add_number(CLI::App& app, const std::string& name, std::optional<Number>& value,
                const char* help) {
  const auto set = [&value, name](const std::string& text) {
    value = number_from<Number>(name, text);
  };
  app.add_option_function<std::string>(name, set, help)
      ->type_name(std::is_integral_v<Number> ? "N" : "F");
}

/// `Text` is a string, optional or not.
template <class Text>
CLI::Option* add_text(CLI::App& app, const char* name, Text& value, const char* help,
                      const char* type = "FILE") {
  const auto set = [&value, name](const std::string& text) {
    if (text.empty()) fail(name, "is empty");
    value = text;
  };
  return app.add_option_function<std::string>(name, set, help)->type_name(type);
}

template <class Text>
void add_choice(CLI::App& app, const char* name, Text& value, const char* help,
                const std::vector<std::string>& choices) {
  add_text(app, name, value, help, "NAME")->check(CLI::IsMember(choices));
}

void add_recipe(CLI::App& app, RecipeOptions& recipe) {
  add_choice(app, "--recipe", recipe.name, "Supplies all defaults (default: kwta-paper)",
             {"kwta-paper", "bagging-paper"});
  add_choice(app, "--method", recipe.method, "How the members are combined",
             {"kwta", "cooperative", "independent", "moe", "moe-hard", "single"});
  add_number(app, "--members", recipe.members, "Networks in the ensemble");
  add_number(app, "--keep", recipe.keep, "kwta: the fraction of logits that win");
  add_number(app, "--delay", recipe.delay, "kwta: epochs before the competition begins");
  const auto set_hidden = [&recipe](const std::string& widths) {
    for (std::size_t from = 0, to = 0; to != std::string::npos; from = to + 1) {
      to = widths.find(',', from);
      recipe.hidden.push_back(number_from<int>("--hidden", widths.substr(from, to - from)));
    }
  };
  app.add_option_function<std::string>("--hidden", set_hidden, "Widths of the hidden layers")
      ->type_name("N,N");
  add_choice(app, "--bagging", recipe.bagging, "Trains each hidden node as a group",
             {"probably", "single", "scale", "none"});
  add_number(app, "--group", recipe.group, "Bagging: nodes in a group");
  add_number(app, "--average-every", recipe.average_every, "Bagging: epochs between averagings");
  add_number(app, "--dropout", recipe.dropout, "The rate of dropout after each hidden layer");
  add_number(app, "--epochs", recipe.epochs, "Passes over the training rows");
  add_number(app, "--batch", recipe.batch, "Rows in a step");
  add_number(app, "--rate", recipe.rate, "The learning rate at the start");
  add_number(app, "--validation", recipe.validation, "The fraction held out to choose an epoch");
  add_number(app, "--seed", recipe.seed, "The same seed gives the same model (default: 0)");
}

void add_commands(CLI::App& app, Options& options) {
  const auto command = [&](const char* name, const char* help, void (*action)(const Options&)) {
    return app.add_subcommand(name, help)->callback([&options, action] { action(options); });
  };
  auto* training = command("train", "Train a model and save it", train);
  auto* predicting = command("predict", "Write predictions to standard output as CSV", predict);
  auto* evaluating = command("evaluate", "Score a model and each of its members", evaluate);
  auto* inspecting = command("inspect", "Describe a model", inspect);

  for (auto* each : {predicting, evaluating, inspecting}) {
    add_text(*each, "MODEL", options.model, "A model from `troupe train`")->required();
  }
  for (auto* each : {training, predicting, evaluating}) {
    add_text(*each, "DATA", options.data.path, "An IDX or NPY file, or an MNIST-style folder",
             "PATH")
        ->required();
  }
  for (auto* each : {training, evaluating}) {
    add_text(*each, "--labels", options.data.labels, "The labels of DATA, as IDX or NPY");
  }
  add_choice(*training, "--task", options.task,
             "By default integer labels are classes, and floats are regression targets",
             {"classification", "regression"});
  add_text(*training, "--test", options.test, "Data to score (default: a folder's test files)",
           "PATH");
  add_text(*training, "--test-labels", options.test_labels, "The labels of --test")
      ->needs("--test");
  add_text(*training, "--out", options.out,
           "Where to save the model (default: model.safetensors, numbered if that exists)");
  add_recipe(*training, options.recipe);
  for (auto* each : {training, predicting, evaluating}) {
    add_choice(*each, "--device", options.device.name, "Where to compute (default: cpu)",
               {"cpu", "cuda"});
    const auto set_threads = [&options](const std::string& text) {
      options.device.threads = number_from<int>("--threads", text);
    };
    each->add_option_function<std::string>("--threads", set_threads, "(default: all usable cores)")
        ->type_name("N");
  }
  for (auto* each : {training, evaluating, inspecting}) {
    each->add_flag("--json", options.json, "Print one JSON object");
  }
}

void run(int count, char** arguments) {
  Options options;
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
    throw CLI::RequiredError("A command (train, predict, evaluate or inspect)");
  }
}

}  // namespace
}  // namespace troupe::cli

int main(int count, char** arguments) {
  using troupe::cli::notice;
  // A file that outgrows its limit is then a failed write, which we report and clean up after.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    troupe::cli::run(count, arguments);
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
