// What follows from a setting's one declaration, and that the command adds nothing to `train`.

#include <algorithm>
#include <string>
#include <vector>

#include "cli/shell.hpp"
#include "support/noise.hpp"
#include "troupe/io.hpp"
#include "troupe/troupe.hpp"

namespace troupe::test::settings_command_test {
namespace {

/// A table in a file and in memory. Its second column has gaps, and its last tells nothing.
struct Rents : Shell {
  std::vector<double> area, age, rent, bills;
  std::vector<std::string> town, kind, constant;

  Rents() {
    std::string text = "area,age,town,kind,rent,bills,constant\n";
    for (int row = 0; row < 120; ++row) {
      area.push_back(20 + row * 37 % 101);
      age.push_back(row % 9 == 0 ? no_number : row * 11 % 53);
      town.emplace_back(row % 3 == 0 ? "Leeds" : "York");
      kind.emplace_back(row == 7 ? "barge" : area.back() > 70 ? "house" : "flat");
      rent.push_back(10 * area.back() + (row % 3 == 0 ? 0 : 200));
      bills.push_back(area.back() / 2);
      constant.emplace_back("same");
      text += message(area.back(), ',', row % 9 == 0 ? "" : message(age.back()), ',', town.back(),
                      ',', kind.back(), ',', rent.back(), ',', bills.back(), ",same\n");
    }
    write("rents.csv", text);
  }

  Table table() const {
    return make_table({{"area", area},
                       {"age", age},
                       {"town", town},
                       {"kind", kind},
                       {"rent", rent},
                       {"bills", bills},
                       {"constant", constant}});
  }

  void check_alike(const Trained& run, const std::string& arguments) const {
    const auto printed = json("train --out theirs " + arguments);
    save(run.model, *this / "ours");
    CHECK(read("ours") == read("theirs"));
    CHECK(printed["notices"] == run.notices);
    // This program is optimised less, and may round a prediction in another way.
    const double score = printed[message(run.score.rows, '_', about(run.score.metric).name)];
    CHECK(std::abs(score - run.score.value) <= 1e-6 * score);
  }
};

TEST_CASE_METHOD(Rents, "C++ and the command give the same bytes, score and notices") {
  const Settings settings{.target = "kind",
                          .holdout = 0.25,
                          .class_weights = {"balanced"},
                          .delay = 9,
                          .epochs = 4,
                          .seed = 3};
  Settings kwta = settings;
  kwta.method = Method::kwta;
  const Trained run = troupe::train(read_table(*this / "rents.csv"), kwta);
  CHECK_THAT(formatting::joined(run.notices, "\n"), says("with `delay` 9 training ends before"));
  const std::string arguments =
      "rents.csv --target kind --holdout 0.25 --class-weights balanced --method kwta --delay 9 "
      "--epochs 4 --seed 3";
  check_alike(run, arguments);
  CHECK_THAT(read("err"), says("with --delay 9 training ends before"));
  CHECK((predict(troupe::train(table(), kwta).model, table()) == predict(run.model, table())));
  CHECK_THROWS_WITH(troupe::train(table(), settings),
                    says("`delay`: does not apply without `method` kwta"));

  check_alike(troupe::train(read_data({{*this / "images"}}, {}), {.epochs = 2}),
              "images --epochs 2");
}

TEST_CASE_METHOD(Rents, "Several numbers may be the target, under any loss") {
  const Trained run = troupe::train(read_table(*this / "rents.csv"),
                                    {.target = "rent,bills", .holdout = 0.2, .loss = Huber{}});
  check_alike(run, "rents.csv --target rent,bills --holdout 0.2 --loss huber");
  CHECK(run.score.value < 0.2 * run.score.baseline);
  CHECK(succeed("predict theirs rents.csv").out.starts_with("prediction,prediction_2,"));
  CHECK(json("evaluate theirs rents.csv")["r2"] > 0.95);
  CHECK(json("inspect theirs")["settings"]["loss"] == "huber:1");
  refuse("train rents.csv --target rent,kind", "kind");
}

TEST_CASE("Vectors of doubles train as they are") {
  std::vector<std::vector<double>> x;
  std::vector<long> y;
  for (int row = 0; row < 200; ++row) {
    x.push_back({row % 20 - 9.5, row * 0.01});
    y.push_back(x.back()[0] > 0 ? 7 : -1);
  }
  const Trained run = troupe::train(classification(x, y), {.holdout = 0.2});
  CHECK(run.score.value > 0.94);
  CHECK(run.model.labels() == std::vector{-1, 7});
  x[5].pop_back();
  CHECK_THROWS_WITH(classification(x, y), says("row 5"));
}

TEST_CASE_METHOD(Rents, "A file of settings gives what the flags do, which override it") {
  write("config", R"({"target": "rent", "ignore": ["bills", "kind"], "hidden": [8, 4], "epochs": 9,
                      "weight-decay": 0.1, "decoupled": false, "rate": null})");
  succeed("train rents.csv --config config --epochs 2 --out configured");
  succeed(
      "train rents.csv --target rent --ignore bills --ignore kind --hidden 8,4 --epochs 2 "
      "--weight-decay 0.1 --no-decoupled --out flagged");
  CHECK(read("configured") == read("flagged"));
  CHECK(read_settings(*this / "config").hidden == Sizes{8, 4});

  // A model's own settings make it again.
  write("own", json("inspect flagged")["settings"].dump());
  succeed("train rents.csv --config own --out again");
  CHECK(read("again") == read("flagged"));

  write("typo", R"({"epoch": 2})");
  refuse("train rents.csv --config typo", "\"epoch\", which is no option");
  write("wrong", R"({"epochs": "many"})");
  refuse("train images --config wrong", "troupe: --epochs: \"many\" is not a whole number");
  refuse("train images --config rents.csv", "is not JSON");
}

TEST_CASE_METHOD(Rents, "Every setting is a flag and a key") {
  const std::string help = succeed("train --help").out;
  for (const About& one : all_settings) {
    std::string flag = message("--", one.name);
    std::ranges::replace(flag, '_', '-');
    CHECK_THAT(help, says(flag));
    write("config", message("{\"", one.name, "\": \"\"}"));
    if (one.kind != About::flag) refuse("train images --config config", flag);
  }
}

TEST_CASE_METHOD(Rents, "Any setting is an axis, under any metric") {
  const auto found = json(
      "compare rents.csv --target rent --epochs 2 --seeds 1,2 --metric mae "
      "--rate 0.01,0.001 --decoupled=true,false --hidden 4 --hidden 4,4");
  REQUIRE(found["summary"].size() == 8);
  const auto& last = found["runs"].back();
  CHECK(last["hidden"] == Sizes{4, 4});
  const Trained run = troupe::train(read_table(*this / "rents.csv"), {.target = "rent",
                                                                      .holdout = 0.2,
                                                                      .hidden = {4, 4},
                                                                      .rate = 0.001F,
                                                                      .decoupled = false,
                                                                      .epochs = 2,
                                                                      .seed = 2});
  CHECK(last["test_mae"] == run.test.value().model[Metric::mae]);
  refuse("compare rents.csv --target rent --metric auc",
         "--metric: auc does not apply to regression");
}

TEST_CASE_METHOD(Rents, "The precision is a flag, a key and an axis, and a model keeps it") {
  const std::string job = " rents.csv --target rent --hidden 4 --epochs 2 ";
  succeed("train" + job + "--out usual");
  CHECK(json("inspect usual")["settings"]["precision"] == "float32");

  write("config", R"({"precision": "bfloat16"})");
  succeed("train" + job + "--config config --out configured");
  succeed("train" + job + "--precision bfloat16 --out flagged");
  CHECK(read("configured") == read("flagged"));
  CHECK(json("inspect flagged")["settings"]["precision"] == "bfloat16");
  refuse("train" + job + "--precision half", "none of float32, bfloat16");

  const auto found = json("compare" + job + "--seeds 1 --precision float32,bfloat16");
  REQUIRE(found["runs"].size() == 2);
  CHECK(found["runs"].back()["precision"] == "bfloat16");
}

TEST_CASE_METHOD(Rents, "A checkpoint belongs to its settings") {
  const std::string command =
      "train rents.csv --target rent --epochs 2 --checkpoint run --out model ";
  succeed(command);
  CHECK_THAT(succeed(command).err, says("had finished"));
  refuse(command + "--loss absolute", "loss");
  refuse(command + "--beta2 0.9", "beta2");
  refuse(command + "--ignore constant", "ignore");
}

}  // namespace
}  // namespace troupe::test::settings_command_test
