// The files that people have: cells as they are typed, and the formats that programs write.

#include "jobs.hpp"
#include "support/files.hpp"

namespace troupe::test::ordinary_files_test {
namespace {

using Cell = std::function<std::string(int)>;

Column column_of(const Cell& cell, int rows = 100, const TableFormat& format = {}) {
  return table_of(lines("a,b", rows, [&](int i) { return message('"', cell(i), "\",", i % 2); }),
                  {.format = format})
      .columns[0];
}

TEST_CASE("Ids, seats, addresses and a few numbers beside a word are words") {
  for (const Cell& cell : std::vector<Cell>{
           [](int i) { return message(1000 + i, "-AB", char('A' + i % 26)); },
           [](int i) { return message(1 + i / 6, char('A' + i % 6)); },
           [](int i) {
             return message(i + 1, i % 3 ? i % 3 == 1 ? " Oak Rd" : " High St" : " Mill Ln");
           },
           [](int i) { return i % 4 == 3 ? "5more" : message(2 + i % 4); },
           [](int i) { return i == 30 ? "more" : message(2 + i % 2 * 2); },
           [](int i) { return message(i % 5 == 0 ? "C" : "", 536'365 + i); },
           [](int i) { return message(i % 5 * 10, '-', i % 5 * 10 + 9); },
           [](int i) { return message("1.", i % 12 + 1, '.', i % 20); }}) {
    CAPTURE(cell(3));
    CHECK(column_of(cell).type == ColumnType::category);
  }
}

TEST_CASE("Numbers may have a unit, a placeholder, or be beyond a float") {
  for (const char* unit : {" kW", "mm", "\u00B0C", " m2", " km/h", " \u00B5g"}) {
    CHECK(column_of([&](int i) { return message(i, ".5", unit); }).values[7] == 7.5);
  }
  CHECK(column_of([](int i) { return message(1 + i % 3, i % 3 ? " years" : " year"); }).values[2] ==
        3);
  CHECK(is_gap(column_of([](int i) {
                 return i % 3 ? message(i) : i % 2 ? "-" : "#DIV/0!";
               }).values[3]));
  CHECK_THROWS_WITH(column_of([](int i) { return message(i, i == 50 ? " g" : " kg"); }),
                    says("line 52") && says("\"kg\""));
  for (const char* text : {"inf", "+Infinity", "1e39", "1e400"})
    CHECK(cells::number(text) == cells::extreme);
  CHECK(cells::number("-Inf") == -cells::extreme);
  CHECK(cells::number("-2.5E-400") == 0);
  const std::string text = lines(
      "x,y", 50, [](int i) { return message(i % 10 ? message(draw(i, 0)) : "inf", ',', i % 2); });
  CHECK_THAT(encoded(text).summaries[0], says("infinite") && !says("e+38"));
  CHECK_THROWS_WITH(train_small(table_of(text), {.target = "x"}), says("infinity"));
}

TEST_CASE("R's row names and aligned columns with a tab are read") {
  for (const std::string separator : {" ", ",", "\t"}) {
    const Table table = table_of(lines("\"x\"" + separator + "\"y\"", 30, [&](int i) {
      return message("\"", i + 1, '"', separator, i, ".5", separator, "\"k", i % 2, '"');
    }));
    CHECK(all_of(names_of(table)) == "column 1\nx\ny\n");
    CHECK(table.columns[1].values[4] == 4.5);
  }
  CHECK(
      contents(table_of("18.0   8   307.0   1\t\"ford torino\"\n15.0   4   ?      3\t\"vw\"\n")) ==
      "18 8 307 1 ford torino | 15 4 - 3 vw |");
}

TEST_CASE("Dates and times are read as people write them") {
  constexpr double day = 19'753;
  for (const char* text : {"2024-01-31", "2024/1/31", "2024.01.31", "20240131", "31/01/2024",
                           "1/31/24", "31.1.2024", "31-Jan-24", "31JAN2024", "January 31st, 2024",
                           "Wed, 31 Jan 2024 00:00:00 GMT", "1/31/2024 12:00 AM"}) {
    CAPTURE(text);
    CHECK(column_of([&](int) { return text; }).type != ColumnType::category);
    const cells::Date date = cells::date(text);
    CHECK(date.day_first.value_or(date.month_first.value_or(0)) == day);
  }
  for (const char* text :
       {"2024-01-31 18:00", "2024-01-31T19:00:00+0100", "2024-01-31T12:30:00.000-05:30",
        "20240131T180000Z", "20240131180000", "31 Jan 2024, 6:00 pm"}) {
    CAPTURE(text);
    CHECK(cells::date(text).day_first == day + 0.75);
  }
  CHECK(cells::date("6:00:00 PM").day_first == 0.75);
  CHECK(cells::date("Feb 2024").day_first == day + 1);
  for (const char* text :
       {"2024-13-01", "32/32/2024", "1/2-2024", "25:00", "555-12-3456", "March", "10-14"})
    CHECK(!cells::date(text));
}

TEST_CASE("Any row may settle the order of day and month, and otherwise the option does") {
  const int rows = GENERATE(30, 20'000);
  const auto ending_in = [&](const char* last, const TableFormat& format = {}) {
    return column_of([&](int i) { return i + 1 < rows ? "01/02/2024 06:00" : last; }, rows, format)
        .values[rows - 2];
  };
  CHECK(ending_in("13/02/2024") == 19'754.25);
  CHECK(ending_in("02/13/2024") == 19'724.25);
  CHECK(ending_in("02/03/2024", {.dates = DateOrder::month_first}) == 19'724.25);
  CHECK_THROWS_WITH(ending_in("02/03/2024"), says("line 2:") && says("`dates`"));
}

TEST_CASE("A date gives its trend, hour, weekday and season") {
  const auto wanted = [](int day, int hour) {
    return day / 200.0 + (hour >= 12 ? 4 : 0) + ((day + 4) % 7 == 2 ? 4 : 0) +
           3 * std::cos(day / 365.25 * 6.283);
  };
  const auto when = [](int day, int hour) { return message(day_text(day), ' ', hour, ":00"); };
  const Table table = table_of(lines("when,y", 1500, [&](int i) {
    return message(when(i * 3 / 4, i % 4 * 6), ',', wanted(i * 3 / 4, i % 4 * 6));
  }));
  const Model model = train_small(table).model;
  for (int day = 1130; day < 1300; day += 11) {
    CAPTURE(day);
    CHECK(std::abs(model.predict_row({{"when", when(day, day % 4 * 6)}}).value -
                   wanted(day, day % 4 * 6)) < 1.5);
  }
  const auto compact = [](int i) {
    std::string text = day_text(i);
    std::erase(text, '-');
    return message(text, ',', i % 7);
  };
  CHECK_THAT(encoded(lines("day,y", 60, compact)).summaries[0],
             says("date, 2021-01-01") && says("trend, weekday") && !says("season"));
}

TEST_CASE("ARFF is read, dense or sparse, with its own types and line numbers") {
  const std::string header =
      "% about\n@RELATION r\n\n@attribute 'a b' REAL % note\n@attribute\tkind{1, 2,3}\n"
      "@attribute y {'x, y',z}\n@DATA\n";
  const Table table = table_of(header + "1.5,2,'x, y'\n% gap\n?, 3 , \"z\"\n{0 4, 2 z}\n{}\n");
  CHECK(all_of(names_of(table)) == "a b\nkind\ny\n");
  CHECK(table.columns[1].type == ColumnType::category);
  CHECK(contents(table) == "1.5 2 x, y | - 3 z | 4 1 z | 0 1 x, y |");
  CHECK_THROWS_WITH(table_of(header + "1,2,z\n1,2\n"), says("line 9"));
  CHECK_THROWS_WITH(table_of("@relation r\n@attribute \xF9 {a}\n@data\na\n"), says("UTF-8"));
  CHECK_THROWS_WITH(table_of(header + "{7 1}\n"), says("line 8"));
  CHECK_THROWS_WITH(table_of(header + "1,2,'z\n"), says("line 8") && says("quote"));
}

TEST_CASE("LIBSVM is read, and new rows may have other features or no label") {
  const Table table = table_of("+1 1:0.5 7:2 # note\n-1 3:1\n\n-1\n");
  CHECK(all_of(names_of(table)) == "label\nfeature 1\nfeature 3\nfeature 7\n");
  CHECK(contents(table) == "1 0.5 0 2 | -1 0 1 0 | -1 0 0 0 |");
  const Model model = train_small(table, {.target = "1"}).model;
  const Matrix wanted = model.encode({{"feature 1", 0}, {"feature 3", 1}, {"feature 7", 0}});
  CHECK((samples_in(model, "0 3:1 9:5\n") == wanted));
  CHECK((samples_in(model, "3:1") == wanted));
  CHECK_THROWS_WITH(table_of("1 1:1\n1 2:1 2:1\n"), says("line 2") && says("LIBSVM"));
  CHECK(table_of("5 10:30\n6 11:45\n").columns[1].type == ColumnType::date);
}

TEST_CASE("An NPY file's labels may be words, and test labels go by their text") {
  const auto words = [](const std::vector<std::u32string>& names) {
    std::vector<double> codes;
    for (int i = 0; i < 60; ++i) {
      std::u32string word = names[i % names.size()];
      word.resize(4);
      codes.insert(codes.end(), word.begin(), word.end());
    }
    const Matrix x = Eigen::VectorXf::NullaryExpr(
        60, [&](Index i) { return names[i % names.size()][0] == U'c' ? 0.0F : 1.0F; });
    return LabelledArrays{{"x", x},
                          read_targets(InputFile::of_bytes(
                              npy(">U4", "(60,)", elements<std::uint32_t>(codes, true))))}
        .dataset();
  };
  const Model model = train_small(words({U"cat", U"\u00E9l\u00E2n"})).model;
  CHECK(model.label_name(1) == "\u00E9l\u00E2n");
  const Evaluation scores = evaluate(model, words({U"ant", U"cat", U"\u00E9l\u00E2n"}));
  CHECK(std::abs(scores.model[Metric::accuracy] - 2.0 / 3) < 1e-9);
  CHECK(scores.unseen.at(0).name == "ant");
}

TEST_CASE("A format that is not read is named, with the way out") {
  using namespace std::string_literals;
  for (const auto& [start, name] : std::vector<std::pair<std::string, std::string>>{
           {"PAR1\x15\x04", "Parquet"},
           {"PK\x03\x04....[Content_Types].xml", "Excel"},
           {"\xD0\xCF\x11\xE0", "Excel"},
           {"PK\x03\x04....x.npy", "NPZ"},
           {"\x89HDF\r\n", "HDF5"},
           {"ARROW1\0\0"s, "Feather"},
           {"BZh91AY&SY", "bzip2"},
           {"[\n {\"a\": 1}]", "JSON"},
           {"{\"a\":1}\n{\"a\":2}\n", "JSON"},
           {"<!DOCTYPE html>", "HTML"}}) {
    CHECK_THROWS_WITH(table_of(start), says(name) && says("does not read; "));
    CHECK_THROWS_WITH(read_samples(InputFile::of_bytes(start)), says(name));
  }
}

TEST_CASE("A stray code makes words of a column of ids, and is refused among other numbers") {
  const int stray = GENERATE(5, 2500);
  const auto rows = [&](const std::string& name) {
    return table_of(lines(name + ",y", 3000, [&](int i) {
      return message(i == 7 ? "" : message(100 + i / 3), i == stray ? "A," : ",", i % 2);
    }));
  };
  const Table table = rows("plot_id");
  const Column& ids = table.columns[0];
  CHECK(ids.text(stray) == message(100 + stray / 3, 'A'));
  CHECK(ids.text(7).empty());
  CHECK(ids.text(2999) == "1099");
  CHECK(ids.meaning(0) == ids.meaning(2));
  CHECK_THAT(all_of(table.notices), says("mixes numbers and words"));
  CHECK_THROWS_WITH(rows("height"), says(message("line ", stray + 2)));
  const auto mach = [](int i) { return i == 50 ? "0.8o,1" : message(draw(i, 0), ",0"); };
  CHECK_THROWS_WITH(table_of(lines("mach_number,y", 100, mach)), says("line 52"));
}

TEST_CASE("The byte that ends a DOS file is dropped") {
  for (const std::string end : {"\r\n\x1A", "\x1A", "\r\n\x1A\x1A"})
    CHECK(contents(table_of("a,b\r\n1,2\r\n3,4" + end)) == "1 2 | 3 4 |");
}

}  // namespace
}  // namespace troupe::test::ordinary_files_test
