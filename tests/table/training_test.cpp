#include <array>
#include <cmath>

#include "support/files.hpp"
#include "support/training.hpp"
#include "tables.hpp"
#include "troupe/analysis/disagreement.hpp"
#include "troupe/data/class_weights.hpp"
#include "troupe/io/csv/encoded_reader.hpp"
#include "troupe/io/model_file.hpp"
#include "troupe/job/fit_table.hpp"

namespace troupe::test {
namespace {

/// `y` is "high" where x is above 0.5, and the other way round in the south.
std::string regions(int rows = 200) {
  return lines("x,region,y", rows, [](int i) {
    const bool south = i % 3 == 0;
    return message(draw(i, 0), south ? ",south," : ",north,",
                   (draw(i, 0) > 0.5) != south ? "high" : "low");
  });
}

Recipe quick(Index rows = 200) {
  Recipe recipe = auto_table_recipe(rows, Task::classification);
  recipe.members = 3;
  recipe.hidden = {24};
  recipe.options.epochs = 40;
  recipe.optimizer = Adam{.rate = 0.02F};
  return recipe;
}

const Model& regions_model() {
  static const Model model = fit(quick(), table_of(regions()), {.target = "y"});
  return model;
}

Matrix samples(const std::string& text) {
  return EncodedReader(regions_model().parts(), InputFile::of_bytes(text)).next().x;
}

TEST_CASE("A table's model predicts for named values, also after a reload") {
  const Folder folder;
  save(regions_model(), folder / "m");
  const Model model = load(folder / "m");
  CHECK(model.parts().table == regions_model().parts().table);
  CHECK(model.predict_row({{"x", 0.9}, {"region", "north"}}).label == "high");
  CHECK(model.predict_row({{"Region", "South "}, {"note", "unused"}, {"x", "0.9"}}).label == "low");
  CHECK(model.predict_row({{"x", no_number}, {"region", "west"}}).outputs.allFinite());
  CHECK_THROWS_WITH(model.predict_row({{"x", 0.9}}), says("no column \"region\""));
  CHECK_THROWS_WITH(model.predict_row({{"x", "many"}, {"region", ""}}), says("\"x\" is \"many\""));
}

TEST_CASE("Rows for prediction are matched by name, or by position without a header") {
  const Matrix x = samples("x,region,y\n0.9,north,high\n0.2,south,\n");
  REQUIRE(x.rows() == 2);
  CHECK((x.row(1) == regions_model().encode({{"x", 0.2}, {"region", "south"}})));
  CHECK((samples("extra;REGION;x\n1;north;0,9\n2;south;0,2\n") == x));
  CHECK((samples("0.9,north,high\n0.2,south,low\n") == x));
  CHECK((samples("0.9,north\n0.2,south\n") == x));
  const Matrix with_empty = samples("x,region\n0.9,north\n,\n\n0.2,south\n,\n");
  REQUIRE(with_empty.rows() == 3);
  CHECK((with_empty.row(2) == x.row(1)));
  CHECK_THROWS_WITH(samples("x,y\n1,high\n"), says("no column \"region\""));
  CHECK_THROWS_WITH(samples("1,north,high,5\n"), says("expected 3, or 2 without the target"));
  CHECK_THROWS_WITH(samples("x,region\n1,north\nabc,south\n"), says("line 3: column 1"));
}

TEST_CASE("A test label in another spelling is the same, and an unknown one is not") {
  EncodedReader reader(regions_model().parts(),
                       InputFile::of_bytes("x,region,y\n1,west,Low.\n1,north,\n1,north,middle\n"),
                       EncodedReader::Targets::needed);
  CHECK(reader.next().targets == std::vector<double>{1, -1});
  CHECK(reader.unseen_labels().at(-1) == "middle");
  CHECK_THAT(all_of(reader.notices()), says("\"Low.\" as \"low\"") && says("\"west\"") &&
                                           says("without a target, skipped: 1"));
}

TEST_CASE("The encoding is learned from training rows only") {
  const auto encode = [](const std::function<std::string(int)>& cells) {
    const Table table =
        table_of(lines("x,w,y", 100, [&](int i) { return message(cells(i), ',', i % 2); }));
    return encode_table(table, {.target = "y", .holdout = 0.2, .split_by = "none"}, quick());
  };
  const auto usual = [](int i) { return message(draw(i, 0), i % 3 ? ",a" : ",b"); };
  const TableData data = encode(usual);
  const std::vector<int> training = split(data.training, 0.1, 0).kept.rows();
  CHECK(training.size() == 72);
  CHECK(data.test_rows.size() == 20);
  const auto spoilt = [&](int i) -> std::string {
    return std::ranges::count(training, i) > 0 ? usual(i) : i % 3 ? "1e9,a" : "NA,NA";
  };
  CHECK(encode(spoilt).encoding == data.encoding);
  CHECK(test::values(encode(spoilt).training.input_layers()) ==
        test::values(data.training.input_layers()));
}

TEST_CASE("A gap is filled and marked, and rows without a target are counted") {
  const Table table = table_of("x,y\n1,a\n3,b\nNA,a\n100,?\n");
  const TableData data = encode_table(table, {.target = "y"}, EncodingOptions{});
  CHECK(data.training.size() == 3);
  CHECK(data.encoding.columns[0].fill == 2);
  CHECK((encode_rows(table, data.encoding, std::array{2}) == Eigen::RowVector2f(2, 1)));
  CHECK_THAT(all_of(data.notices), says("without a target, skipped: 1"));
}

TEST_CASE("Ramps lead away from the centre, and a word gives its place or the bits of its code") {
  const auto inputs = [](const ColumnInputs& column, const NamedValue& cell) {
    ModelParts parts{.task = Task::regression, .table = TableEncoding{}};
    parts.inputs = lay_out({column}, *parts.table);
    parts.features = parts.table->width();
    parts.table->targets.resize(shape_after(parts.inputs, {1, parts.features}).width);
    const Eigen::RowVectorXf outputs = Model(parts).predict_row({cell}).outputs;
    return std::vector<float>(outputs.begin(), outputs.end());
  };
  const ColumnInputs number{
      .name = "x", .centre = 10, .below = {8, 4}, .above = {11}, .marks_gaps = true};
  CHECK(inputs(number, {"x", 7}) == std::vector<float>{1, 0.25F, 0, 0});
  CHECK(inputs(number, {"x", "NA"}) == std::vector<float>{0, 0, 0, 1});
  ColumnInputs word{.name = "x", .type = ColumnType::category, .keys = {"a", "b", "c", "d", "e"}};
  CHECK(inputs(word, {"x", "b"}) == std::vector<float>{0, 1, 0, 0, 0});
  CHECK(inputs(word, {"x", "other"}) == std::vector<float>(5));
  word.binary = true;
  CHECK(inputs(word, {"x", "e"}) == std::vector<float>{1, 0, 1});

  // No float tells these edges apart, nor holds the others.
  const ColumnInputs far{.name = "x", .above = {1e12, 1e12 + 1, 1e12 + 3}};
  CHECK(distance(inputs(far, {"x", 1e12 + 1.5}), std::vector<float>{1, 1, 0.25F}) < 1e-5);
  const ColumnInputs tiny{.name = "x", .scale = 1e-60, .limit = 3, .above = {4e-60}};
  CHECK(distance(inputs(tiny, {"x", 4e-60}), std::vector<float>{2.4F, 1}) < 1e-5);
}

TEST_CASE("Each kind of column gets a sensible choice, and a user can overrule it") {
  const std::string text =
      lines("row,user_id,note,day,us_day,same,none,town,copy,y", 3000, [](int i) {
        return message(i + 1, ',', i * 7919 % 10007, ",text ", i, ",2024-01-", i % 28 + 1, ",1/",
                       i % 28 + 1, "/2024,5,,town", i % 600, i % 2 ? ",B," : ",A,", i % 2);
      });
  const TableData data = encode_table(table_of(text), {.target = "y"}, EncodingOptions{.bins = 8});
  const std::array starts{"ignored: an id",
                          "ignored: an id",
                          "ignored: ids or free text",
                          "date",
                          "date",
                          "ignored: constant",
                          "ignored: empty",
                          "600 categories",
                          "2 categories",
                          "target: 2 classes"};
  for (std::size_t c = 0; c < starts.size(); ++c) CHECK_THAT(data.summaries[c], says(starts[c]));
  CHECK(data.training.features() < 30);
  CHECK(data.notices.size() == 1);
  CHECK_THAT(all_of(data.notices), says("\"copy\" copies the target"));

  const Table declared = table_of(text, {.ignore = {"copy"}, .numeric = {"1"}});
  const TableData overruled = encode_table(declared, {.target = "10"}, EncodingOptions{});
  CHECK(overruled.summaries[0] == "number, 1 to 3000");
  CHECK(overruled.notices.empty());
  CHECK_THROWS_WITH(encode_table(declared, {.target = "z"}, quick()), says("\"user_id\""));
  const Table line = table_of(lines("x,y", 50, [](int i) { return message(i * 0.5, ',', i * 3); }));
  CHECK_THAT(all_of(encode_table(line, {.target = "y"}, quick()).notices), says("copies"));
}

TEST_CASE("Whole numbers are classes if they look like codes, and regression if like a scale") {
  const auto target = [](int first, const std::vector<int>& counts, std::optional<Task> task = {}) {
    Column column;
    for (int value = first; const int count : counts) {
      for (int i = 0; i < count; ++i) column.values.push_back(value);
      ++value;
    }
    return read_target(column, task);
  };
  CHECK(target(-1, {30, 0, 70}).label_names == std::vector<std::string>{"-1", "1"});
  CHECK(target(1, {20, 90, 20}).task == Task::classification);
  CHECK(target(0, {50, 55, 48, 52, 60, 45, 50, 51, 49, 50}).task == Task::classification);
  CHECK(target(1, {200, 280, 35, 3, 9, 40, 45}).task == Task::classification);
  CHECK(target(0, std::vector(80, 5)).task == Task::regression);
  const std::vector marks{4, 30, 290, 440, 170, 35, 1};
  CHECK(target(3, marks).summary == "target: regression, 3 to 9 (`task` overrides)");
  CHECK(target(3, marks, Task::classification).values.back() == 9);
  CHECK_THROWS_WITH(target(3, {9}), says("one value only"));
}

TEST_CASE("Large offsets, heavy tails and far outliers give sensible outputs") {
  const Table table = table_of(lines("time,size,y", 300, [](int i) {
    return message(std::fixed, 1e12 + draw(i, 0), ',', std::exp(30 * draw(i, 1)), ',',
                   5000 + 100 * draw(i, 0) + 100 * draw(i, 1));
  }));
  const Model model = fit(quick(), table, {.target = "y"});
  const auto at = [&](double time, double size) {
    return model.predict_row({{"time", time}, {"size", size}}).value;
  };
  CHECK(std::abs(at(1e12 + 0.8, std::exp(6)) - 5100) < 15);
  CHECK(std::abs(at(1e12 + 0.1, std::exp(6)) - 5030) < 15);
  CHECK(std::abs(at(-1e38, 1e38) - 5100) < 500);
}

TEST_CASE("A long table gives the network fewer inputs") {
  const Table table = table_of(regions(400));
  const TableData data =
      encode_table(table, {.target = "y"}, EncodingOptions{.bins = 16, .most_values = 400 * 8});
  CHECK(data.training.features() == 2);
  CHECK(data.training.network_input().width <= 8);
  const Model model = with_columns(fit(quick(), data.training), data);
  CHECK(model.predict_row({{"x", 0.6}, {"region", "north"}}).label == "high");
  CHECK(model.predict_row({{"x", 0.4}, {"region", "north"}}).label == "low");
}

TEST_CASE("Row and class weights reach the data set") {
  const Table table = table_of("x,w,y\n1,2,a\n2,0.5,a\n3,1,?\n4,1.5,b\n");
  const Dataset data = encode_table(table, {.target = "y", .weight = "w"}, quick(4)).training;
  CHECK(data.weight(2) == 1.5F);
  CHECK(weigh_classes(data, {1, 4}).weight(2) == 6);
  const Dataset balanced = balance_classes(data);
  CHECK(std::abs(balanced.weight(0) + balanced.weight(1) - balanced.weight(2)) < 1e-5);
  CHECK_THROWS_WITH(encode_table(table, {.target = "x", .weight = "y"}, quick()), says("\"y\""));
}

TEST_CASE("The auto recipe trains on two rows, and on an unscaled array") {
  const Model tiny = fit(table_of("x,y\n1.5,a\n2.5,b\n"), {.target = "y"});
  CHECK(tiny.predict_row({{"x", 2.5}}).label == "b");

  Matrix x(80, 2);
  Matrix y(80, 1);
  for (int i = 0; i < 80; ++i) {
    x.row(i) << static_cast<float>(1e6 + 1e4 * draw(i, 0)), static_cast<float>(1e-6 * draw(i, 1));
    y(i, 0) = static_cast<float>(draw(i, 0) - draw(i, 1));
  }
  const Dataset data = regression(x, y);
  Recipe recipe = auto_recipe(data);
  recipe.members = 2;
  recipe.hidden = {32};
  if (GENERATE(false, true)) recipe.combiner = GatedArgmax{};
  CHECK((fit(recipe, data).predict(x) - y).cwiseAbs().mean() < 0.08);
}

TEST_CASE("The auto recipe's work grows slower than the rows") {
  for (const Index rows : {1, 99, 100, 5000, 100'001, 1'000'000}) {
    const FitOptions options = auto_table_recipe(rows, Task::regression).options;
    CHECK(options.epochs >= 1);
    CHECK(options.epochs * divide_up(rows, options.batch) < 20'000);
    CHECK(options.validation * static_cast<double>(rows) < 10'001);
  }
}

TEST_CASE("A second run trains on all rows for as long as the first found good") {
  Recipe recipe = quick();
  int best = 0;
  std::vector<EpochReport> second;
  recipe.options.on_epoch = [&](const EpochReport& epoch) {
    if (!epoch.validation) second.push_back(epoch);
    if (epoch.validation && epoch.best) best = epoch.epoch;
    return Next::go_on;
  };
  const auto noise = [](int i) { return message(draw(i, 0), ',', draw(i, 1)); };
  fit(recipe, table_of(lines("x,y", 200, noise)), {.target = "y"});
  REQUIRE(std::ssize(second) == std::min(40, (3 * best + 1) / 2));
  CHECK(second[0].steps == divide_up(200, recipe.options.batch));
}

TEST_CASE("Disagreement is the deviation of the members' values or probabilities") {
  const auto row = [](float a, float b) { return Matrix(Eigen::RowVector2f(a, b)); };
  CHECK((disagreement(Task::regression, {row(1, 5), row(7, 5)}) == row(3, 0)));
  const Matrix classes = disagreement(Task::classification, {row(2, 2), row(1e4, -1e4)});
  CHECK(classes(0, 0) == 0.25);
  CHECK(members_can_disagree(regions_model()));
  Recipe recipe = quick();
  recipe.combiner = Kwta{};
  recipe.options.epochs = 1;
  CHECK(!members_can_disagree(fit(recipe, table_of(regions()), {.target = "y"})));
}

}  // namespace
}  // namespace troupe::test
