#include <unistd.h>

#include <numeric>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "troupe/io/image_folder.hpp"
#include "troupe/io/sample_reader.hpp"

namespace troupe::test {
namespace {

SampleArray samples_of(const std::string& bytes) {
  return read_samples(InputFile::of_bytes(bytes));
}
TargetArray targets_of(const std::string& bytes) {
  return read_targets(InputFile::of_bytes(bytes));
}

std::vector<double> values_of(const SampleArray& samples) {
  const SampleView x = samples.inputs.view();
  if (x.floats) return {x.floats.data, x.floats.data + x.floats.size()};
  return {x.bytes.data, x.bytes.data + x.bytes.size()};
}

const std::vector<double> twelve{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 200};
const std::string two_images = idx({2, 2, 3}, elements<std::uint8_t>(twelve));
const std::string labels = idx({2}, "\x07\x03");

TEST_CASE("IDX images stay bytes and keep their shape, plain, gzipped or piped") {
  const Folder folder;
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  REQUIRE(write(ends[1], two_images.data(), two_images.size()) == std::ssize(two_images));
  close(ends[1]);
  for (const std::string& path :
       {folder.write("plain.gz", two_images), folder.write_gzip("packed", two_images),
        message("/dev/fd/", ends[0])}) {
    const SampleArray samples = read_samples(InputFile(path));
    CHECK(samples.inputs.view().bytes.rows == 2);
    CHECK(samples.inputs.scale() == 1.0F / 255);
    CHECK(samples.inputs.image() == ImageShape{2, 3, 1});
    CHECK(values_of(samples) == twelve);
  }
  close(ends[0]);
}

TEST_CASE("IDX holds wider types, big end first") {
  const std::vector<double> values{-3, 100};
  CHECK(values_of(samples_of(idx({2}, elements<std::int8_t>(values), 0x09))) == values);
  CHECK(values_of(samples_of(idx({2}, elements<std::int16_t>(values, true), 0x0b))) == values);
  CHECK(values_of(samples_of(idx({2}, elements<std::int32_t>(values, true), 0x0c))) == values);
  CHECK(values_of(samples_of(idx({2}, elements<float>(values, true), 0x0d))) == values);
  CHECK(values_of(samples_of(idx({2}, elements<double>(values, true), 0x0e))) == values);
}

TEST_CASE("Values survive as the array grows") {
  std::vector<double> values(1'200'000);
  std::iota(values.begin(), values.end(), 0);
  const bool same =
      values_of(samples_of(npy("<f4", "(3, 400000)", elements<float>(values)))) == values;
  CHECK(same);
}

TEST_CASE("NPY gives the same matrix in every type, order, endianness and version") {
  const bool fortran = GENERATE(false, true);
  const bool big = GENERATE(false, true);
  const auto version = static_cast<char>(GENERATE(1, 2, 3));
  const auto stored = fortran ? std::vector<double>{0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 200} : twelve;
  const std::string order = big ? ">" : "<";
  for (const auto& [type, data] : {std::pair{order + "f4", elements<float>(stored, big)},
                                   {order + "f8", elements<double>(stored, big)},
                                   {order + "i8", elements<std::int64_t>(stored, big)},
                                   {order + "u2", elements<std::uint16_t>(stored, big)},
                                   {"|u1", elements<std::uint8_t>(stored)}}) {
    const SampleArray samples = samples_of(npy(type, "(2, 2, 3)", data, fortran, version));
    CHECK(samples.rows() == 2);
    CHECK(values_of(samples) == twelve);
  }
}

TEST_CASE("The number of dimensions says whether samples are images") {
  const std::string data = elements<float>(twelve);
  CHECK(samples_of(npy("<f4", "(12,)", data)).rows() == 12);
  CHECK(!samples_of(npy("<f4", "(4, 3)", data)).inputs.image());
  CHECK(samples_of(npy("<f4", "(2, 1, 2, 3)", data)).inputs.image() == ImageShape{1, 2, 3});
}

TEST_CASE("Integer labels are classes, and floats are quantities") {
  const std::vector<double> large{-1, 16'777'217};
  const TargetArray whole = targets_of(npy("<i8", "(2,)", elements<std::int64_t>(large)));
  CHECK(whole.task == Task::classification);
  CHECK(whole.labels()[1] == 16'777'217);
  const TargetArray real = targets_of(npy("<f8", "(2,)", elements<double>({1, 2.5})));
  CHECK(real.task == Task::regression);
  CHECK_THROWS_WITH(real.labels(), says("row 1 is 2.5"));
  CHECK_THROWS_WITH(targets_of(npy("<i8", "(1,)", elements<std::int64_t>({1e12}))).labels(),
                    says("32 bits"));
  CHECK_THROWS_WITH(targets_of(idx({1, 2}, "ab")).labels(), says("sums to 195"));
  CHECK(targets_of(idx({1, 2}, std::string{0, 1})).labels()[0] == 1);
  CHECK_THROWS_WITH(targets_of(two_images), says("dimensions is 3"));
}

TEST_CASE("An array read in blocks is the array read whole") {
  const bool fortran = GENERATE(false, true);
  const bool packed = GENERATE(false, true);
  std::vector<double> values(7 * 6);
  std::iota(values.begin(), values.end(), 0);
  const Folder folder;
  const auto file = [&](const std::string& more = "") {
    const std::string bytes = npy("<f8", "(7, 2, 3)", elements<double>(values) + more, fortran);
    return packed ? folder.write_gzip("x", bytes) : folder.write("x", bytes);
  };
  const auto in_blocks = [](const std::string& path) {
    std::vector<SampleArray> blocks;
    SampleReader reader(path);
    while (auto block = reader.next(3)) blocks.push_back(std::move(*block));
    return blocks;
  };
  const SampleArray whole = read_samples(InputFile(file()));
  const std::vector<SampleArray> blocks = in_blocks(file());
  REQUIRE(blocks.size() == (fortran && packed ? 1U : 3U));
  const float* expected = whole.inputs.view().floats.data;
  for (const SampleArray& block : blocks) {
    const ConstView found = block.inputs.view().floats;
    CHECK(block.inputs.image() == ImageShape{2, 3, 1});
    CHECK(std::equal(found.data, found.data + found.size(), expected));
    expected += found.size();
  }
  CHECK(expected == whole.inputs.view().floats.data + values.size());

  CHECK_THROWS_WITH(in_blocks(file("?")), says("more bytes than its header"));
  values.back() = 1e300;
  CHECK_THROWS_WITH(in_blocks(file()), says("row 6, column 5 of the samples is inf"));
  values.pop_back();
  CHECK_THROWS_WITH(in_blocks(file()), says("cut short"));
}

TEST_CASE("What is not an array of numbers is refused with its cause") {
  CHECK_THROWS_WITH(samples_of(npy("|O", "(2,)", "")), says("Python objects"));
  CHECK_THROWS_WITH(samples_of(npy("<U3", "(2,)", "")), says("holds text"));
  CHECK_THROWS_WITH(samples_of(npy("<c8", "(1,)", "12345678")), says("type of element"));
  CHECK_THROWS_WITH(samples_of(npy("<i3", "(1,)", "123")), says("type i3"));
  CHECK_THROWS_WITH(samples_of(npy("<f4", "()", "1234")), says("one number"));
  CHECK_THROWS_WITH(samples_of(npy("<f4", "(0, 3)", "")), says("dimension is 0"));
  CHECK_THROWS_WITH(samples_of(npy("<f4", "(x,)", "")), says("malformed"));
  CHECK_THROWS_WITH(samples_of(npy("|u1", "(1,)", "a", false, 4)), says("version is 4"));
  CHECK_THROWS_WITH(samples_of(npy("<f4", "(2, 1)", elements<float>({1, NAN}))), says("row 1"));
  CHECK_THROWS_WITH(samples_of("\x80\x02}q\x01"), says("CIFAR"));
  CHECK_THROWS_WITH(samples_of("PK\x03\x04...."), says("NPZ"));
  CHECK_THROWS_WITH(samples_of(two_images + "x"), says("more bytes"));
  CHECK_THROWS_WITH(samples_of(""), says("is empty"));
}

TEST_CASE("An array cut at any byte is refused") {
  for (const std::string& whole : {two_images, npy("<f4", "(4, 3)", elements<float>(twelve))}) {
    for (std::size_t size = 1; size < whole.size(); ++size) {
      CHECK_THROWS_WITH(samples_of(whole.substr(0, size)), says("cut short"));
    }
  }
  const Folder folder;
  folder.write_gzip("whole", two_images);
  std::string packed = folder.read("whole");
  const auto read = [&](const std::string& bytes) {
    return read_samples(InputFile(folder.write("bad", bytes)));
  };
  for (std::size_t size = 1; size < packed.size(); ++size) {
    CHECK_THROWS_WITH(read(packed.substr(0, size)), says("cut short"));
  }
  packed[packed.size() - 8] ^= 1;
  CHECK_THROWS_WITH(read(packed), says("damaged"));
}

TEST_CASE("A header that claims more than the file holds is refused") {
  const Folder folder;
  const std::string liar = idx({1 << 30, 1 << 30, 1 << 30}, "abc");
  CHECK_THROWS_WITH(samples_of(liar), says("header claims"));
  CHECK_THROWS_WITH(read_samples(InputFile(folder.write_gzip("a", liar))), says("header claims"));
  CHECK_THROWS_WITH(samples_of(npy("<f8", "(1000000, 1000)", "abc")), says("header claims"));
}

TEST_CASE("A folder's files are found by name and content") {
  const Folder folder;
  CHECK_THROWS_WITH(find_image_files(folder.path()), says("no data set"));
  const std::string train = folder.write("train-images.idx3-ubyte", two_images);
  CHECK_THROWS_WITH(find_image_files(folder.path()), says("no file of labels"));
  folder.write_gzip("train-images.idx3-ubyte.gz", two_images);
  folder.write("train-labels.idx1-ubyte", labels);
  folder.write("training-notes.txt", "not data");
  CHECK(!find_image_files(folder.path()).test);
  const std::string test = folder.write_gzip("t10k-images-idx3-ubyte.gz", two_images);
  folder.write("y_TEST.npy", npy("|u1", "(3,)", "abc"));

  const ImageFolder found = find_image_files(folder.path());
  CHECK(found.train->samples == train);
  CHECK(found.test->samples == test);
  CHECK_THROWS_WITH(read_labelled(*found.test), says("2 samples") && says("3 labels"));

  LabelledArrays arrays = read_labelled(*found.train);
  const void* pixels = arrays.samples.inputs.view().bytes.data;
  const Dataset data = std::move(arrays).dataset();
  CHECK(data.labels() == std::vector{3, 7});
  CHECK(data.inputs().view().bytes.data == pixels);

  folder.write("more-train-images", two_images);
  CHECK_THROWS_WITH(find_image_files(folder.path()), says("holds both"));
}

}  // namespace
}  // namespace troupe::test
