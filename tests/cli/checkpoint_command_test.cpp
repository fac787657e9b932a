#include <csignal>

#include "cli/shell.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// Shell text after a command: signals it once `condition` holds, and ends as it did.
std::string signal_when(const std::string& condition, int number) {
  return message(" & until ", condition, " || ! kill -0 $!; do sleep 0.01; done; kill -", number,
                 " $!; wait $!");
}

}  // namespace

TEST_CASE_METHOD(Shell, "The same command resumes a killed run on a table") {
  const std::string train = "train '" TROUPE_SOURCE_DIR
                            "/examples/data/wdbc.csv' --target diagnosis --members 2 --hidden 8 ";
  nlohmann::json unbroken = json(train + "--out unbroken");
  const std::string saving = train + "--out model --checkpoint run ";
  run(saving + "--checkpoint-every 0" + signal_when("test -s run", SIGKILL));
  nlohmann::json resumed = json(saving + "--threads 3");
  CHECK((read("model") == read("unbroken")));
  for (const char* key : {"train_seconds", "model"}) unbroken.erase(key), resumed.erase(key);
  CHECK(resumed == unbroken);

  const std::string finished = read("run");
  CHECK_THAT(succeed(saving).err, says("had finished"));
  refuse(saving + "--batch 9", "batch was 64 and is now 9");
  refuse(saving + "--ignore 2", "a run with other data");
  refuse(train + "--out run --checkpoint ./run", "is where the model goes");
  refuse(train + "--checkpoint unbroken", "not a troupe checkpoint");
  refuse(train + "--checkpoint-every 1", "requires --checkpoint");
  CHECK((read("run") == finished && read("model") == read("unbroken")));
}

TEST_CASE_METHOD(Shell, "Ctrl-C and SIGTERM save before the command ends") {
  const std::string train =
      "train images --recipe kwta-paper --rate 0.001 --epochs 1000000000 --out model --checkpoint "
      "run";
  run(train + " --checkpoint-every 0" + signal_when("test -s run", SIGKILL));
  std::string resuming = "Resuming run after step ";
  for (const int number : {SIGINT, SIGTERM}) {
    const Result result = run(train + signal_when("grep -q Resuming err", number));
    CHECK(result.status == 128 + number);
    CHECK_THAT(result.err, says(resuming));
    const std::string_view stopped = "training stopped after ";
    REQUIRE_THAT(result.err, says(std::string(stopped)));
    const auto steps = std::stoll(result.err.substr(result.err.find(stopped) + stopped.size()));
    resuming = message("Resuming run after step ", steps, '\n');
  }
  CHECK_FALSE(std::filesystem::exists(*this / "model"));
}

TEST_CASE_METHOD(Shell, "A prediction that overflows names its row, in whichever block") {
  constexpr Index width = 1 << 12;
  std::vector<double> x(300 * width, 0.5);
  const auto array = [&] { return npy("<f4", message("(300, ", width, ')'), elements<float>(x)); };
  write("wide.npy", array());
  write("wide-y.npy",
        npy("<f8", "(300,)",
            elements<double>(std::vector(150, 1e30)) + elements<double>(std::vector(150, -1e30))));
  succeed("train wide.npy --labels wide-y.npy --recipe kwta-paper --epochs 1 --rate 1e-6 --out m");
  std::fill_n(x.begin() + 290 * width, width, 3e38);
  write("huge.npy", array());
  const Result result = run("predict m huge.npy");
  CHECK(result.status == 1);
  CHECK_THAT(result.err, says("the outputs for row 290 "));
  // The first block was written before the second was read.
  CHECK(std::ranges::count(result.out, '\n') == 1 + 256);
}
