#include "troupe/io/checkpoint.hpp"

#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <csignal>
#include <functional>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/training.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

std::string saved_bytes(const Model& model) {
  const Safetensors file = model_file::encode(model.parts());
  return file.header() + file.data;
}

/// Its first layer is wide enough to lie in panels, and its rate falls on a plateau.
Recipe eventful_recipe() {
  return {.members = 3,
          .combiner = Kwta{.delay = 2},
          .hidden = {30, 5},
          .bagging = ProbablyOut{.group = 2},
          .average_every = 2,
          .dropout = 0.1F,
          .optimizer = Adam{.rate = 0.05F},
          .options = {.epochs = 6, .batch = 8, .validation = 0.3, .schedule = Plateau{1}}};
}

/// What callbacks can make of a run.
struct Outcome {
  std::string model;
  std::vector<double> reports;
  int starts = 0;
};

/// Stops the run after every `steps` steps, and starts it again on another number of threads.
Outcome with_stops(Recipe recipe, const Dataset& data, const std::string& path, int steps) {
  std::atomic<bool> stop;
  Outcome outcome;
  int left = 0;
  if (!path.empty()) recipe.options.checkpoint = checkpoint(path, {.stop = &stop});
  recipe.options.on_step = [&](const Progress&) { stop = --left == 0; };
  recipe.options.on_epoch = [&](const EpochReport& report) {
    const Score score = report.validation.value_or(Score{});
    outcome.reports.insert(outcome.reports.end(),
                           {1.0 * report.epoch, static_cast<double>(report.steps), report.rate,
                            report.training_loss, score.loss, score.accuracy, 1.0 * report.best,
                            static_cast<double>(report.trained_parameters)});
    return Next::go_on;
  };
  while (outcome.model.empty()) {
    stop = false;
    left = steps;
    outcome.reports.clear();
    try {
      outcome.model = saved_bytes(fit(recipe, data, Cpu(1 + ++outcome.starts % 3)));
    } catch (const Interrupted&) {
      continue;
    }
  }
  return outcome;
}

/// Leaves a checkpoint from inside the second epoch of `eventful_recipe`.
void start(Recipe recipe, const Dataset& data, const std::string& path) {
  std::atomic<bool> stop = false;
  recipe.options.checkpoint = checkpoint(path, {.stop = &stop});
  recipe.options.on_step = [&](const Progress& now) { stop = now.step == 7; };
  REQUIRE_THROWS_WITH(fit(recipe, data), says("training stopped after 8 steps"));
}

Model resume(Recipe recipe, const Dataset& data, const std::string& path) {
  recipe.options.checkpoint = checkpoint(path);
  return fit(recipe, data);
}

/// In a child process: trains a few steps, saving before each, and dies of SIGKILL. That comes
/// either from a timer or as the file being written reaches a size.
[[noreturn]] void train_until_killed(Recipe recipe, const Dataset& data, const std::string& path,
                                     Stream chance, bool in_a_write) {
  for (const int number : {SIGALRM, SIGXFSZ}) std::signal(number, [](int) { raise(SIGKILL); });
  auto left = static_cast<int>(3 + chance.below(3, 0));
  recipe.options.checkpoint = checkpoint(path, {.seconds = 0});
  recipe.options.on_step = [&](const Progress&) {
    // However fast the machine, a life gets little further than was drawn.
    if (--left == -2) pause();
    if (left != 0) return;
    const rlim_t size = chance.below(std::filesystem::file_size(path) / 2, 1);
    const rlimit limit{size, size};
    const itimerval timer{{}, {0, static_cast<suseconds_t>(1 + chance.below(3000, 2))}};
    in_a_write ? setrlimit(RLIMIT_FSIZE, &limit) : setitimer(ITIMER_REAL, &timer, nullptr);
  };
  try {
    fit(recipe, data, Cpu(1));
  } catch (const Error&) {
    _exit(2);
  }
  _exit(1);
}

/// A layer, and the operation that it folds to.
struct Halving {
  static constexpr std::string_view name = "halving";

  static Shape shape(Shape input, Tensors) { return input; }
  static void apply(auto& device, Tensors, ConstView x, View y) { device.map(Times{0.5F}, y, x); }

  struct Trainable : InputLayer {
    static void forward(auto& pass, ConstView x, View y) { apply(pass.device, {}, x, y); }
    static void fold(auto&, Operations& out) { out.emplace_back(Halving{}); }
  };

  static Trainable build(auto&, Shape input) { return {{input}}; }
};

}  // namespace

TEST_CASE("A run that is stopped again and again ends as an unbroken one") {
  Recipe recipe = eventful_recipe();
  Dataset data = clouds(50, 20, 3, 1);
  SECTION("with validation") {}
  SECTION("until its patience ends") { recipe.options.patience = 1, recipe.options.epochs = 50; }
  SECTION("without validation, and clipped") {
    recipe.options.validation = 0;
    recipe.options.clip = 0.1F;
    recipe.optimizer = Sgd{};
  }
  SECTION("in both runs of a mixture on standardised columns") {
    data = curves(50, 20);
    recipe.combiner = GatedArgmax{};
    recipe.options.schedule = LinearDecay{};
    recipe.standardise = true;
    recipe.refit = 2;
  }
  SECTION("on images") {
    data = data.with_inputs(images(noise(50, 144), {12, 12, 1}));
    recipe.cnn = 0.03;
    recipe.augment = {.shift = 1, .flip = true};
    recipe.options.epochs = 3;
  }
  const Folder folder;
  const Outcome unbroken = with_stops(recipe, data, "", 0);
  const Outcome broken = with_stops(recipe, data, folder / "run", 3);
  CHECK(broken.starts > 3);
  CHECK((broken.model == unbroken.model));
  CHECK(broken.reports == unbroken.reports);

  // The finished run takes no step, or it would be stopped.
  const std::string finished = folder.read("run");
  const Outcome again = with_stops(recipe, data, folder / "run", 1);
  CHECK((again.starts == 1 && again.model == unbroken.model && folder.read("run") == finished));
}

TEST_CASE("A run that is killed at 50 random moments ends as an unbroken one") {
  const Dataset data = clouds(160, 20, 3, 1);
  Recipe recipe = eventful_recipe();
  // 100 steps, then 200 on all rows: the kills fall in both runs, and never reach the end.
  recipe.options.epochs = 10;
  recipe.options.validation = 0.5;
  recipe.refit = 10;
  const Folder folder;
  for (int life = 0; life < 50; ++life) {
    const bool in_a_write = life % 3 == 0;
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) train_until_killed(recipe, data, folder / "run", Stream(life), in_a_write);
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    REQUIRE((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    // The checkpoint, and no more than the one unfinished write.
    CHECK((in_a_write ? folder.count() == 2 : folder.count() <= 2));
  }
  std::int64_t first_step = -1;
  Recipe last = recipe;
  last.options.on_step = [&](const Progress& now) {
    if (first_step < 0) first_step = now.steps == 200 ? now.step : 0;
  };
  CHECK((saved_bytes(resume(last, data, folder / "run")) == saved_bytes(fit(recipe, data))));
  CHECK(first_step > 0);
  CHECK(folder.count() == 1);
}

TEST_CASE("A checkpoint of other data or options is refused, and left as it is") {
  const Dataset data = clouds(50, 20, 3);
  const Folder folder;
  start(eventful_recipe(), data, folder / "run");
  const std::string before = folder.read("run");

  const std::pair<std::function<void(Recipe&)>, const char*> changes[] = {
      {[](Recipe& r) { r.options.seed = 7; }, "other options (seed was 0 and is now 7)"},
      {[](Recipe& r) { r.options.epochs = 7; }, "epochs was 6 and is now 7"},
      {[](Recipe& r) { r.options.batch = 9; }, "batch was 8 and is now 9"},
      {[](Recipe& r) { r.options.clip = 0.1F; }, "clip was not set and is now 0.1"},
      {[](Recipe& r) { r.options.schedule = Plateau{}; }, "schedule was plateau:1:"},
      {[](Recipe& r) { r.options.best = Best::last; }, "best was accuracy and is now last"},
      {[](Recipe& r) { r.options.precision = Precision::bfloat16; },
       "precision was float32 and is now bfloat16"},
      {[](Recipe& r) { r.members = 2; }, "members was 3 and is now 2"},
      {[](Recipe& r) { r.hidden[1] = 6; }, "30x5, affine relu=0 5x3 and is now"},
      {[](Recipe& r) { r.combiner = Average{}; }, "and is now mean, softmax"},
      {[](Recipe& r) { r.combiner = Kwta{.delay = 3}; }, "Kwta delay was 2 and is now 3"},
      {[](Recipe& r) { r.bagging = SingleOut{.group = 2}; }, "ProbablyOut keep was 0.5"},
      {[](Recipe& r) { r.average_every = 3; }, "average_every was 2"},
      {[](Recipe& r) { r.dropout = 0; }, "dropout was 0.1, 0.1 and is now not set"},
      {[](Recipe& r) { r.optimizer = Adam{}; }, "rate was 0.05 and is now 0.001"},
      {[](Recipe& r) {
         r.optimizer = Adam{0.05F, 0.8F};
       },
       "beta1 was 0.9 and is now 0.8"}};
  for (const auto& [change, text] : changes) {
    Recipe recipe = eventful_recipe();
    change(recipe);
    CHECK_THROWS_WITH(resume(recipe, data, folder / "run"), says(text));
  }

  Matrix x = Matrix::Zero(50, 20);
  Cpu::download(inputs(data).floats, view_of(x));
  const Eigen::VectorXi y = classes_of(data);
  const Dataset relabelled = classification(x, y * 2);
  const Dataset reordered = classification(x, y.reverse());
  x(49, 19) += 1;
  const std::pair<Dataset, const char*> others[] = {
      {clouds(51, 20, 3), "rows was 50 and is now 51"},
      {data.with_inputs(x), "other data (checksum of inputs was"},
      {reordered, "other data (checksum of targets was"},
      {data.with_split_plan({std::vector<int>(data.rows().rbegin(), data.rows().rend())}),
       "other data (checksum of the split plan was"},
      {relabelled, "other data (checksum of labels was"},
      {balance_classes(data), "other data (checksum of row weights was"}};
  for (const auto& [other, text] : others) {
    CHECK_THROWS_WITH(resume(eventful_recipe(), other, folder / "run"), says(text));
  }
  CHECK((folder.read("run") == before && folder.count() == 1));
}

TEST_CASE("What is not a sound checkpoint is refused, and left as it is") {
  const Dataset data = clouds(50, 20, 3);
  const Folder folder;
  start(eventful_recipe(), data, folder.write("run", ""));
  const std::string sound = folder.read("run");
  const auto check = [&](const std::string& bytes, const char* text) {
    CHECK_THROWS_WITH(resume(eventful_recipe(), data, folder.write("bad", bytes)), says(text));
    CHECK((folder.read("bad") == bytes));
  };
  const auto rewritten = [&](const char* pointer, const Json& value, const char* version = "2") {
    InputFile input(folder / "run");
    Safetensors file = model_file::read_verified(input, checkpoint_file::format);
    Json description = Json::parse(file.metadata["description"]);
    description["runs"][0][Json::json_pointer(pointer)] = value;
    model_file::seal(file, checkpoint_file::format, description);
    file.metadata["version"] = version;
    return file.header() + file.data;
  };
  check("age,income\n39,100\n", "is not a checkpoint");
  check(saved_bytes(fit(eventful_recipe(), data)), "not a troupe checkpoint");
  check(sound.substr(0, sound.size() - 1), "cut short");
  check(sound.substr(0, sound.size() - 1) + static_cast<char>(sound.back() ^ 1), "checksum");
  check(rewritten("/run", 1, "3"), "version is 3");
  check(rewritten("/steps", 2), "runs.0.steps is wrong");
  check(rewritten("/epoch_rows", 1000), "the epoch has 35 rows");
  check(rewritten("/parameters/0/0/shape/1", 7), "runs.0.parameters.0.0.shape is wrong");
  check(rewritten("/best_model/features", 7), "expected 3 x 7 x 30");
  CHECK_THROWS_WITH(load(folder / "run"), says("its format is troupe-checkpoint"));
  CHECK_THROWS_WITH(resume(eventful_recipe(), data, folder.path()), says("not a regular file"));
  CHECK_THROWS_WITH(resume(eventful_recipe(), data, folder / "no/run"), says("cannot be written"));
  CHECK_THROWS_WITH(checkpoint("run", {.seconds = -1}), says("between saves is -1"));
}

TEST_CASE("A checkpoint must know a program's own operations before training starts") {
  const Folder folder;
  const auto train = [](const Checkpoint& file) {
    return fit(Halving{}, clouds(50, 20, 3), Sgd{}, {.epochs = 2, .checkpoint = file});
  };
  CHECK_THROWS_WITH(train(checkpoint(folder / "run")), says("unknown operation \"halving\""));
  CHECK(folder.count() == 0);
  for (int run = 0; run < 2; ++run) {
    CHECK(same_bits(train(checkpoint<Halving>(folder / "run")), train({})));
  }
}

TEST_CASE("A run that diverges keeps its last sound checkpoint") {
  const Dataset data = clouds(50, 20, 3);
  const Folder folder;
  Recipe recipe = eventful_recipe();
  recipe.optimizer = Sgd{.rate = 1e30F};
  recipe.options.checkpoint = checkpoint(folder / "run", {.seconds = 0});
  for (int run = 0; run < 2; ++run) CHECK_THROWS_WITH(fit(recipe, data), says("diverged"));
  CHECK(folder.count() == 1);
}
