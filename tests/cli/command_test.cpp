#include <algorithm>

#include "shell.hpp"

namespace troupe::test {
namespace {

const std::string train = "train images --recipe kwta-paper --hidden 16 --batch 10 --epochs 12 ";
const std::string images = " images/t10k-images-idx3-ubyte.gz ";

TEST_CASE_METHOD(Shell, "Every method trains, and evaluate agrees after a reload") {
  const std::string method =
      GENERATE("kwta", "cooperative", "independent", "moe", "moe-hard", "single");
  const auto trained = json(train + "--validation 0 --out m --method " + method);
  CHECK(trained["method"] == method);
  CHECK(trained["steps"] == 12 * 9);
  CHECK(trained["test_accuracy"] > 0.95);
  CHECK(trained.contains("expert_shares") == method.starts_with("moe"));
  const auto scored = json("evaluate m images");
  CHECK(scored["accuracy"] == trained["test_accuracy"]);
  CHECK(scored["members"].size() == (method == "single" ? 1 : 5));
  CHECK(json("inspect m")["parameters"] == trained["parameters"]);
}

TEST_CASE_METHOD(Shell, "The bagging recipe saves a plain network, and has its baselines") {
  const int plain = 5 * 16 + 17 * 3;
  const auto trained_with = [&](const std::string& options, const std::string& bagging) {
    const auto report =
        json("train images --recipe bagging-paper --hidden 16 --epochs 12 --out m " + options);
    CHECK(report["parameters"] == plain);
    CHECK(report["bagging"] == bagging);
    return report["trained_parameters"].get<int>();
  };
  CHECK(trained_with("", "single") == plain + 3 * 5 * 16);
  CHECK(trained_with("--bagging probably --group 2 --average-every 3", "probably") == plain + 80);
  CHECK(trained_with("--bagging scale", "scale") == plain);
  CHECK(trained_with("--bagging none", "none") == plain);
  CHECK(trained_with("--dropout 0.5", "none") == plain);
}

TEST_CASE_METHOD(Shell, "Each training option changes the model, and threads do not") {
  const auto model = [&](const std::string& options) {
    succeed("train images --recipe kwta-paper --out m " + options);
    return read("m");
  };
  const std::string usual = model("--threads 1");
  CHECK((model("--threads 3") == usual));
  for (const char* option : {"--seed 1", "--keep 0.4", "--delay 1", "--rate 0.05", "--members 2",
                             "--dropout 0.1", "--bagging single", "--validation 0.3"}) {
    CAPTURE(option);
    CHECK((model(option) != usual));
  }
}

TEST_CASE_METHOD(Shell, "Predict writes a row of CSV for each sample, from a file or a pipe") {
  CHECK_THAT(succeed(train + "--out m").out, says("test accuracy") && says("trained"));
  const std::string csv = succeed("predict m" + images).out;
  CHECK(csv.starts_with("prediction,probability_10,probability_20,probability_30\n10,0."));
  CHECK(std::ranges::count(csv, '\n') == rows + 1);
  CHECK(succeed("predict m /dev/stdin", "cat" + images + "|").out == csv);
  refuse("predict m images >/dev/full", "standard output: cannot be written");
  refuse("predict m x.npy", "has 1 values in a sample; the model takes 4");
  refuse("predict x.npy m", "is not a model");
}

TEST_CASE_METHOD(Shell, "Float labels mean regression, unless --task says otherwise") {
  const auto trained = json(
      "train x.npy --labels y.npy --test x.npy --test-labels y.npy --method independent "
      "--hidden 8 --batch 10 --rate 0.02 --dropout 0 --out m");
  CHECK(trained["test_rmse"] < 3);
  CHECK(json("evaluate m x.npy --labels y.npy")["r2"] > 0.98);
  CHECK(succeed("predict m x.npy").out.starts_with("prediction,spread\n9"));
  succeed("train" + images + "--labels float-labels.npy --task classification --out m");
  CHECK(json("inspect m")["labels"] == nlohmann::json{10, 20, 30});
}

TEST_CASE_METHOD(Shell, "Arrays train with the auto recipe, and can be scored on rows held out") {
  const auto trained = json("train" + images + "--labels float-labels.npy --task classification " +
                            "--holdout 0.3 --class-weights 10=2 --hidden 16 --out m");
  CHECK(trained["recipe"] == "auto");
  CHECK(trained["test_accuracy"] == 1);
}

TEST_CASE_METHOD(Shell, "A test label that the model never saw is reported") {
  succeed(train + "--out m");
  const Result result = succeed("evaluate m" + images + "--labels new-label.npy");
  CHECK_THAT(result.err, says("never saw") && says("(15)"));
  CHECK_THAT(result.out, says("Precision") && says("Recall") && says("member 5"));
}

TEST_CASE_METHOD(Shell, "Without --out, no model is lost or overwritten") {
  CHECK(json(train)["model"] == "model.safetensors");
  const std::string first = read("model.safetensors");
  CHECK_THAT(succeed(train + "--seed 1").out, says("model-2.safetensors"));
  CHECK((read("model.safetensors") == first));
  succeed("inspect model-2.safetensors");
}

TEST_CASE_METHOD(Shell, "A failed run leaves an existing model untouched") {
  write("m", "old");
  refuse(train + "--out m --rate 1e30", "diverged");
  refuse("train images --epochs 1 --out m", "m: cannot be written", "ulimit -f 4;");
  CHECK(read("m") == "old");
}

TEST_CASE_METHOD(Shell, "Mistakes are named before the first epoch") {
  const std::pair<const char*, const char*> mistakes[] = {
      {"images --out missing/m", "missing/m: cannot be written"},
      {"x.npy --labels y.npy --out ./x.npy", "is an input"},
      {"images --method moe --delay 3", "--delay: does not apply"},
      {"images --recipe bagging-paper --keep 0.5", "--keep: does not apply"},
      {"images --method single --members 3", "--members: does not apply"},
      {"images --group 2", "--group: does not apply"},
      {"images --bagging scale --average-every 2", "--average-every: does not apply"},
      {"images --labels y.npy", "--labels: does not apply"},
      {"x.npy --labels y.npy --method kwta --delay 1", "regression"},
      {"images --test x.npy --test-labels y.npy", "the model takes 4"},
      {"images --test-labels y.npy", "--test"},
      {"images --target 1", "is a folder"},
      {"x.npy --target 1", "--target: does not apply"},
      {"images --ignore 1", "--target"},
      {"images --members 0", "members is 0"},
      {"images --method kwta --keep nan", "keep is nan"},
      {"images --hidden 8,,8", "--hidden"},
      {"images --rate 0,1", "\"0,1\" is not a number"},
      {"images --seed -1", "--seed"},
      {"images --method best", "best"},
      {"x.npy", "--labels"},
      {"absent", "absent: cannot be opened"}};
  for (const auto& [arguments, cause] : mistakes) {
    CHECK_THAT(refuse(std::string("train ") + arguments, cause).err, !says("epoch 1/"));
  }
  CHECK(!std::filesystem::exists(*this / "model.safetensors"));
}

TEST_CASE_METHOD(Shell, "The command describes itself and its build") {
  CHECK_THAT(succeed("--help").out, says("Examples:"));
  CHECK_THAT(succeed("train --help").out, says("--average-every"));
  refuse("", "--help");
  const std::string version = succeed("--version").out;
  const std::string notices = succeed(train).err;
  CHECK_THAT(version, says("optimised"));
  CHECK(says("not optimised").match(version) == says("not optimised").match(notices));
  CHECK_THAT(notices, says("epoch 12/12") && !says("\r"));
  if (says("without CUDA").match(version)) refuse(train + "--device cuda", "lacks CUDA");
}

}  // namespace
}  // namespace troupe::test
