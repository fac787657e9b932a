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
  check_predictions("experts.safetensors rows.npy", "experts.csv");
}

TEST_CASE_METHOD(StoredFiles, "A stored checkpoint resumes, and ends as its unbroken run did") {
  const Result result = succeed(
      "train images.npy --labels labels.npy --task regression --recipe bagging-paper "
      "--method cooperative --members 2 --hidden 3 --group 2 --epochs 20 --batch 4 "
      "--validation 0.25 --checkpoint checkpoint.safetensors --out model");
  CHECK_THAT(result.err, says("after step 27\n"));
  check_predictions("model images.npy", "checkpoint.csv");
}

TEST_CASE_METHOD(StoredFiles, "A stored run of a table resumes, though its ramps are now layers") {
  const std::string command =
      "train plants.csv --target crop --members 2 --hidden 4 --bins 3 --epochs 12 --batch 4 "
      "--validation 0.25 --checkpoint table-run.safetensors --out model";
  refuse(command + " --seed 1", "is the checkpoint of a run with other");
  CHECK_THAT(succeed(command).err, says("after step 16\n"));
  check_predictions("model plants.csv", "table-run.csv");
  CHECK_THAT(succeed(command).err, says("had finished"));
}

TEST_CASE_METHOD(StoredFiles, "A stored run is refused for a table with one other input") {
  std::string plants = read("plants.csv");
  write("plants.csv", plants.replace(plants.find("25.1"), 4, "25.2"));
  refuse(
      "train plants.csv --target crop --members 2 --hidden 4 --bins 3 --epochs 12 --batch 4 "
      "--validation 0.25 --checkpoint table-run.safetensors --out model",
      "other data (checksum of inputs was");
}

TEST_CASE_METHOD(StoredFiles, "A stored run is refused for an array with one other input") {
  std::string samples = read("rows.npy");
  samples[samples.size() - 2] ^= 1;
  write("rows.npy", samples);
  refuse(
      "train rows.npy --labels labels.npy --method moe --members 2 --hidden 4 --epochs 12 "
      "--batch 4 --validation 0.25 --checkpoint experts-run.safetensors --out model",
      "other data (checksum of inputs was");
}

TEST_CASE_METHOD(StoredFiles, "A stored run takes its columns and its task as it did") {
  const std::string command =
      "train visits.csv --target price --members 2 --hidden 4 --bins 2 --epochs 6 --batch 8 "
      "--validation 0.25 --checkpoint visits-run.safetensors --out model";
  CHECK_THAT(succeed(command).err, says("after step "));
  check_predictions("model visits.csv", "visits-run.csv");
  CHECK_THAT(succeed(command).err, says("had finished"));
}

TEST_CASE_METHOD(StoredFiles, "A stored run goes on with its own settings, not today's defaults") {
  const std::string command =
      "train rows.npy --labels labels.npy --method moe --members 2 --hidden 4 --epochs 12 "
      "--batch 4 --validation 0.25 --checkpoint experts-run.safetensors --out model";
  refuse(command + " --balance 0.1", "balance was 0 and is now 0.1");
  refuse(command + " --precision bfloat16", "precision was float32 and is now bfloat16");
  CHECK_THAT(succeed(command).err,
             says("after step 16\n") && says("checkpoint holds: ") && says("balance 0"));
  check_predictions("model rows.npy", "experts.csv");
  CHECK(json("inspect model")["settings"]["balance"] == 0);
  CHECK_THAT(succeed(command).err, says("had finished"));
}
