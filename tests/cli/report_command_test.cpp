#include "shell.hpp"
#include "support/markup.hpp"

namespace troupe::test {
namespace {

using Titles = std::vector<std::string>;

const std::string briefly = " --recipe kwta-paper --hidden 8 --batch 10 --epochs 3 ";

TEST_CASE_METHOD(Shell, "Train and evaluate write pages, and nothing else changes") {
  const std::string command = "train images --method moe --members 2 --out m" + briefly;
  succeed(command);
  const std::string model = read("m");
  const auto trained = json(command + "--report train.html");
  CHECK((read("m") == model));
  const Element page = MarkupReader::read(read("train.html"));
  CHECK(page.texts("h2") == Titles{"Learning curves", "Scores", "Accuracy of each member",
                                   "Experts’ shares", "Confusion matrix",
                                   "Precision and recall by class", "Samples"});
  CHECK(page.section("Scores").texts("td").at(0) ==
        formatting::percent(trained["test_accuracy"].get<double>()));
  CHECK(page.all("img").at(0)->attributes.at("src").starts_with("data:image/bmp;base64,Qk"));

  // The second of these only reads its checkpoint.
  for (int run = 0; run < 2; ++run) {
    succeed(command + "--threads 1 --checkpoint c --report again.html");
    CHECK((read("again.html") == read("train.html")));
  }
  CHECK(json("evaluate m images --report scores.html") == json("evaluate m images"));
  CHECK(MarkupReader::read(read("scores.html")).section("Samples").texts("text") ==
        page.section("Samples").texts("text"));
}

TEST_CASE_METHOD(Shell, "A regression has a page, with or without test rows") {
  const auto titles = [&](const std::string& options) {
    succeed("train x.npy --labels y.npy --out m --epochs 3 --members 2 --report r.html" + options);
    return MarkupReader::read(read("r.html")).texts("h2");
  };
  CHECK(titles("") == Titles{"Learning curves"});
  CHECK(titles(" --holdout 0.2") ==
        Titles{"Learning curves", "Scores", "RMSE of each member", "Fit", "Samples"});
}

TEST_CASE_METHOD(Shell, "Labels, columns and file names stay text in pages and charts") {
  std::string table = "x,<i>\n";
  for (int row = 0; row < 40; ++row)
    table += message(row / 4.0, row < 20 ? ",<script>\n" : ",a&b\n");
  write("<b>.csv", table);
  const std::string data = "'<b>.csv' --target '<i>' --holdout 0.3 --report r.html" + briefly;
  succeed("train --out m " + data);
  const Element page = MarkupReader::read(read("r.html"));
  CHECK((page.all("script").empty() && page.all("b").empty() && page.all("i").empty()));
  CHECK(page.section("Confusion matrix").texts("text").at(0) == "<script>");

  succeed("compare --method kwta,moe --members 2,3 --seeds 1,2 --charts new/charts " + data);
  CHECK(MarkupReader::read(read("r.html")).texts("h1") == Titles{"Comparison on <b>.csv"});
  CHECK(MarkupReader::read(read("new/charts/error-by-members.svg")).texts("text").at(0) ==
        "Test error against members on <b>.csv");
}

TEST_CASE_METHOD(Shell, "A page's path is checked before any work") {
  const std::string labels = "images/t10k-labels-idx1-ubyte";
  const auto refuse_early = [&](const std::string& arguments, const std::string& cause) {
    CHECK(refuse(arguments, cause).err.starts_with("troupe: "));
  };
  refuse_early("train images --report " + labels, "is an input");
  refuse_early("train images --out m --report ./m", "is where the model goes");
  refuse_early("train images --report model.safetensors", "is where the model goes");
  refuse_early("train images --checkpoint c --report c", "is where the checkpoint goes");
  refuse_early("train images --report nowhere/r.html", "cannot be written");
  refuse_early("compare images --report compare.jsonl", "is where the checkpoint goes");
  refuse_early("compare images --charts x.npy", "cannot be a folder");
  refuse_early("compare images --charts . --report seeds.svg", "is where the chart goes");
  succeed("train images --out m" + briefly);
  refuse_early("evaluate m images --report m", "is an input");
  refuse_early("evaluate m images --report " + labels, "is an input");
}

}  // namespace
}  // namespace troupe::test
