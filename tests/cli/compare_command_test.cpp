#include "cli/shell.hpp"

namespace troupe::test::compare_command_test {
namespace {

const std::string wdbc = " '" TROUPE_SOURCE_DIR
                         "/examples/data/wdbc.csv' --target diagnosis "
                         "--hidden 4 --epochs 1 --holdout 0.3 ";

TEST_CASE_METHOD(Shell, "Each run of a comparison is what train gives", "[cli]") {
  const auto results = json("compare" + wdbc + "--method kwta,moe --members 2,3 --seeds 7,8");
  REQUIRE(results["runs"].size() == 8);
  for (const int i : {0, 7}) {
    const auto& run = results["runs"][i];
    const auto alone = json(message("train", wdbc, "--out m --method ", run["method"],
                                    " --members ", run["members"], " --seed ", run["seed"]));
    for (const char* key : {"test_accuracy", "steps", "parameters", "trained_parameters"}) {
      CHECK(run[key] == alone[key]);
    }
  }
  REQUIRE(results["kruskal_wallis"].size() == 2);
  CHECK(results["kruskal_wallis"][1]["members"] == 3);
  CHECK(results["kruskal_wallis"][1]["groups"] == 2);
}

TEST_CASE_METHOD(Shell, "With no options it compares methods, and repeats no run", "[cli]") {
  const std::string command = "compare x.npy --labels y.npy --hidden 4 --epochs 2";
  const Result first = succeed(command);
  CHECK_THAT(first.out, says("Test RMSE") && says("cooperative") && says("Kruskal-Wallis"));
  CHECK_THAT(first.err, says("holds out 20%") && says("[25/25"));
  const Result again = succeed(command);
  CHECK(again.out == first.out);
  CHECK_THAT(again.err, says("has 25") && !says("[1/25"));
  const std::string csv = succeed(command + " --csv").out;
  CHECK(std::ranges::count(csv, '\n') == 26);
  CHECK_THAT(csv, says(",seed,test_rmse,") && says("\nsingle,1,,,none,0.1,4,,,5,"));
}

TEST_CASE_METHOD(Shell, "Equal results are said to be so", "[cli]") {
  const std::string command =
      "compare images --recipe kwta-paper --batch 10 --validation 0 --delay 0,1 --seeds 1,2";
  CHECK_THAT(succeed(command).out, says("all results are equal"));
  CHECK(json(command)["kruskal_wallis"][0]["p"].is_null());
}

TEST_CASE_METHOD(Shell, "A comparison says once what is odd about the test rows", "[cli]") {
  std::string table = "size,kind\n";
  for (int row = 0; row < 30; ++row) table += message(row % 7, row % 2 == 0 ? ",cat\n" : ",dog\n");
  write("pets.csv", table);
  write("zoo.csv", table + "3,emu\n4,\n");
  const std::string command = "compare pets.csv --target kind --test zoo.csv --seeds 1,2";
  const std::string err = succeed(command + " --hidden 4 --epochs 1").err;
  for (const char* notice : {"the label of 1 test rows (\"emu\")", "without a target"}) {
    CHECK_THAT(err, says(notice));
    CHECK(err.find(notice) == err.rfind(notice));
  }
}

TEST_CASE_METHOD(Shell, "No result is used again once any row's weight has changed", "[cli]") {
  for (int heavy = 0; heavy < 8; ++heavy) {
    std::string table = "size,weight,kind\n";
    for (int row = 0; row < 8; ++row) {
      table += message(row % 3, row == heavy ? ",9," : ",1,", row % 2 == 0 ? "cat\n" : "dog\n");
    }
    write("pets.csv", table);
    const std::string command = "compare pets.csv --target kind --weight weight --holdout 0.5";
    CHECK_THAT(succeed(command + " --method moe --hidden 4 --epochs 1").err, says("has 0"));
  }
}

TEST_CASE_METHOD(Shell, "A comparison that makes no sense is refused", "[cli]") {
  refuse("compare images --method moe,cooperative --delay 0,3", "--delay: does not apply");
  refuse("compare images --members 2,0", "members is 0");
  refuse("compare images --checkpoint x.npy", "does not hold the results");
  refuse("compare images --recipe kwta-paper --rate 1e30 --seeds 1", "diverged");
  refuse("train images --members 2,3", "takes one value");
  CHECK(refuse("compare images --method kwta,best", "\"best\" is none of").status == 2);
}

}  // namespace
}  // namespace troupe::test::compare_command_test
