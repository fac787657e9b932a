#include "troupe/analysis/report.hpp"

#include <locale>

#include "support/catch.hpp"
#include "support/markup.hpp"

namespace troupe::report {
namespace {

using test::Element;
using test::MarkupReader;
using test::says;
using Texts = std::vector<std::string>;

const std::string hostile = "\"><script>x='&'</script>";

Element read_page(const Page& page) { return MarkupReader::read(html(page)); }

bool holds(const Texts& texts, const std::string& text) {
  return std::ranges::count(texts, text) > 0;
}

/// The numbers in the heat map of a section's panel, row by row.
Texts heat_values(const Element& section, int panel) {
  Texts values;
  for (const Element* text : section.all("figure").at(panel)->all("text")) {
    const auto classes = text->attributes.find("class");
    if (classes != text->attributes.end() && classes->second.starts_with("value")) {
      values.push_back(text->text);
    }
  }
  return values;
}

Model classifier_of(const Texts& names) {
  ModelParts parts{.features = std::ssize(names), .label_names = names};
  for (int label = 0; label < std::ssize(names); ++label) parts.labels.push_back(label);
  return Model(parts);
}

/// Scores that pick these classes.
Matrix picking(const std::vector<int>& classes, Index width) {
  Matrix scores = Matrix::Zero(std::ssize(classes), width);
  for (Index row = 0; row < scores.rows(); ++row) scores(row, classes[row]) = 1;
  return scores;
}

Page small_classification() {
  const Outputs outputs{picking({0, 0, 1, 1, 1, 2, 0}, 3),
                        {picking({0, 0, 0, 1, 1, 2, 0}, 3), picking({1, 1, 1, 1, 1, 1, 1}, 3)},
                        {0.25, 0.75}};
  Eigen::VectorXi truth(7);
  truth << 0, 0, 0, 1, 1, 2, 99;
  Page page{hostile, hostile, {{hostile, hostile}}};
  add_classification(page, classifier_of({"a", "<script>", hostile}), outputs, truth);
  return page;
}

std::vector<EpochReport> epochs_of(int count, bool validated) {
  std::vector<EpochReport> epochs;
  for (int epoch = 1; epoch <= count; ++epoch) {
    epochs.push_back({epoch, epoch, 0.1F, 1.0 / epoch, {}, epoch <= 2, 10});
    if (validated) epochs.back().validation = Score{2.0 / epoch, 0.9};
  }
  return epochs;
}

/// Three seeds of each variant score `mean` and 0.01 to each side.
void add_runs(Comparison& comparison, const Settings& variant, double mean) {
  const auto size = static_cast<Index>(variant.width.value_or(1)) * variant.members.value_or(1);
  for (int seed = 0; seed < 3; ++seed) {
    comparison.runs.push_back({variant,
                               static_cast<std::uint64_t>(seed),
                               {mean + 0.01 * (seed - 1), size, 1, epochs_of(3, true)}});
  }
}

Texts chart_names_of(const Comparison& comparison) {
  Texts names;
  for (const auto& [name, figure] : comparison_charts(comparison)) {
    names.emplace_back(name);
    CHECK(MarkupReader::read(svg_file(figure)).attributes.contains("xmlns"));
  }
  return names;
}

TEST_CASE("Text stays text between tags and in attributes, whatever its bytes") {
  const Element read = MarkupReader::read(tag("p", {{"title", hostile}}, hostile).source());
  CHECK(read.children.empty());
  CHECK(read.text == hostile);
  CHECK(read.attributes == std::map<std::string, std::string>{{"title", hostile}});
  CHECK(escaped("é\x01\xFF\xE3\x81<\xEF\xBF\xBF") == "é���&#60;�");
}

TEST_CASE("A long label loses its middle, and only whole characters") {
  CHECK(shortened("short", 100) == "short");
  CHECK(shortened("あいうえおかきくけこ", 80) == "あいうえ…こ");
}

TEST_CASE("A scale holds its values, with distinct ticks inside it") {
  const Extent extent =
      GENERATE(Extent{}, Extent{0, 0}, Extent{5, 5}, Extent{-3, 7}, Extent{1e9, 1e9 + 1},
               Extent{1e-30, 3e-30}, Extent{-3e38, 3e38}, Extent{1e-7, 12}, Extent{0.9781, 0.9783},
               Extent{0.966, 0.974}, Extent{2e4, 3e6});
  CAPTURE(extent.low, extent.high);
  for (const Scale& scale : {strip_scale(extent, Unit::number), fitting_scale(extent)}) {
    CHECK((scale.low < scale.high && scale.low <= extent.low && scale.high >= extent.high));
    std::set<std::string> labels;
    for (const auto& [value, label] : scale.ticks) labels.insert(label);
    CHECK(labels.size() == scale.ticks.size());
    CHECK((labels.size() >= 2 && labels.size() <= 8));
  }
}

TEST_CASE("Ticks are round and short") {
  const auto ticks = [](const Scale& scale) {
    return joined(scale.ticks, " ", [](const AxisTick& tick) { return tick.label; });
  };
  CHECK(ticks(linear_scale({0.97, 1}, Unit::fraction)) == "97% 98% 99% 100%");
  CHECK(ticks(fitting_scale({2e4, 2e6})) == "30k 100k 300k 1M");
  CHECK(ticks(scale_of_settings({32, 64, 128})) == "32 64 128");
}

TEST_CASE("Points land where their values say, and a NaN breaks the line") {
  const Series series{"", {}, Drawn::curve, {{0, 0}, {1, 8}, {2, no_value}, {3, 2}, {4, 10}}};
  const Panel panel = xy_chart("", {"", {0, 4}}, {"", {0, 10}}, {series}, 100);
  const Element read = MarkupReader::read(tag("svg", {}, panel.drawing).source());
  const auto lines = read.all("polyline");
  REQUIRE(lines.size() == 2);
  CHECK(lines[0]->attributes.at("points") == "0,100 25,20 ");
  CHECK(lines[1]->attributes.at("points") == "75,80 100,0 ");
}

TEST_CASE("A picture is a BMP file, bottom row first, in blue, green and red") {
  CHECK(base64("Ma") + base64("M") + base64("Man\xFF") == "TWE=TQ==TWFu/w==");
  const std::vector<unsigned char> pixels{1, 2, 3, 4, 5, 6};
  const std::string file = bitmap(pixels.data(), {2, 1, 3});
  CHECK(file.substr(0, 3) == "BM\x3E");
  CHECK(file.substr(54) == std::string("\6\5\4\0\3\2\1\0", 8));
}

TEST_CASE("A classifier's page has the right numbers in the right cells") {
  const Element page = read_page(small_classification());
  CHECK(page.texts("h2") == Texts{"Scores", "Accuracy of each member", "Experts’ shares",
                                  "Confusion matrix", "Precision and recall by class", "Samples"});
  CHECK(page.section("Scores").texts("td").at(0) == "71.43%");
  CHECK_THAT(page.section("Scores").texts("p").at(0), says("never saw the label of 1 row."));
  CHECK(page.section("Experts’ shares").texts("text") ==
        Texts{"member 1", "25.0%", "member 2", "75.0%"});
  CHECK(heat_values(page.section("Confusion matrix"), 0) ==
        Texts{"2", "1", "0", "0", "2", "0", "0", "0", "1"});
  const Element& by_class = page.section("Precision and recall by class");
  CHECK(heat_values(by_class, 0) ==
        Texts{"66.7", "75.0", "-", "66.7", "100", "28.6", "100", "100", "-"});
  CHECK(heat_values(by_class, 1) ==
        Texts{"66.7", "100", "0.0", "100", "100", "100", "100", "100", "0.0"});

  // The one mistake. Softmax makes 58% of a logit of 1 beside two of 0.
  const Element& samples = page.section("Samples");
  CHECK(samples.texts("h3").at(4) == "Sample 3: wrong");
  CHECK(heat_values(samples, 4) == Texts{"100", "21", "58", "0", "58", "21", "0", "21", "21"});
}

TEST_CASE("A page holds no script and fetches nothing, whatever its labels") {
  const Element page = read_page(small_classification());
  CHECK(page.all("script").empty());
  CHECK(page.texts("h1") == Texts{hostile});
  CHECK(holds(page.texts("text"), "<script>"));
  CHECK(holds(page.texts("title"), hostile + ", member 1: 100.00%"));
  const std::string source = html(small_classification());
  for (const char* fetches : {"http:", "https:", "url(", "@import", "href", "src="}) {
    CHECK_THAT(source, !says(fetches));
  }
}

TEST_CASE("A page does not depend on the locale") {
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\1"; }
  };
  const std::string usual = html(small_classification());
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Commas));
  const std::string foreign = html(small_classification());
  std::locale::global(before);
  CHECK((foreign == usual));
}

TEST_CASE("Of a thousand classes, a page shows those that go wrong") {
  Texts names;
  for (int c = 0; c < 1000; ++c) names.push_back(message('c', c));
  Eigen::VectorXi truth(3);
  truth << 5, 777, 999;
  Page page;
  add_classification(page, classifier_of(names), {picking({5, 888, 999}, 1000)}, truth);
  const Element read = read_page(page);
  CHECK(heat_values(read.section("Confusion matrix"), 0).size() == 20 * 20);
  CHECK(holds(read.section("Confusion matrix").texts("text"), "c777 → c888"));
  CHECK(holds(read.section("Precision and recall by class").texts("text"), "c777"));
  CHECK_THROWS_WITH(add_classification(page, classifier_of(names), {picking({5}, 1000)}, truth),
                    says("1 predictions; expected 3"));
}

TEST_CASE("A regression's page shows its fit, and samples from best to worst") {
  Matrix truth(3, 1);
  truth << 10, 20, 30;
  Matrix predicted(3, 1);
  predicted << 14, 20, 33;
  const int members = GENERATE(2, 64);
  Page page;
  add_regression(page, Model({.task = Task::regression, .features = 1}),
                 {predicted, std::vector<Matrix>(members, truth)}, truth);
  const Element read = read_page(page);
  CHECK(read.section("Scores").texts("td").at(0) == "2.887");
  CHECK(read.section("Fit").all("circle").size() == 2 * 3);
  CHECK(read.section("Samples").texts("h3") == Texts{"Sample 2: the smallest error",
                                                     "Sample 3: the median error",
                                                     "Sample 1: the largest error"});
}

TEST_CASE("Learning curves follow what was measured, in one run or two") {
  const auto curves = [](const std::vector<EpochReport>& epochs, Task task) {
    Page page;
    add_training(page, epochs, task);
    return read_page(page);
  };
  CHECK(curves(epochs_of(1, false), Task::classification).texts("h3") ==
        Texts{"Training loss", "Learning rate"});
  CHECK(holds(curves(epochs_of(3, true), Task::regression).texts("h3"), "Validation RMSE"));
  std::vector<EpochReport> twice = epochs_of(300, true);
  for (const EpochReport& epoch : epochs_of(3, false)) twice.push_back(epoch);
  const Element page = curves(twice, Task::classification);
  CHECK(page.texts("span") == Texts{"first run", "second run", "best epoch, 2"});
  CHECK(page.texts("h3").at(0) == "Training loss (log scale)");
  CHECK(page.texts("dd") == Texts{"300 + 3"});
}

TEST_CASE("A comparison has a column for each size, its tests, and its failures") {
  Comparison comparison;
  for (const Index members : {2, 3}) {
    add_runs(comparison, {.method = Method::kwta, .members = members}, members == 2 ? 0.9 : 0.6);
    add_runs(comparison, {.method = Method::moe, .members = members}, members == 2 ? 0.8 : 0.7);
  }
  comparison.runs.back().outcome.expert_shares = {0.2, 0.7, 0.1};
  comparison.runs.push_back({{.method = Method::moe, .members = 3}, 7, {.failure = hostile}});
  Page page;
  add_comparison(page, comparison);
  const Element read = read_page(page);
  const Element& wide = *read.section("Results").all("table").at(0);
  CHECK(wide.texts("th") == Texts{"", "2 members", "3 members", "kwta", "moe"});
  CHECK(wide.texts("td") == Texts{"90.00 ± 1.00", "60.00 ± 1.00", "80.00 ± 1.00", "70.00 ± 1.00"});
  CHECK(wide.texts("small").at(0) == "best 91.00");
  for (int cell = 0; const Element* td : wide.all("td")) {
    CHECK(td->attributes.contains("class") == (cell++ % 3 == 0));
  }
  CHECK(read.section("Is the difference real?").texts("td") ==
        Texts{"2", "3.86", "0.0495", "2", "3.86", "0.0495"});
  CHECK(read.section("1 run failed").texts("li") == Texts{"moe, 3 members, seed 7: " + hostile});
  CHECK(holds(read.section("Experts’ shares").texts("text"), "70.0%"));
  CHECK(holds(read.section("Test error against members").texts("title"), "moe, 3 members: 30.00%"));
  CHECK(chart_names_of(comparison) ==
        Texts{"error-by-members", "seeds", "size", "learning-curves", "experts"});
}

TEST_CASE("A sweep has a panel for each width, and a baseline runs across each") {
  Comparison comparison;
  for (const double width : {32, 128}) {
    add_runs(comparison, {.method = Method::single, .bagging = Bagging::none, .width = width}, 0.9);
    for (const int group : {2, 4, 8}) {
      add_runs(
          comparison,
          {.method = Method::single, .bagging = Bagging::single, .width = width, .group = group},
          0.95);
    }
  }
  CHECK(chart_names_of(comparison) == Texts{"error-by-group", "seeds", "size", "learning-curves"});
  Page page;
  add_comparison(page, comparison);
  const Element read = read_page(page);
  const Element& sweep = read.section("Test error against group size");
  CHECK(sweep.texts("h3") == Texts{"width 32", "width 128"});
  CHECK(sweep.texts("span") == Texts{"no bagging", "single-out"});
  CHECK(sweep.all("polyline").size() == 4);
  CHECK(read.section("Learning curves").all("polyline").size() == 6 * 2);
}

TEST_CASE("The lowest RMSE wins, and a lone network beside ensembles is no sweep") {
  Comparison comparison{Task::regression};
  add_runs(comparison, {.method = Method::kwta, .members = 5}, 3);
  add_runs(comparison, {.method = Method::single, .members = 1}, 2);
  CHECK(chart_names_of(comparison) == Texts{"seeds", "size", "learning-curves"});
  Page page;
  add_comparison(page, comparison);
  CHECK(page.headlines.at(0).note == "single");

  comparison.runs.resize(GENERATE(0, 1));
  Page bare;
  add_comparison(bare, comparison);
  CHECK(read_page(bare).all("table").size() == comparison.runs.size());
}

}  // namespace
}  // namespace troupe::report
