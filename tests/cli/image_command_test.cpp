#include <algorithm>

#include "shell.hpp"

namespace troupe::test::image_command_test {
namespace {

/// Adds a CIFAR folder, and NPY images of several shapes with `classes.npy` for all of them.
struct Images : Shell {
  Images() {
    std::vector<int> labels(30);
    for (int row = 0; row < 30; ++row) labels[row] = row % 2 * 9;
    std::filesystem::create_directory(*this / "cifar");
    for (const char* name : {"data_batch_1.bin", "data_batch_2.bin", "test_batch.bin"}) {
      write(message("cifar/", name), cifar_batch(labels));
    }
    write("classes.npy", npy("|u1", "(30,)", elements<std::uint8_t>(labels)));
    std::vector<int> pixels(30 * 12 * 15);
    for (int i = 0; i < std::ssize(pixels); ++i) pixels[i] = i * 7 % 256;
    for (const auto& [name, shape] : {std::pair{"grey.npy", "(30, 12, 15)"},
                                      {"turned.npy", "(30, 15, 12)"},
                                      {"small.npy", "(30, 6, 10, 3)"},
                                      {"planes.npy", "(30, 3, 6, 10)"}}) {
      write(name, npy("|u1", shape, elements<std::uint8_t>(pixels)));
    }
  }

  /// What a short run says of its recipe.
  std::string recipe(const std::string& arguments) const {
    return succeed("train " + arguments + " --epochs 1 --out m").err;
  }
};

const std::string grey = "grey.npy --labels classes.npy ";

TEST_CASE_METHOD(Images, "Auto learns colour images by convolutions, and a reload agrees") {
  const auto trained = json("train cifar --epochs 10 --out m");
  CHECK(trained["test_accuracy"] == 1);
  CHECK(json("evaluate m cifar/test_batch.bin")["accuracy"] == 1);
  CHECK(json("inspect m")["image"] == nlohmann::json{32, 32, 3});
  const std::string csv = succeed("predict m cifar").out;
  CHECK(std::ranges::count(csv, '\n') == 31);
  CHECK(succeed("predict m /dev/stdin", "cat cifar/test_batch.bin |").out == csv);
}

TEST_CASE_METHOD(Images, "Recipes follow the images, and only bagging-paper flips unasked") {
  CHECK_THAT(recipe("cifar"), says("cnn 0.25, standardise image, shift 2\n"));
  CHECK_THAT(recipe("cifar --flip --shift 3 --cnn 0.1"),
             says("cnn 0.1") && says("shift 3, flip\n"));
  CHECK_THAT(recipe("cifar --hidden 4"), says("hidden 4") && !says("cnn"));
  CHECK_THAT(recipe("small.npy --labels classes.npy"), says("hidden"));
  CHECK_THAT(recipe(grey), says("hidden"));
  CHECK_THAT(recipe(grey + "--cnn 0.1"), says("cnn 0.1") && !says("flips"));
  CHECK_THAT(recipe(grey + "--recipe kwta-paper --cnn 0.1"), says("members 5, cnn 0.1\n"));
  CHECK_THAT(recipe(grey + "--recipe bagging-paper"), says("hidden 128,128, bagging single\n"));
  CHECK_THAT(recipe(grey + "--recipe bagging-paper --cnn 0.1"), says("shift 4, flip\n"));
  CHECK_THAT(recipe("cifar --recipe bagging-paper --hidden 4 --no-flip"),
             says("hidden 4, bagging probably, standardise image, shift 4\n"));
}

TEST_CASE_METHOD(Images, "Convolutions train under every method, plain, with dropout or bagged") {
  const std::string start =
      "train " + grey + "--recipe bagging-paper --cnn 0.05 --epochs 2 --out m";
  const int output_layer = 11 * 2;
  const int plain = 10 * 3 + 28 * 3 + 28 * 6 + 55 * 6 + 55 * 10 + 11 * 10 + output_layer;
  for (const auto& [option, nodes] : {std::pair{" --bagging none", 1},
                                      {" --dropout 0.5", 1},
                                      {" --bagging probably", 2},
                                      {" --bagging single", 2},
                                      {" --bagging scale", 1}}) {
    const auto report = json(start + option);
    CHECK(report["parameters"] == plain);
    CHECK(report["trained_parameters"] == nodes * (plain - output_layer) + output_layer);
    for (const char* method : {"kwta", "cooperative", "independent", "moe", "moe-hard"}) {
      CHECK(json(start + option + " --members 2 --method " + method)["parameters"] >= 2 * plain);
    }
  }
}

TEST_CASE_METHOD(Images, "Images that do not fit are refused") {
  recipe(grey + "--cnn 0.1");
  refuse("predict m turned.npy", "images are 15 x 12 x 1; the model takes 12 x 15 x 1");
  refuse("train " + grey + "--test turned.npy --test-labels classes.npy", "images are 15 x 12");
  refuse("train planes.npy --labels classes.npy", "channels-first");
  refuse("train small.npy --labels classes.npy --cnn 1", "6 x 10 are too small");
  refuse("train x.npy --labels y.npy --cnn 1", "--cnn: does not apply");
  refuse("train x.npy --labels y.npy --flip", "--flip: does not apply");
  refuse("train cifar --cnn 1 --hidden 4", "excludes");
  refuse("train cifar --cnn 0", "cnn is 0");
  refuse("train cifar --shift 32", "shift is 32");
  refuse("train cifar/test_batch.bin --labels classes.npy", "holds its own labels");
  refuse("train cifar --out cifar/data_batch_2.bin", "is an input of this run");
  write("data_batch_1", "\x80\x02}q\x01");
  refuse("train data_batch_1", "CIFAR's Python edition");
}

}  // namespace
}  // namespace troupe::test::image_command_test
