#include <unistd.h>

#include <array>

#include "support/files.hpp"
#include "tables.hpp"
#include "troupe/core/random.hpp"
#include "troupe/io/csv/write_cell.hpp"

namespace troupe::test {
namespace {

using Cells = std::vector<std::vector<std::string>>;

const std::string body = "1.5,10,red\n-2,20,blue\n3,30,red\n4,40,blue\n";
const std::string clean = "x,n,colour\n" + body;
const std::string expected = "1.5 10 red | -2 20 blue | 3 30 red | 4 40 blue |";

std::string replaced(const std::string& text, char from, const std::string& to) {
  std::string result;
  for (const char c : text) result += c == from ? to : std::string(1, c);
  return result;
}

Cells cells_of(const std::string& text) {
  TableReader reader(InputFile::of_bytes(text), {.format = {.header = true}});
  Cells rows;
  while (reader.next()) {
    rows.emplace_back();
    for (Index c = 0; c < std::ssize(reader.names()); ++c) rows.back().emplace_back(reader.cell(c));
  }
  return rows;
}

TEST_CASE("Titles, comments, blank rows and empty columns give the clean table") {
  const auto top = GENERATE(as<std::string>(), "", "Report for May\n\n", "Report,,\n,,\n",
                            "# made in 2024\n# by a, b, c, d\n", "|1x3 Cross validator\n");
  const auto header = GENERATE(as<std::string>(), "", "x,n,colour\n", "# x, n ,colour\n");
  const auto line_end = GENERATE(as<std::string>(), "\n", "\n\n", ",,\n", "\n,,\n  \n");
  CAPTURE(top, header, line_end);
  const Table table = table_of(top + replaced(header + body, '\n', line_end));
  CHECK(contents(table) == expected);
  CHECK(all_of(names_of(table)) == (header.empty() ? "1\n2\n3\n" : "x\nn\ncolour\n"));
  CHECK(says("above the table").match(all_of(table.notices)) == !top.empty());
}

TEST_CASE("Separators, line ends and a byte-order mark give the clean table") {
  const auto separator = GENERATE(as<std::string>(), ",", ", ", ";", "\t", "|", " ", "    ");
  const auto line_end = GENERATE(as<std::string>(), "\n", "\r\n", "\r");
  const auto text = GENERATE(values({clean, body, "\xEF\xBB\xBF" + clean}));
  const std::string file = replaced(replaced(text, ',', separator), '\n', line_end);
  CAPTURE(file);
  CHECK(contents(table_of(file)) == expected);
  CHECK(contents(table_of(file.substr(0, file.size() - line_end.size()))) == expected);
}

TEST_CASE("Gzip, a pipe and aligned columns give the clean table") {
  const Folder folder;
  CHECK(contents(read_table(folder.write_gzip("t", clean))) == expected);
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  REQUIRE(write(ends[1], clean.data(), clean.size()) == std::ssize(clean));
  close(ends[1]);
  CHECK(contents(read_table(message("/dev/fd/", ends[0]))) == expected);
  close(ends[0]);
  CHECK(contents(table_of("  1.5  10 red \n   -2  20 blue\n 3 30 red\n 4 40 \"blue\"")) ==
        expected);
}

TEST_CASE("A header is told from data") {
  const auto has_header = [](const std::string& text, const ReadOptions& options = {}) {
    return table_of(text, options).has_header;
  };
  CHECK(has_header("size,colour\nbig,red\nsmall,red\nbig,blue\nsmall,blue\n"));
  CHECK(!has_header("big,red\nsmall,red\nbig,blue\nsmall,blue\n"));
  CHECK(!has_header("1,2,a\n"));
  CHECK(has_header("0,1,2,3\n5,6,7,8\n"));
  CHECK(has_header("2019,2020,y\n5,6,7\n5,6,8\n", {.known_names = {"y"}}));
  CHECK(has_header("1,2\n3,4\n", {.format = {.header = true}}));
  CHECK(contents(table_of("1,,,\n2,3,4,5\n6,7,8,9\n")) == "1 - - - | 2 3 4 5 | 6 7 8 9 |");
  CHECK(all_of(names_of(table_of(",a,a,\n0,1,2\n1,3,4\n"))) == "column 1\na\na (3)\n");
  CHECK(contents(table_of("7,8,9\n" + clean, {.format = {.skip = 1}})) == expected);
}

TEST_CASE("Quotes hold separators, quotes and line ends") {
  CHECK(cells_of("a,b\n\"1,2\", \"say \"\"hi\"\"\"\n\"x\r\ny\",5\" nail\n\"\",z") ==
        Cells{{"1,2", "say \"hi\""}, {"x\r\ny", "5\" nail"}, {"", "z"}});
  CHECK_THROWS_WITH(table_of("a,b\n\"x\ny\",1\nz,\"open\nw,2\n"),
                    says("t.csv: line 4") && says("not closed"));
  CHECK_THROWS_WITH(table_of("a,b\nx,1\n\"open,2\ny,3\n\"z\",4\n"), says("line 3"));
}

TEST_CASE("Rows are whole wherever a piece of the file ends") {
  const std::string row = "\"a\"\"\r\nb\",\xC3\xA9\r\n";
  const std::size_t shift = GENERATE(range(0, 13));
  const Cells rows = cells_of(lines(std::string(shift + 1, 'h') + ",i", 0, {}) +
                              replaced(std::string(25'000, '.'), '.', row));
  CHECK((rows == Cells(25'000, {"a\"\r\nb", "\xC3\xA9"})));
}

TEST_CASE("Threads give the rows, the words' order and the faults of a reading in turn") {
  // Line ends inside quotes make some guesses at where a row ends wrong, and some right.
  constexpr int count = 90'000;
  const auto word = [](int i) { return message(i < 40'000 ? "plain " : "two\nlines ", i / 300); };
  const auto row = [&](int i) {
    return message(i % 1000 == 999 ? "# note\n\n" : "", i, ",\"", word(i), "\",",
                   i < 70'000 ? "" : "x");
  };
  const std::string text = lines("n,word,late", count, row);
  const ReadOptions options{.threads = GENERATE(1, 3)};
  const Table table = table_of(text, options);
  REQUIRE(table.rows == count);
  int right = 0;
  for (int i = 0; i < count; ++i) {
    const auto place = static_cast<std::size_t>(table.columns[1].values[i]);
    if (table.columns[0].values[i] == i && table.columns[1].words[place].text == word(i) &&
        is_gap(table.columns[2].values[i]) == (i < 70'000)) {
      ++right;
    }
  }
  CHECK(right == count);
  CHECK(table.columns[1].words.back().text == word(count - 1));

  const auto at_end = says(message("line ", std::ranges::count(text, '\n') + 1, ':'));
  CHECK_THROWS_WITH(table_of(text + "a,b,c\nd,e,f\n", options), at_end && says("\"a\""));
  CHECK_THROWS_WITH(table_of(text + "1,b\n", options), at_end && says("3 columns"));
  CHECK_THROWS_WITH(table_of(text + "Total,b,c\n", options), at_end && says("totals"));
}

TEST_CASE("A short number is read as the standard library reads it") {
  const Stream stream(1);
  for (Index draw = 0; draw < 400'000;) {
    std::string text(1 + stream.below(11, draw++), ' ');
    for (char& c : text)
      c = "0123456789012345678901234567890123456789...-/:\xB0"[stream.below(47, draw++)];
    double value = 0;
    const bool read = cells::short_number(text, '.', value);
    const auto wanted = cells::plain_number(text);
    const bool bare_point = text.starts_with('.') || text.starts_with("-.");
    if (read ? wanted != value : wanted && !bare_point) FAIL(text);
  }
}

TEST_CASE("Decimal commas are read, and doubt names the option") {
  CHECK(contents(table_of("1,5;2,5\n3,5;4,25\n")) == "1.5 2.5 | 3.5 4.25 |");
  CHECK(contents(table_of("a;b\n1.234,5;1.000\n2;3\n")) == "1234.5 1000 | 2 3 |");
  CHECK(contents(table_of("a,b\n\"1,234.5\",\"1,000\"\n2,3\n")) == "1234.5 1000 | 2 3 |");
  for (const std::string text : {"a;b\n1,234;5\n", "a;b\n1.234;5\n", "a,b\n\"1,234\",5\n"}) {
    CHECK_THROWS_WITH(table_of(text), says("line 2") && says("`decimal`"));
  }
  CHECK(contents(table_of("a;b\n1,234;5\n", {.format = {.decimal = ','}})) == "1.234 5 |");
  CHECK(contents(table_of("a;b\n1,234;5\n", {.format = {.decimal = '.'}})) == "1234 5 |");
}

TEST_CASE("Numbers are read as people write them, or not at all") {
  for (const char* text : {"-1.2e3", "-1,200", "(1200)", "\u22121200", "-$1 200.00", "-120000%"}) {
    CHECK(cells::number(text) == -1200);
  }
  for (const char* text : {"1,20", "12 34", "0,200", "--1", "1e", "0x10", "5 kg", "$"}) {
    CHECK(!cells::number(text));
  }
  for (const char* text : {"0.1", "-123456.789012", "999999999999999", "5.", "0.0000000000003"}) {
    CHECK(cells::number(text) == cells::plain_number(text));
  }
}

TEST_CASE("Missing cells have many markers, and a user can add more") {
  const std::string text = "a,b\n1,x\n,NA\nNaN,?\nnull,\" \"\n-999,unknown\n2,x\n";
  CHECK(contents(table_of(text)) == "1 x | - - | - - | - - | -999 unknown | 2 x |");
  CHECK(contents(table_of("a,b\n-999.0,unknown\n1,NA\n",
                          {.spelling = {.missing = {"-999", "unknown"}}})) == "- - | 1 na |");
}

TEST_CASE("A stray word or a wrong row is named by file, line and column") {
  const int bad = GENERATE(0, 5, 2500);
  const auto with = [&](const std::string& row) {
    return lines("a,b", 3000, [&](int i) { return i == bad ? row : message(i, ',', i % 7); });
  };
  const auto at_line = says(message("t.csv: line ", bad + 2, ':'));
  CHECK_THROWS_WITH(table_of(with("1,oops")), at_line && says("column 2 (\"b\") is \"oops\""));
  CHECK_THROWS_WITH(table_of(with("1,2,3")), at_line && says("column 3"));
  CHECK_THROWS_WITH(table_of(with("1")), at_line && says("expected 2 columns"));
  CHECK(table_of(with("1,oops"), {.categorical = {"b"}}).columns[1].words.size() == 8);
  CHECK(table_of(with("1,oops"), {.ignore = {"2"}}).rows == 3000);
}

TEST_CASE("Numbers among markers are refused, and codes are words") {
  const auto column = [](const std::function<std::string(int)>& cell) {
    return table_of(lines("a,b", 40, [&](int i) { return message(i, ',', cell(i)); }));
  };
  CHECK_THROWS_WITH(column([](int i) { return i % 3 ? message(i) : "unknown"; }),
                    says("`missing`"));
  const Table codes = column([](int i) { return i % 4 == 3 ? "3+" : message(i % 4); });
  CHECK(codes.columns[1].words.size() == 4);
  CHECK_THAT(all_of(codes.notices), says("mixes numbers and words"));
  CHECK_THROWS_WITH(table_of(clean + "1,2,red\nx,n,colour\n"), says("line 7"));
  CHECK_THROWS_WITH(table_of("k,v\na,1\na,2\nb,3\nTotal,6\n"), says("line 5") && says("totals"));
}

TEST_CASE("A long list of numbers does not depend on how they arrive") {
  std::vector<double> values(20'000);
  for (int i = 0; double& value : values) value = ++i % 1000 / 10.0;
  values[19'000] = 123'456'789;
  Numbers together;
  Numbers apart;
  together.append(values);
  for (const double value : values) apart.push_back(value);
  CHECK(together[18'990] == apart[18'990]);
  CHECK(together[19'000] == 123'456'789);
}

TEST_CASE("A column that starts empty takes the type of its first value") {
  const Table table = table_of(
      lines("a,b,c", 3000, [](int i) { return message(i, i < 2999 ? ",," : ",word,2.5"); }));
  CHECK(contents(table).ends_with("2998 - - | 2999 word 2.5 |"));
}

TEST_CASE("Spellings of a word share a key") {
  const std::string text = "n,y\n1,Yes\n2,yes \n3,No\n4,Yes\n5,No.\n";
  CHECK(contents(table_of(text)) == "1 yes | 2 yes | 3 no | 4 yes | 5 no |");
  CHECK(contents(table_of(text, {.spelling = {.exact = true}})) ==
        "1 Yes | 2 yes | 3 No | 4 Yes | 5 No. |");
}

TEST_CASE("Text that is not UTF-8 names the cause and the option") {
  const std::string latin = "n,city\n1,K\xF6ln\n";
  std::string wide = "\xFF\xFE";
  for (const char c : latin) wide += {c, '\0'};
  for (const std::string& text : {latin, wide, wide.substr(2)}) {
    CHECK_THROWS_WITH(table_of(text), says("not UTF-8") && says("`encoding`"));
  }
  CHECK(contents(table_of(latin, {.format = {.encoding = "windows-1252"}})) == "1 k\xC3\xB6ln |");
  CHECK(contents(table_of(wide, {.format = {.encoding = "utf-16"}})) == "1 k\xC3\xB6ln |");
  CHECK_THROWS_WITH(table_of(latin, {.format = {.encoding = "ascii"}}), says("byte 11"));
  CHECK_THROWS_WITH(table_of(latin, {.format = {.encoding = "nonsense"}}), says("nonsense"));
}

TEST_CASE("A long column keeps large whole numbers and small steps on an offset") {
  const Table table = table_of(lines("a,b", 20'000, [](int i) {
    return message("1000000.00", i % 9 + 1, ',', i < 19'999 ? i : 123'456'789);
  }));
  CHECK(table.columns[0].values[19'998] == 1000000.001);
  CHECK(table.columns[1].values[19'998] == 19'998);
  CHECK(table.columns[1].values[19'999] == 123'456'789);
}

TEST_CASE("Input past a limit is refused, and so is a table without rows") {
  const std::string big(csv::most_cell_bytes + 1, 'x');
  CHECK_THROWS_WITH(table_of(clean + "1,2," + big), says("line 6") && says("1 MB"));
  CHECK_THROWS_WITH(table_of(clean + "1,2,\"" + big), says("line 6") && says("1 MB"));
  CHECK_THROWS_WITH(table_of(clean + std::string(csv::most_columns, ',')), says("100000 columns"));
  CHECK_THROWS_WITH(table_of(""), says("no rows"));
  CHECK_THROWS_WITH(table_of("a,b\n"), says("no rows"));
  const Table words = table_of(lines("a,b", columns::WordIndex::most_words + 1,
                                     [](int i) { return message("w", i, ",1"); }));
  CHECK_THAT(words.columns[0].unusable, says("50000"));
}

TEST_CASE("Text stays text in a written cell") {
  CHECK(csv::text_cell("=1+1") == "'=1+1");
  CHECK(csv::text_cell("@a,\"b\"") == "\"'@a,\"\"b\"\"\"");
  for (const char* same : {"-1", "+", "<b>", ">50K"}) CHECK(csv::text_cell(same) == same);
}

}  // namespace
}  // namespace troupe::test
