#include <algorithm>

#include "shell.hpp"

namespace troupe::test {
namespace {

const std::string wdbc = "'" TROUPE_SOURCE_DIR "/examples/data/wdbc.csv' --target diagnosis ";
const std::string small = " --hidden 8 --members 2 --epochs 20 --rate 0.03 --out m";

/// The label is `=1+1` for a large x, and `<b>, c` otherwise.
std::string odd_labels(bool reversed = false) {
  std::string text = reversed ? "y,w,kind,x\n" : "x,kind,w,y\n";
  for (int i = 0; i < 60; ++i) {
    const double x = i * 7 % 60 / 10.0;
    const char* kind = i % 3 == 0 ? "p" : "q";
    const char* y = x >= 4 ? "=1+1" : "\"<b>, c\"";
    text += reversed ? message(y, ',', i % 4, ',', kind, ',', x, '\n')
                     : message(x, ',', kind, ',', i % 4, ',', y, '\n');
  }
  return text;
}

TEST_CASE_METHOD(Shell, "The bundled table trains with no options, and says what was chosen") {
  const Result result = succeed("train " + wdbc + "--members 2 --holdout 0.3 --json");
  CHECK_THAT(result.err, says("569 rows, 31 columns, a header") && says("target: 2 classes") &&
                             says("mean_radius") && says("Recipe auto: method independent"));
  CHECK(nlohmann::json::parse(result.out)["test_accuracy"] > 0.92);
  const auto paper = json("train " + wdbc + "--recipe kwta-paper --batch 40 --holdout 0.3 " +
                          "--oversample --members 4 --out m");
  CHECK(paper["test_accuracy"] > 0.92);
  CHECK(json("inspect m")["features"] == 30);
}

TEST_CASE_METHOD(Shell, "A table's labels stay text in predictions and reports") {
  write("t.csv", odd_labels());
  CHECK(json("train t.csv --target y --test t.csv" + small)["test_accuracy"] > 0.9);
  write("new.csv", "w,x,kind\n1,5.5,p\n1,0.5,new\n");
  const Result result = succeed("predict m /dev/stdin", "cat new.csv |");
  CHECK(
      result.out.starts_with("prediction,\"probability_<b>, c\",probability_=1+1,spread\n'=1+1,"));
  CHECK_THAT(result.out, says("\n\"<b>, c\","));
  CHECK(std::ranges::count(result.out, '\n') == 3);
  CHECK_THAT(result.err, says("\"new\""));
  CHECK(json("evaluate m t.csv")["classes"][1]["label"] == "=1+1");
  CHECK_THAT(succeed("inspect m").out, says("<b>, c, =1+1") && says("category"));

  write("test.csv", "x,kind,w,y\n5.5,p,1,=1+1.\n0.5,p,1,other\n");
  const auto scored = json("evaluate m test.csv");
  CHECK(scored["accuracy"] == 0.5);
  CHECK(scored["unseen_labels"][0]["label"] == "other");
}

TEST_CASE_METHOD(Shell, "The order of columns does not change predictions, and each option does") {
  write("t.csv", odd_labels());
  write("reversed.csv", odd_labels(true));
  const auto predictions = [&](const std::string& arguments) {
    succeed("train " + arguments + " --target y" + small);
    return succeed("predict m t.csv").out;
  };
  const std::string usual = predictions("t.csv");
  CHECK(predictions("reversed.csv") == usual);
  for (const std::string option :
       {"--ignore kind,3", "--categorical w", "--missing 0", "--weight w", "--bins 2",
        "--class-weights balanced", "--class-weights =1+1=3", "--input-dropout 0.3"}) {
    CAPTURE(option);
    CHECK(predictions("t.csv " + option) != usual);
  }
}

TEST_CASE_METHOD(Shell, "Mistakes with tables are named before the first epoch") {
  write("t.csv", odd_labels());
  write("short.csv", "x,y\n1,a\n");
  write("cut.csv", "x,kind,w,y\n1,p,1,a\nlots,p,1,a\n");
  const std::pair<const char*, const char*> mistakes[] = {
      {"", "--target"},
      {"--target z", "no column \"z\""},
      {"--target y --task regression", "line 2"},
      {"--target y --test short.csv", "no column \"kind\""},
      {"--target y --test cut.csv", "line 3"},
      {"--target y --class-weights d=2", "\"d=2\""},
      {"--target x --oversample", "regression"},
      {"--target y --holdout 0.001", "no rows"},
      {"--target y --ignore x,kind,w", "no column is left"},
      {"--target y --out t.csv", "is an input"}};
  for (const auto& [arguments, cause] : mistakes) {
    CHECK_THAT(refuse(std::string("train t.csv ") + arguments, cause).err, !says("epoch "));
  }
}

TEST_CASE_METHOD(Shell, "A score says which rows it is of, and a far target keeps its digits") {
  std::string text = "id,day,x,y\n";
  for (int i = 0; i < 200; ++i)
    text += message("=", i, ",2024-", 1 + i / 25, '-', 1 + i % 25, ',', i % 10, ",500000000",
                    i % 10, ".5\n");
  write("t.csv", text);
  CHECK_THAT(succeed("train t.csv --target y --no-calendar" + small).out,
             says("validation RMSE") && says("always the mean: 2.") &&
                 says("on the latest rows by \"day\""));
  write("new.csv", "x,note,day,id\n3,\"a, b\",2024-09-01,007\n,,,\n4,,2024-09-02,=1\n");
  const std::string out = succeed("predict m new.csv --copy id,2").out;
  CHECK(out.starts_with("id,note,prediction,spread\n007,\"a, b\",500000000"));
  CHECK_THAT(out, says("\n,,5") && says("\n'=1,,500000000"));
  refuse("predict m new.csv --copy name", "no column \"name\"");
}

TEST_CASE_METHOD(Shell, "A model is saved to a file that can be written but not replaced") {
  write("t.csv", odd_labels());
  write("host", std::string(1 << 20, 'x'));
  write("m", "");
  const std::string mounted = "unshare -rm sh -c 'mount --bind host m && exec \"$0\" \"$@\"'";
  if (run("--version", mounted).status != 0) {
    WARN("no file can be mounted here");
    return;
  }
  succeed("train t.csv --target y" + small, mounted);
  CHECK(json("inspect host")["members"] == 2);
}

TEST_CASE_METHOD(Shell, "A comparison's results belong to one build, and its test pairs seeds") {
  write("t.csv", odd_labels());
  const std::string command =
      "compare t.csv --target y --hidden 4 --epochs 2 --seeds 1,2,3 --bagging none,single";
  const auto results = json(command);
  CHECK(results["friedman"]["groups"] == 2);
  CHECK(results["friedman"]["seeds"] == 3);
  CHECK(!results["runs"][0].contains("dropout"));
  CHECK_THAT(succeed(command).err, says("and has 6"));
  const std::string rebuilt = "sh -c 'cp \"$0\" other && echo >>other && exec ./other \"$@\"'";
  CHECK_THAT(succeed(command, rebuilt).err, says("and has 0"));
}

TEST_CASE_METHOD(Shell, "A gzip file that unpacks out of all proportion is refused") {
  write_gzip("part.gz", std::string(1 << 19, ' ') + "1,2\n");
  std::string bomb;
  for (int i = 0; i < 300; ++i) bomb += read("part.gz");
  write("bomb.gz", bomb);
  refuse("train bomb.gz --target 1", "unpacks to over 250 times");
}

}  // namespace
}  // namespace troupe::test
