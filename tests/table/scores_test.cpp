// No score may rest on rows that training saw, or on what only tells rows apart.

#include <set>

#include "jobs.hpp"
#include "support/files.hpp"
#include "troupe/analysis/compare.hpp"

namespace troupe::test::scores_test {
namespace {

const char* coin(int row) { return draw(row, 9) < 0.5 ? "heads" : "tails"; }

/// How many of the held-out rows share a value of `group` with a kept one.
Index straddlers(const std::vector<int>& kept, const std::vector<int>& held_out,
                 const auto& group) {
  std::set<int> seen;
  for (const int row : kept) seen.insert(group(row));
  return std::ranges::count_if(held_out, [&](int row) { return seen.contains(group(row)); });
}

void check_apart(const TableData& data, const auto& group) {
  REQUIRE(data.test_rows.size() > 20);
  CHECK(straddlers(data.training.rows(), data.test_rows, group) == 0);
  const auto [training, validation] = split(data.training, 0.2, 1);
  CHECK(validation.size() > 0);
  CHECK(straddlers(training.rows(), validation.rows(), group) == 0);
}

Dataset repeated_array(int distinct, int copies) {
  Matrix x(distinct * copies, 5);
  Eigen::VectorXi y(x.rows());
  for (int row = 0; row < x.rows(); ++row) {
    for (int c = 0; c < 5; ++c) x(row, c) = static_cast<float>(draw(row % distinct, c));
    y[row] = draw(row % distinct, 9) < 0.3 ? 1 : 0;
  }
  return classification(x, y);
}

TEST_CASE("Copies stay on one side of a split, in arrays and after oversampling") {
  const auto [distinct, copies] = GENERATE(std::pair(150, 2), std::pair(40, 12), std::pair(300, 1));
  const Dataset data = oversample(repeated_array(distinct, copies), 1);
  const auto [kept, held_out] = split(data, 0.25, GENERATE(1, 2));
  CHECK(std::abs(4 * held_out.size() - data.size()) < data.size() / 5);
  CHECK(kept.size() + held_out.size() == data.size());
  CHECK(straddlers(kept.rows(), held_out.rows(), [n = distinct](int row) { return row % n; }) == 0);
}

TEST_CASE("A table's copies stay together, though their ids and spellings differ") {
  const auto row = [](int i) {
    return message(i, ',', draw(i % 100, 0), i < 200 ? ",Red," : ",red,", draw(i % 100, 1), ',',
                   coin(i % 100));
  };
  const std::string text = lines("id,a,colour,b,y", 400, row);
  check_apart(encoded(text, {.holdout = 0.25}), [](int i) { return i % 100; });
  const Trained honest = train_small(table_of(text), {.holdout = 0.25});
  CHECK(honest.score.value < 0.75);
  CHECK(honest.score.held_out == "random rows, with their copies");
  CHECK(honest.score.copies.rows == 0);
  CHECK(train_small(table_of(text), {.holdout = 0.25, .split_by = "none"}).score.copies.rows > 80);
}

TEST_CASE("Rows that recur by chance are not copies") {
  const Trained run = train_small(
      table_of(
          lines("a,b,y", 600,
                [](int i) { return message("w", i % 5, ",v", i % 3, ',', (i % 5 + i % 3) % 2); })),
      {.holdout = 0.25});
  CHECK(run.score.value == 1);
  CHECK(run.score.held_out == "random rows");
}

TEST_CASE("Test rows that training saw are counted, and the others are scored apart") {
  const auto rows = [](int first) {
    return table_of(lines("a,b,y", 100, [&](int i) {
      return message(draw(first + i, 0), ',', draw(first + i, 1), ',', draw(first + i, 2));
    }));
  };
  const Trained run = train_small({rows(0), rows(70)});
  CHECK(run.score.copies.rows == 30);
  CHECK_THAT(all_of(run.notices), says("30 of the 100 test rows are copies"));
  const Table fresh = table_of(lines("a,b,y", 70, [](int i) {
    return message(draw(100 + i, 0), ',', draw(100 + i, 1), ',', draw(100 + i, 2));
  }));
  CHECK(std::abs(run.score.copies.others_score - evaluate(run.model, fresh).model[Metric::rmse]) <
        1e-6);
  CHECK(train_small({repeated_array(100, 1), repeated_array(125, 2)}).score.copies.rows == 200);
}

TEST_CASE("A subject's rows stay together, however its column is named and written") {
  const auto name =
      GENERATE(as<std::string>(), "patient_id", "CustomerID", "Subject", "userid", "patient_nbr");
  const auto prefix = GENERATE(as<std::string>(), "", "P-", "100000000000000");
  const int subjects = GENERATE(12, 150);
  const std::string text = lines(name + ",x,y", 450, [&](int i) {
    return message(prefix, 1001 + i % subjects, ',', draw(i, 0), ',', coin(i));
  });
  CAPTURE(name, prefix, subjects);
  const auto subject = [&](int i) { return i % subjects; };
  const TableData data = encoded(text, {.holdout = 0.25});
  check_apart(data, subject);
  CHECK(data.training.split_plan()->held_out == "new subjects by " + cells::quote(name));
  CHECK_THAT(data.summaries[0], says(subjects == 12 ? "categories" : "ignored"));
  check_apart(encoded(text, {.holdout = 0.25}, {.ignore = {name}}), subject);
}

TEST_CASE("Shops are scored as new ones, and the model still knows each") {
  const Table table = table_of(lines("shop_id,x,y", 600, [](int i) {
    return message(i % 20, ',', draw(i, 0), ',', draw(i, 0) + 9 * draw(i % 20, 1));
  }));
  const Trained run = train_small(table);
  CHECK(run.score.value > 0.6);
  CHECK(evaluate(run.model, table).model[Metric::rmse] < 0.3);
}

TEST_CASE("A few patients with one label each stay whole, though every day has them all") {
  const std::string text = lines(
      "patient,day,y", 300, [](int i) { return message(i % 6, ',', day_text(i / 6), ',', i % 2); });
  check_apart(encoded(text, {.holdout = 0.1}), [](int i) { return i % 6; });
}

TEST_CASE("split_by names any column of subjects or times") {
  const std::string text = lines("farm,year,x,y", 300, [](int i) {
    return message("f", i % 30, ',', 1990 + i * 7 % 20, ',', draw(i, 0), ',', coin(i));
  });
  check_apart(
      encoded(text, {.holdout = 0.2, .split_by = "farm"}, {.ignore = {"farm"}, .split_by = "farm"}),
      [](int i) { return i % 30; });
  const TableData years = encoded(text, {.holdout = 0.2, .split_by = "year"});
  CHECK(years.test_rows.size() == 60);
  CHECK(std::ranges::all_of(years.test_rows, [](int i) { return i * 7 % 20 >= 16; }));
  CHECK_THROWS_WITH(encoded(text, {.split_by = "barn"}), says("no column \"barn\""));
  CHECK_THROWS_WITH(train_small(repeated_array(100, 1), {.split_by = "1"}), says("`split_by`"));
}

TEST_CASE("With a date, the latest rows are held out, in any order of the rows") {
  const auto day = [](int i) { return i * 37 % 200; };
  const auto rows = [&](const std::function<std::string(int)>& first) {
    return lines("shop_id,born,sold,y", 400, [&](int i) {
      return message(first(i), ',', day_text(-9000 + i * 11), ',', day_text(day(i)), ',',
                     day(i) == 199 ? "new" : coin(i));
    });
  };
  const TableData data = encoded(rows([](int i) { return message(i % 10); }), {.holdout = 0.25});
  CHECK(data.training.split_plan()->held_out == "the latest rows by \"sold\"");
  CHECK(std::ranges::all_of(data.test_rows, [&](int i) { return day(i) >= 150; }));
  // The class that comes last keeps a row.
  CHECK(data.test_rows.size() == 99);
  const TableData both = encoded(rows([](int i) { return message(i / 4); }), {.holdout = 0.25});
  CHECK(both.training.split_plan()->held_out ==
        "new subjects by \"shop_id\", the latest by \"sold\"");
  CHECK(straddlers(both.training.rows(), both.test_rows, [](int i) { return i / 4; }) == 0);
}

TEST_CASE("Row numbers are ignored, and amounts and counters are not") {
  const auto summary = [](const std::string& name, const std::function<int(int)>& value) {
    return encoded(lines(name + ",x,y", 200,
                         [&](int i) { return message(value(i), ',', draw(i, 0), ',', coin(i)); }))
        .summaries[0];
  };
  const auto shuffled = [](int i) { return 5000 + i * 77 % 211; };
  const auto scattered = [](int i) { return i * 7919 % 100'003; };
  for (const char* name : {"", "Unnamed: 0", "n", "instant", "PatientID"})
    CHECK_THAT(summary(name, shuffled), says("an id"));
  for (const char* name : {"", "OrderNo", "id_client", "Serial Number"})
    CHECK_THAT(summary(name, scattered), says("an id"));
  CHECK_THAT(summary("index", [](int i) { return i % 70; }), says("an id"));
  for (const char* name : {"amount_paid", "humid", "valid"})
    CHECK_THAT(summary(name, scattered), says("number"));
  for (const char* name : {"day", "Week", "time_step"})
    CHECK_THAT(summary(name, std::identity{}), says("number"));
}

TEST_CASE("The validation score has none of the luck that chose the epoch") {
  double reported = 0;
  double chosen = 0;
  constexpr int runs = 30;
  for (int seed = 0; seed < runs; ++seed) {
    const Table table = table_of(lines("a,b,y", 100, [&](int i) {
      return message(draw(i, 20 + seed), ',', draw(i, 60 + seed), ',', i % 2);
    }));
    const Trained run = train_small(
        table,
        {.rate = 0.05F, .epochs = 30, .seed = seed, .validation = 0.3, .best = Best::accuracy});
    REQUIRE(run.score.rows == "validation");
    CHECK(std::abs(run.score.baseline - 0.5) < 1e-9);
    reported += run.score.value / runs;
    chosen += best_validated(run.history)->validation->accuracy / runs;
  }
  CHECK(std::abs(reported - 0.5) < 0.04);
  CHECK(chosen > reported + 0.04);
}

TEST_CASE("The model knows the category of every training row, and none of a test row") {
  const auto shop = [](int i) { return message("s", i < 240 ? i / 3 : i); };
  const TableData data =
      encoded(lines("shop,y", 260, [&](int i) { return message(shop(i), ',', draw(i, 0)); }),
              {.holdout = 0.2});
  std::set<std::string> known;
  for (const int row : data.training.rows()) known.insert(shop(row));
  CHECK(data.encoding.columns[0].keys == std::vector(known.begin(), known.end()));
}

TEST_CASE("Among very many categories, the model tells apart those that it saw once") {
  const int recurring = GENERATE(50, 600);
  const auto shop = [&](int i) { return message("s", i < 1800 ? i % recurring : i); };
  const Table table =
      table_of(lines("shop,y", 2400, [&](int i) { return message(shop(i), ',', draw(i, 0)); }));
  const Model model = train_small(table, {.epochs = 1}).model;
  CHECK(std::ssize(model.parts().table->columns[0].keys) == recurring + 600);
  std::set<double> values{model.predict_row({{"shop", "new"}}).value};
  for (const int row : {1800, 1801, 2399})
    values.insert(model.predict_row({{"shop", shop(row)}}).value);
  CHECK(values.size() == 4);
  const Index width =
      encode_table(table, {.target = "y"}, EncodingOptions{}).training.network_input().width;
  CHECK(width == (recurring == 50 ? 10 + 50 : 11));
}

/// Times that floats blur. In steps of 1, they are kept as doubles too.
Dataset moments(int rows, int step) {
  MatrixOf<double> x(rows, 1);
  Eigen::VectorXi y(rows);
  for (int row = 0; row < rows; ++row) {
    const int place = row * step % 200;
    x(row, 0) = 1e9 + 0.25 + 10'000 * place;
    y[row] = place % 2;
  }
  return classification(std::move(x), y);
}

TEST_CASE("Copies are found where only one side keeps its doubles") {
  REQUIRE(moments(200, 1).inputs().view().doubles);
  REQUIRE(!moments(200, 77).inputs().view().doubles);
  for (const auto& [training, test] : {std::pair(1, 77), std::pair(77, 1), std::pair(1, 1)}) {
    const TrainingData data(moments(200, training), moments(60, test));
    CHECK(train_small(data, {.epochs = 1}).score.copies.rows == 60);
  }
}

TEST_CASE_METHOD(Folder, "A comparison tells of copies when its runs come from the store too") {
  const TrainingData data(repeated_array(100, 1), repeated_array(125, 2));
  const Grid grid{.members = {1, 2}, .hidden = {{4}}, .epochs = {1}, .seeds = {1}};
  for (int turn = 0; turn < 2; ++turn) {
    CHECK_THAT(all_of(compare(data, grid, {.store = results_file(*this / "runs")}).notices),
               says("copies of training rows: 200"));
  }
}

TEST_CASE("A problem's test rows keep their doubles") {
  MatrixOf<double> x(200, 1);
  Eigen::VectorXi y(200);
  for (int row = 0; row < 200; ++row) x(row, 0) = 1e9 + row / 100.0, y[row] = row / 100;
  const auto [training, test] = split(classification(std::move(x), y), 0.3, 0);
  Recipe recipe = auto_recipe(training);
  recipe.members = 1;
  const Comparison results =
      compare({.width = {16}, .seeds = {1}}, recipe, problem_of(training, test));
  CHECK(results.runs[0].outcome.score > 0.9);
}

}  // namespace
}  // namespace troupe::test::scores_test
