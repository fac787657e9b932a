// One table, saved and typed in many ways, gives one model and one set of predictions.

#include "jobs.hpp"

namespace troupe::test::forms_test {
namespace {

/// A way to write the table, drawn from a seed. Seed 0 is the clean file.
class Form {
 public:
  /// New rows have a unit only if the training rows had.
  Form(int seed, bool units) : seed_(seed), units_(units) {}

  std::string text(int first, int rows) const {
    const std::string end = pick(0, {"\n", "\r\n", "\r"});
    std::string all = pick(1, {"", "\xEF\xBB\xBF"}) +
                      pick(2, {"", "", "Sales report" + end + end, "# by Ann" + end});
    all += line("", {"price", "mass", "share", "day", "paid", "town", "y"}) + end;
    for (int i = first; i < first + rows; ++i) {
      all += line(message(i), {price(i), mass(i), share(i), day(i), paid(i), town(i),
                               decimal(message(i % 17, ".25"))});
      all += i % 9 == 0 ? pick(3, {end, end + end}) : end;
    }
    return all;
  }

 private:
  std::string pick(int choice, const std::vector<std::string>& ways) const {
    return ways[seed_ == 0 ? 0 : Stream(seed_).below(ways.size(), choice)];
  }

  bool commas() const { return pick(4, {".", ","}) == ","; }

  std::string decimal(std::string number) const {
    for (char& c : number) c = !commas() ? c : c == '.' ? ',' : c == ',' ? '.' : c;
    return number;
  }

  std::string line(const std::string& index, std::vector<std::string> cells) const {
    const std::string separator = pick(5, {",", ", ", ";", "\t", "|"});
    if (pick(6, {"", "index"}) == "index") cells.insert(cells.begin(), index);
    if (pick(7, {"", "reversed"}) == "reversed") std::reverse(cells.end() - 7, cells.end());
    return formatting::joined(cells, separator,
                              [&](const std::string& cell) {
                                const bool quoted = !pick(8, {"", "quoted"}).empty() ||
                                                    cell.find(separator[0]) != std::string::npos;
                                return quoted ? '"' + cell + '"' : cell;
                              }) +
           pick(9, {"", "", separator});
  }

  std::string price(int i) const {
    const std::string number =
        decimal(message(1 + i % 7, pick(10, {"", ",", " ", "'"}), 100 + i * 7 % 900, ".5"));
    return pick(11, {number, '$' + number, number + " \u20AC", ' ' + number + ' '});
  }

  std::string mass(int i) const {
    if (i % 11 == 5) return pick(12, {"", "NA", "?", "null", "-", "#N/A", " "});
    return decimal(message(i * 13 % 90, pick(13, {".5", ".50", ".5e0"}))) +
           (units_ ? pick(14, {" kg", "kg"}) : "");
  }

  std::string share(int i) const {
    const int percent = 10 + i * 7 % 80;
    return pick(15,
                {decimal(message("0.", percent)), message(percent, '%'), message(percent, " %")});
  }

  std::string day(int i) const {
    const std::string iso = day_text(i * 3);
    const std::string y = iso.substr(0, 4), m = iso.substr(5, 2), d = iso.substr(8);
    const std::string name =
        std::string("JanFebMarAprMayJunJulAugSepOctNovDec").substr(3 * std::stoul(m) - 3, 3);
    return pick(16, {iso, d + '/' + m + '/' + y, m + '/' + d + '/' + y, d + '.' + m + '.' + y,
                     y + m + d, iso + "T00:00:00Z", iso + " 01:00:00+01:00",
                     d + '-' + name + '-' + y.substr(2), name + ' ' + d + ", " + y});
  }

  std::string paid(int i) const {
    return i % 3 == 0 ? pick(17, {"true", "TRUE", "True"}) : pick(17, {"false", "FALSE", "False"});
  }

  std::string town(int i) const {
    return i % 4 == 0   ? pick(18, {"New York", "NEW YORK", "new york "})
           : i % 4 == 1 ? "Z\u00FCrich"
                        : "Leeds";
  }

  int seed_;
  bool units_;
};

TEST_CASE("However a table is saved and typed, it gives the same model and predictions") {
  const auto trained = [](const Form& form) {
    return train_small(table_of(form.text(0, 150), {.target = "y"}), {.epochs = 2}).model;
  };
  const Model clean = trained(Form(0, false));
  const std::vector<double> wanted = predictions(clean, Form(0, false).text(100, 60));
  REQUIRE(clean.parts().table->columns.size() == 6);
  for (int seed = 1; seed <= 150; ++seed) {
    const Form form(seed, seed % 2 == 0), other(seed + 1000, seed % 4 == 0);
    CAPTURE(seed, form.text(0, 3), other.text(0, 3));
    const Model model = trained(form);
    CHECK(predictions(model, form.text(100, 60)) == wanted);
    CHECK(predictions(model, form.text(100, 1)) == std::vector{wanted[0]});
    CHECK(predictions(model, other.text(100, 60)) == wanted);
  }
}

}  // namespace
}  // namespace troupe::test::forms_test
