// The files in tests/io/stored are of format version 1, and every later troupe must open them. Add
// to them when a format grows, and never write them again.

#include <algorithm>
#include <cmath>
#include <sstream>

#include "cli/shell.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct StoredFiles : Shell {
  StoredFiles() { std::filesystem::copy(TROUPE_SOURCE_DIR "/tests/io/stored", path()); }

  /// Words must be the same. Numbers may round differently on another processor.
  void check_predictions(const std::string& arguments, const std::string& stored) const {
    const auto cells_of = [](std::string text) {
      std::ranges::replace(text, ',', ' ');
      std::istringstream stream(text);
      return std::vector<std::string>(std::istream_iterator<std::string>(stream), {});
    };
    const auto found = cells_of(succeed("predict " + arguments).out);
    const auto expected = cells_of(read(stored));
    REQUIRE(found.size() == expected.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      CAPTURE(stored, i, found[i], expected[i]);
      CHECK((found[i] == expected[i] ||
             std::abs(std::stod(found[i]) - std::stod(expected[i])) < 1e-3));
    }
  }
};

}  // namespace

TEST_CASE_METHOD(StoredFiles, "Stored models predict as they did when they were written") {
  check_predictions("table.safetensors plants.csv", "table.csv");
  check_predictions("cnn.safetensors images.npy", "cnn.csv");
}

TEST_CASE_METHOD(StoredFiles, "A stored checkpoint resumes, and ends as its unbroken run did") {
  const Result result = succeed(
      "train images.npy --labels labels.npy --task regression --recipe bagging-paper "
      "--method cooperative --members 2 --hidden 3 --group 2 --epochs 20 --batch 4 "
      "--validation 0.25 --checkpoint checkpoint.safetensors --out model");
  CHECK_THAT(result.err, says("after step 27\n"));
  check_predictions("model images.npy", "checkpoint.csv");
}
