// A value is read and predicted rightly, or refused.

#include "jobs.hpp"
#include "support/files.hpp"
#include "troupe/table/make_table.hpp"

namespace troupe::test::values_test {
namespace {

bool near(const std::vector<double>& found, const std::vector<double>& wanted, double within) {
  return std::ranges::equal(found, wanted,
                            [&](double a, double b) { return std::abs(a - b) <= within; });
}

Model reloaded(const Model& model) {
  const Folder folder;
  save(model, folder / "m");
  return load(folder / "m");
}

Model untrained(const std::string& text, Settings settings = {}) {
  settings.epochs = 1;
  const Table table = table_of(text, {.target = settings.target.empty() ? "y" : settings.target});
  return reloaded(train_small(table, settings).model);
}

TEST_CASE("A model remembers how its table wrote numbers and dates") {
  const Model german = untrained(lines("mass;day;y", 100, [](int i) {
    return message(1 + i % 4, '.', 100 + i * 7, " kg;", 1 + i % 28, '.', 1 + i % 12, ".2023;", i,
                   ",5");
  }));
  const Matrix wanted = german.encode({{"mass", 1234}, {"day", "2023-02-01"}});
  CHECK((samples_in(german, "mass;day\n1.234;01.02.2023\n") == wanted));
  CHECK((samples_in(german, "1.234 kg;1.2.2023\n") == wanted));
  CHECK((german.encode({{"mass", "1.234"}, {"day", "1/2/2023"}}) == wanted));
  CHECK((samples_in(german, "mass,day\n1234.0,02/01/2023\n2.5,12/31/2023\n").row(0) == wanted));
  CHECK_THROWS_WITH(samples_in(german, "mass;day\n5 lb;1.2.2023\n"),
                    says("line 2") && says("\"kg\""));

  const Model lone =
      untrained(lines("x;y", 50, [](int i) { return message(i, ",25;", i % 7, ",5"); }));
  CHECK((samples_in(lone, "x\n1,5\n1.234\n") == samples_in(lone, "x;y\n1,5;0\n1234;0\n")));
  CHECK((samples_in(lone, "1,5\n") == lone.encode({{"x", 1.5}})));
  CHECK_THROWS_WITH(predict(lone, table_of("x\n1.234\n")), says("`decimal`"));
}

TEST_CASE("There is a prediction for each row, with or without a header") {
  const std::array words{"red", "green", "dark blue"};
  const auto row = [&](int i) {
    return message(words.at(i % 3), ',', words.at(i / 3 % 3), ',', i % 2 ? "p" : "q");
  };
  const Model bare = untrained(lines(row(0), 60, row), {.target = "3"});
  const Model named = untrained(lines("a,b,y", 60, row));
  for (const Model& model : {bare, named}) {
    CHECK(samples_in(model, "red,green\n").rows() == 1);
    CHECK(samples_in(model, "dark blue,pink\ngreen,red\ngreen,red\n").rows() == 3);
    CHECK(samples_in(model, "a,b\ngreen,red\ngreen,red\n").rows() == 2);
  }
  const Model numbered = untrained(
      lines("0,1,y", 60, [](int i) { return message(draw(i, 0), ',', draw(i, 1), ',', i % 2); }));
  CHECK(samples_in(numbered, "0,1\n0.5,0.5\n").rows() == 1);
  CHECK(samples_in(numbered, "1,0\n0.5,0.5\n").rows() == 1);
  CHECK(samples_in(numbered, "0.25,1\n0.5,0.5\n").rows() == 2);
}

TEST_CASE("What first comes after the sampled rows is read rightly, or refused by line") {
  const auto late = [](const std::string& header, const std::string& early,
                       const std::string& last) {
    return table_of(lines(header, 2600, [&](int i) {
      return i < 2500 ? early + header[1] + "1" : message(i, last, header[1], 1);
    }));
  };
  CHECK(late("a;b", "7", ",25").columns[0].values[2599] == 2599.25);
  CHECK(late("a;b", "7", ".25").columns[0].values[2599] == 2599.25);
  CHECK(late("a,b", "", ".5 m").columns[0].values[2599] == 2599.5);
  CHECK(late("a,b", "-", ".5").columns[0].values[2599] == 2599.5);
  CHECK_THROWS_WITH(late("a,b", "unknown", ".5"), says("line 2:") && says("`missing`"));
  CHECK_THROWS_WITH(late("a,b", "7", "x"), says("line 2502:"));
  for (const std::string separator : {";", "\t"}) {
    const std::string text = lines("a" + separator + "b", 2501, [&](int i) {
      return (i < 2500 ? "7" : "5,486") + separator + "1";
    });
    CHECK_THROWS_WITH(table_of(text), says("line 2502:") && says("`decimal`"));
  }
}

TEST_CASE("Years, and 0, 1, 2, are a header above other numbers") {
  const auto has_header = [](const std::string& first, const std::string& target = "") {
    const auto row = [](int i) {
      return message(50 + draw(i, 0), ',', 50 + draw(i, 1), ',', 60 + draw(i, 2));
    };
    return table_of(lines(first, 40, row), {.target = target}).has_header;
  };
  CHECK(has_header("1990,2000,2010"));
  CHECK(has_header("0,1,2"));
  CHECK(table_of(",1,2,3\na,5,2,4\nb,1,2,2\n").has_header);
  CHECK(has_header("50,55,60", "60"));
  CHECK(!has_header("50,55,60", "3"));
  CHECK(!table_of(lines("Ann,1990,2012", 40, [](int i) {
           return message('n', i, ',', 1960 + i, ',', 1985 + i);
         })).has_header);
}

TEST_CASE("Targets and arrays far from 0 are learned, predicted and scored in double") {
  const double offset = GENERATE(-3e7, 1.7e12);
  const Table table = table_of(lines("x,y", 300, [&](int i) {
    return message(std::fixed, draw(i, 0), ',', offset + draw(i, 0));
  }));
  const Trained run = train_small(table, {.holdout = 0.2});
  const Model model = reloaded(run.model);
  CHECK((run.score.value > 1e-4 && run.score.value < 0.05));
  CHECK(near(predictions(model, "x\n0.2\n0.8\n"), {offset + 0.2, offset + 0.8}, 0.05));
  CHECK(std::abs(model.predict_row({{"x", 0.5}}).value - offset - 0.5) < 0.05);
  CHECK(std::abs(model.predict(model.encode({{"x", 0.5}}))(0, 0) / offset - 1) < 1e-6);

  std::vector<std::vector<double>> x;
  std::vector<double> y;
  for (int i = 0; i < 300; ++i)
    x.push_back({draw(i, 1), offset + draw(i, 0)}), y.push_back(draw(i, 0) - offset);
  const Trained arrays = train_small(regression(x, y), {.holdout = 0.2});
  CHECK(arrays.score.value < 0.05);
  const double value =
      reloaded(arrays.model).predict_doubles(std::vector{0.5, offset + 0.75})(0, 0);
  CHECK(std::abs(value + offset - 0.75) < 0.05);
}

TEST_CASE("A column that barely varies gives no wild prediction") {
  const double step = GENERATE(2e-8, 1e-5);
  std::vector<std::vector<double>> x;
  std::vector<double> a, b, y;
  for (int i = 0; i < 300; ++i) {
    x.push_back({a.emplace_back(draw(i, 0)), b.emplace_back(0.25 + i % 2 * step)});
    y.push_back(100 + 10 * a.back());
  }
  CHECK(std::abs(train_small(regression(x, y)).model.predict(std::vector{0.5, 0.3})(0, 0) - 105) <
        2);
  const Model model =
      train_small(make_table({{"a", a}, {"b", b}, {"y", y}}), {.bins = GENERATE(0, 16)}).model;
  CHECK(std::abs(model.predict_row({{"a", 0.5}, {"b", 0.3}}).value - 105) < 2);
}

TEST_CASE("A model of bytes refuses fractions") {
  const ByteMatrix bytes = ByteMatrix::NullaryExpr(
      40, 9, [](Index r, Index c) { return static_cast<unsigned char>(r * 31 + c * 17); });
  const Model model =
      train_small(classification(Pixels{bytes}, bytes.col(0).cast<int>().array() / 128)).model;
  CHECK((model.predict(bytes.cast<float>()) == model.predict(bytes)));
  CHECK(model.predict(Matrix::Ones(1, 9)).allFinite());
  CHECK_THROWS_WITH(model.predict(bytes.cast<double>() / 255), says("0 to 255"));
}

TEST_CASE("Beyond the training rows a trend goes on and then holds, and such cells are counted") {
  const Table table = table_of(lines("x,z,y", 500, [](int i) {
    return message(10 * draw(i, 0), ',', draw(i, 1), ',', -30 * draw(i, 0));
  }));
  const Model model = reloaded(train_small(table).model);
  CHECK(near(predictions(model, "x,z\n-3,0.5\n13,0.5\n"), {9, -39}, 3));
  const std::vector<double> far = predictions(model, "x,z\n100,0.5\n1e20,0.5\ninf,0.5\n");
  CHECK((far[0] < -45 && near(far, {far[0], far[0], far[0]}, 1e-3)));
  const Table beyond = table_of("x,z,y\n11,0.5,0\n-inf,2,0\n5,0.5,0\n");
  CHECK_THAT(all_of(evaluate(model, beyond).notices),
             says("training rows: 2 in \"x\", 1 in \"z\""));
  CHECK(evaluate(model, table).notices.empty());
}

TEST_CASE("A target that is never negative stays so, and a skewed one is fitted by its logarithm") {
  const auto rows = [](const std::function<double(int)>& y) {
    return table_of(lines("x,y", 400, [&](int i) { return message(draw(i, 0), ',', y(i)); }));
  };
  const Trained line = train_small(rows([](int i) { return 5 * draw(i, 0); }));
  CHECK(line.model.predict_row({{"x", -1}}).value == 0);
  CHECK(!line.settings.loss);
  const Trained skewed = train_small(rows([](int i) { return std::exp(9 * draw(i, 0)); }));
  CHECK(std::abs(std::log(skewed.model.predict_row({{"x", 0.1}}).value) - 0.9) < 0.3);
  CHECK(std::abs(std::log(skewed.model.predict_row({{"x", 0.9}}).value) - 8.1) < 0.3);
  CHECK_THAT(all_of(skewed.notices), says("predicts its geometric mean"));
  CHECK(skewed.model.predict_row({{"x", 1e9}}).value < 1e5);
  const Trained counts =
      train_small(rows([](int i) { return std::floor(std::exp(9 * draw(i, 0) - 2)); }));
  CHECK(counts.settings.loss == Loss(Poisson{}));
}

TEST_CASE("New rows without names take the separator under which the model knows them") {
  const Model model = train_small(table_of(lines("size,colour,y", 60, [](int i) {
                        return message(draw(i, 0), i % 2 == 0 ? ",red," : ",blue,", draw(i, 1));
                      }))).model;
  CHECK(predictions(model, "0,5;red\n0,25;blue\n") == predictions(model, "0.5,red\n0.25,blue\n"));
}

TEST_CASE("A target that is named to make_table keeps its labels' text") {
  std::vector<std::string> terms(40);
  for (int i = 0; i < 40; ++i) terms[i] = i % 2 == 0 ? "6 months" : "12 months";
  const Table table = make_table({{"term", terms}}, {}, "term");
  CHECK(target_of(table, {.target = "term"}).label_names ==
        std::vector<std::string>{"12 months", "6 months"});
}

TEST_CASE("Codes keep their text, as inputs and as labels") {
  using Codes = std::vector<std::string>;
  const Codes codes = GENERATE(
      Codes{"07", "007", "7"}, Codes{"2.1", "2.10", "2.2"}, Codes{"02134", "10001", "94103"},
      Codes{"9000000000000000001", "9000000000000000002", "9000000000000000003"},
      Codes{"AA", "Aa", "aa"});
  const Table table = table_of(
      lines("code,y", 150, [&](int i) { return codes[i % 3] + ',' + codes[(i + 1) % 3]; }));
  const Model model = reloaded(train_small(table).model);
  for (int i = 0; i < 3; ++i)
    CHECK(model.predict_row({{"code", codes[i]}}).label == codes[(i + 1) % 3]);
  CHECK(evaluate(model, table).model[Metric::accuracy] == 1);
}

TEST_CASE("Labels keep a case that the inputs bear out, and the zeros of a given class") {
  const auto names = [](const std::vector<std::string>& labels, int telling) {
    const std::string text = lines(
        "x,y", 200, [&](int i) { return message(i % telling + draw(i, 0), ',', labels[i % 4]); });
    return target_of(table_of(text, {.target = "y", .task = Task::classification}), {.target = "y"})
        .label_names.size();
  };
  CHECK(names({"AA", "Aa", "aa", "BB"}, 4) == 4);
  CHECK(names({"M", "W", "m", "w"}, 2) == 2);
  const Table table =
      table_of("x,y\n1,1.10\n2,2.5\n", {.target = "y", .task = Task::classification});
  CHECK(target_of(table, {.target = "y"}).label_names[0] == "1.10");
}

TEST_CASE("A postcode is a category, and spellings that predict the same are one") {
  const TableData data = encoded(lines("Zip,smoker,y", 300, [](int i) {
    return message(90'001 + i % 25 * 37,
                   i % 2   ? ",no,"
                   : i % 3 ? ",Yes,"
                           : ",yes ,",
                   i % 2 + draw(i, 0));
  }));
  CHECK(data.summaries[0] == "25 categories");
  CHECK(data.summaries[1] == "2 categories");
  CHECK_THAT(all_of(data.notices), says("reading \"yes\" as \"Yes\""));
}

TEST_CASE("Yes and no are the same in any spelling, as inputs and as labels") {
  const auto [no, yes] =
      GENERATE(table<std::string, std::string>({{"False", "True"}, {"0", "1"}, {"N", "Y"}}));
  const Model model = untrained(lines("flag,y", 40, [off = no, on = yes](int i) {
    return i % 2 ? on + ',' + on : off + ',' + off;
  }));
  const Matrix wanted = samples_in(model, "flag\n" + yes + '\n' + no + '\n');
  for (const char* text : {"flag,y\n1,1\n0,0\n", "flag,y\nTRUE,TRUE\nFALSE,FALSE\n",
                           "flag,y\nyes,yes\nno,no\n", "flag,y\n1.0,1\n0.0,0\n"}) {
    CHECK((samples_in(model, text) == wanted));
    CHECK((predict(model, table_of(text)) == model.predict_doubles(wanted)));
    CHECK(evaluate(model, table_of(text)).unseen.empty());
  }
}

TEST_CASE("Whole numbers are amounts or classes by their name and spread") {
  const auto task = [](const std::string& name, const std::function<int(int)>& value) {
    const Table table = table_of(
        lines("x," + name, 400, [&](int i) { return message(draw(i, 0), ',', value(i)); }));
    return task_of(table, {.target = name});
  };
  const auto bell = [](int i) { return static_cast<int>(3 * (draw(i, 1) + draw(i, 2))); };
  CHECK(task("y", bell) == Task::regression);
  CHECK(task("Class", bell) == Task::classification);
  CHECK(task("label", [](int i) { return i % 50; }) == Task::classification);
  CHECK(task("y", [](int i) { return 250 + i % 20 * 50; }) == Task::regression);
  CHECK(task("price_range", [](int i) { return i % 4; }) == Task::classification);
  CHECK(task("price", [](int i) { return 5 << i % 4; }) == Task::regression);
  CHECK_THROWS_WITH(
      encoded(lines("x,y", 99, [](int i) { return message(draw(i, 0), ",name", i); })),
      says("nearly every row"));

  const auto of_array = [](const std::function<double(int)>& value) {
    std::vector<double> values(2000);
    for (int i = 0; double& one : values) one = value(i++);
    return read_targets(InputFile::of_bytes(npy("<i4", "(2000,)", elements<std::int32_t>(values))))
        .task;
  };
  CHECK(of_array([](int i) { return 900 * draw(i, 0) * draw(i, 1); }) == Task::regression);
  CHECK(of_array([](int i) { return i % 100 * 7; }) == Task::classification);
}

TEST_CASE("A number that may stand for a gap gets a notice") {
  const auto notices = [](double often, double spread) {
    return all_of(encoded(lines("x,y", 300, [&](int i) {
                    return message(i % 9 ? spread * draw(i, 0) : often, ',', i % 2);
                  })).notices);
  };
  CHECK_THAT(notices(-200, 900), says("`missing`=-200"));
  CHECK_THAT(notices(9999, 50), says("`missing`=9999"));
  CHECK(notices(0, 50).empty());
  CHECK(notices(50, 50).empty());
}

TEST_CASE("Nothing is dropped at the end of an encoding, or after a gzip stream") {
  CHECK(contents(table_of("n,w\n1,abc", {.format = {.encoding = "windows-1258"}})) == "1 abc |");
  const Folder folder;
  folder.write_gzip("a", "n,w\n1,a\n");
  folder.write_gzip("b", "2,b\n");
  for (const std::string& rest :
       {std::string("2,b\n"), folder.read("b"), folder.read("b") + std::string(9, '\0')}) {
    CHECK(contents(read_table(folder.write("c", folder.read("a") + rest))) == "1 a | 2 b |");
  }
}

}  // namespace
}  // namespace troupe::test::values_test
