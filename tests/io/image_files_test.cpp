// CIFAR's and SVHN's files, and the shape of images from a file to a saved model.

#include <algorithm>
#include <numeric>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/images.hpp"
#include "troupe/io.hpp"

namespace troupe::test::image_files_test {
namespace {

std::vector<int> labels_of(const LabelledArrays& arrays) {
  const Eigen::VectorXi labels = arrays.targets.labels();
  return {labels.begin(), labels.end()};
}

LabelledArrays read_file(const std::string& path) { return read_labelled(LabelledFiles{path}); }

TEST_CASE("A CIFAR batch becomes bytes, channels last, under any name") {
  const Folder folder;
  const std::string batch = cifar_batch({3, 9});
  for (const std::string& path : {folder.write("a.bin", batch), folder.write_gzip("b", batch)}) {
    const LabelledArrays arrays = read_file(path);
    CHECK(labels_of(arrays) == std::vector{3, 9});
    REQUIRE(arrays.samples.inputs.image() == ImageShape{32, 32, 3});
    const auto pixels = arrays.samples.inputs.view().bytes;
    REQUIRE(pixels.rows == 2);
    const unsigned char* pixel = &pixels(0, 1, (Index{5} * 32 + 31) * 3);
    CHECK(std::vector<int>(pixel, pixel + 3) == std::vector{5, 31, 9 * 25});
  }
}

TEST_CASE("A CIFAR batch that starts as IDX does, and IDX named .bin, are each read as such") {
  const Folder folder;
  const std::string dark = cifar_batch({0, 1}).replace(0, 4, idx({1, 1, 1}, ""), 0, 4);
  CHECK(labels_of(read_file(folder.write("dark.bin", dark))) == std::vector{0, 1});
  const std::string two = folder.write("two.bin", idx({2}, "ab"));
  CHECK(read_labelled({two, two}).samples.rows() == 2);
  CHECK_THROWS_WITH(read_file(two), says("has no labels"));
}

TEST_CASE("A CIFAR folder gives its batches in order, and its test split") {
  const Folder folder;
  folder.write("batches.meta.txt", "airplane\n");
  folder.write("data_batch_2.bin", cifar_batch(std::vector(1500, 2)));
  folder.write("data_batch_1.bin", cifar_batch({7}));
  folder.write("data_batch_1.bin.xz", "\3757zXZ");
  folder.write_gzip("data_batch_3.bin.gz", cifar_batch({4}));
  CHECK(!find_image_files(folder.path()).test);
  folder.write("test_batch.bin", cifar_batch({5, 6}));
  const ImageFolder found = find_image_files(folder.path());
  CHECK(labels_of(read_labelled(*found.test)) == std::vector{5, 6});

  const Dataset data = read_labelled(*found.train).dataset();
  REQUIRE(data.size() == 1502);
  for (const auto& [row, label] : {std::pair{0, 7}, {1, 2}, {1500, 2}, {1501, 4}}) {
    CHECK(data.labels()[data.classes()[row]] == label);
    CHECK(inputs(data).bytes(0, row, 3071) == 25 * label);
  }
}

TEST_CASE("CIFAR's batches are read in blocks, which come before a later fault") {
  const Folder folder;
  const LabelledFiles files{folder.write("a.bin", cifar_batch({1, 2, 3})),
                            {},
                            {folder.write_gzip("b.bin.gz", cifar_batch({4, 5}))}};
  std::vector<std::vector<int>> blocks;
  const auto note_labels = [&](const SampleArray& block) {
    CHECK(block.inputs.image() == ImageShape{32, 32, 3});
    blocks.emplace_back();
    for (Index row = 0; row < block.rows(); ++row) {
      blocks.back().push_back(block.inputs.view().bytes(0, row, 3071) / 25);
    }
  };
  read_in_blocks(files, 2, note_labels);
  CHECK(blocks == std::vector<std::vector<int>>{{1, 2}, {3, 4}, {5}});

  blocks.clear();
  folder.write("b.bin.gz", cifar_batch({4, 10}));
  CHECK_THROWS_WITH(read_in_blocks(files, 2, note_labels), says("b.bin.gz: the label of image 1"));
  CHECK(blocks.size() == 2);
}

TEST_CASE("What is not a whole CIFAR batch is refused with its cause") {
  const auto refuses = [](const char* name, const std::string& bytes, const std::string& cause) {
    const Folder folder;
    const std::string path = folder.write(name, bytes);
    CHECK_THROWS_WITH(read_file(path), says(cause));
    CHECK_THROWS_WITH(read_labelled(*find_image_files(folder.path()).train), says(cause));
  };
  refuses("data_batch_1.bin", cifar_batch({1, 2}).substr(0, 5000), "cut short");
  refuses("data_batch_1.bin", "", "is empty");
  refuses("data_batch_1.bin", cifar_batch({1, 10}), "the label of image 1 is 10");
  refuses("data_batch_1", "\x80\x02}q\x01(U\x0b", "pickle, as in CIFAR's Python edition");
  refuses("data_batch_1.bin.xz", "\3757zXZ", "xz -d");
}

const std::string svhn_folder = TROUPE_SOURCE_DIR "/tests/io/svhn/";

#ifdef TROUPE_WITH_MATIO

TEST_CASE("SVHN's files become bytes, channels last, and label 10 is 0") {
  const ImageFolder found = find_image_files(svhn_folder);
  std::vector<int> places(120);
  std::iota(places.begin(), places.end(), 0);
  for (const LabelledFiles& files : {found.train.value(), found.test.value()}) {
    const LabelledArrays arrays = read_labelled(files);
    CHECK(labels_of(arrays) == std::vector{1, 0, 9, 0});
    CHECK(arrays.samples.inputs.image() == ImageShape{2, 5, 3});
    const auto pixels = arrays.samples.inputs.view().bytes;
    CHECK(std::vector<int>(pixels.data, pixels.data + pixels.size()) == places);
  }
  CHECK(read_file(svhn_folder + "one_image.mat").samples.rows() == 1);
}

TEST_CASE("A MATLAB file of another layout is refused with its cause") {
  CHECK_THROWS_WITH(read_file(svhn_folder + "few_labels.mat"), says("4 samples, but y is 3 x 1"));
  CHECK_THROWS_WITH(read_file(svhn_folder + "no_labels.mat"), says("no variable y"));
  CHECK_THROWS_WITH(read_file(svhn_folder + "floats.mat"), says("X is not uint8"));
}

TEST_CASE("A MATLAB file that is cut at any byte, gzipped or damaged is refused") {
  const Folder folder;
  const std::string name = GENERATE("train_32x32.mat", "test_32x32.mat");
  std::filesystem::copy(svhn_folder + name, folder.path());
  std::string whole = folder.read(name);
  for (std::size_t size = 1; size < whole.size(); ++size) {
    CHECK_THROWS_WITH(read_svhn(folder.write("cut", whole.substr(0, size))),
                      says("cut short") || says("no variable"));
  }
  CHECK_THROWS_WITH(read_file(folder.write_gzip("packed", whole)), says("gzipped"));
  // Among the packed pixels of one file, and the height of X in the other.
  whole[name.starts_with("train") ? 250 : 216] ^= 0x10;
  CHECK_THROWS_WITH(read_file(folder.write("bad", whole)), says("is damaged") || says("claims"));
}

#else

TEST_CASE("Without matio, SVHN's files are found and the error names what is lacking") {
  CHECK_THROWS_WITH(read_labelled(*find_image_files(svhn_folder).train), says("lacks matio"));
}

#endif

SampleArray npy_images(const char* shape) {
  return read_samples(InputFile::of_bytes(npy("|u1", shape, std::string(60, 'a'))));
}

TEST_CASE("NPY images that look channels-first are refused, unless they are grey") {
  CHECK_THROWS_WITH(npy_images("(1, 3, 4, 5)"), says("3 x 4 x 5 look channels-first"));
  CHECK(npy_images("(2, 1, 5, 6)").inputs.image() == ImageShape{5, 6, 1});
  CHECK(npy_images("(1, 5, 4, 3)").inputs.image() == ImageShape{5, 4, 3});
}

TEST_CASE("A saved model keeps the shape of its images, and refuses another of equal size") {
  const Folder folder;
  const Dataset data = image_clouds(12, {5, 4, 3});
  for (const Recipe& recipe : {kwta_paper(), auto_recipe(data)}) {
    save(fit(recipe, data), folder / "model");
    const Shape input = load(folder / "model").input();
    npy_images("(1, 5, 4, 3)").expect_shape(input);
    npy_images("(1, 60)").expect_shape(input);
    CHECK_THROWS_WITH(npy_images("(1, 4, 5, 3)").expect_shape(input),
                      says("images are 4 x 5 x 3; the model takes 5 x 4 x 3"));
  }
}

TEST_CASE("A saved convolutional model predicts the same, and standardises raw images") {
  const Folder folder;
  const ImageShape shape{5, 4, 3};
  const Matrix x = noise(9, shape.size(), 2);
  for (const auto& [name, layer] : image_layers(3)) {
    const Ensemble network{2, image_network(layer), GatedArgmax{}};
    const Model model = fit(network, image_clouds(12, shape), Adam{}, {.epochs = 1});
    save(model, folder / "model");
    const Model loaded = load(folder / "model");
    CAPTURE(name);
    CHECK(same_bits(loaded.predict(x), model.predict(x)));
    CHECK(distance(loaded.predict(40 * x.array() + 128), model.predict(x)) < 1e-5);
  }
}

}  // namespace
}  // namespace troupe::test::image_files_test
