#include "troupe/io/model_file.hpp"

#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "support/catch.hpp"
#include "support/files.hpp"

namespace troupe::test {
namespace {

namespace fs = std::filesystem;

/// A user's own operation.
struct Repeat {
  static constexpr std::string_view name = "repeat";

  int times = 1;

  void settings(auto&& visit) { visit("times", times); }
  static Shape shape(Shape input, Tensors) { return input; }
  void apply(auto& device, Tensors, ConstView x, View y) const {
    device.map(Times{static_cast<float>(times)}, y, x);
  }
};

Operation affine(Index members, Index inputs, Index outputs, bool relu = false) {
  const auto tensor = [&](Index rows) {
    return Tensor(members, rows, outputs, [&](View to) {
      for (Index i = 0; i < to.size(); ++i) {
        to(i % members, i / members % rows, i / members / rows) = std::sin(static_cast<float>(i));
      }
    });
  };
  return Operation(Affine{relu}, {tensor(inputs), tensor(1)});
}

ModelParts ensemble() {
  return {.features = 3,
          .input_scale = 1.0F / 255,
          .labels = {-1, 1000000},
          .members = {affine(2, 3, 4, true), affine(2, 4, 2)},
          .head = {Operation(Join{}), affine(1, 4, 2), Operation(KWinners{0.75}),
                   Operation(Softmax{})}};
}

ModelParts mixture() {
  return {.task = Task::regression,
          .features = 3,
          .members = {affine(3, 3, 17), Operation(Relu{}), affine(3, 17, 1)},
          .gate = {affine(1, 3, 3)}};
}

std::string bytes_of(const Safetensors& file) { return file.header() + file.data; }
std::string bytes_of(const ModelParts& parts) { return bytes_of(model_file::encode(parts)); }
Model model_of(const std::string& bytes) { return load(InputFile::of_bytes(bytes)); }

/// Loads a file that was edited, and given a checksum that fits.
Model edited(const std::string& pointer, const Json& value) {
  Safetensors file = model_file::encode(ensemble());
  Json description = Json::parse(file.metadata["description"]);
  description[Json::json_pointer(pointer)] = value;
  file.metadata["description"] = description.dump();
  file.metadata["checksum"] = model_file::checksum(file);
  return model_of(bytes_of(file));
}

Matrix inputs() { return Matrix{{1, 200, 3}, {-40, 5, 6}, {7, -8, 90}}; }

TEST_CASE("A reloaded model predicts the same bits and saves the same bytes") {
  const Folder folder;
  for (const Model& model : {Model(ensemble()), Model(mixture())}) {
    save(model, folder / "first");
    const Model loaded = load(folder / "first");
    CHECK(loaded.predict(inputs()) == model.predict(inputs()));
    CHECK(loaded.labels() == model.labels());
    save(loaded, folder / "second");
    CHECK(folder.read("first") == folder.read("second"));
  }
}

TEST_CASE("A user's operation loads with its type, and is refused by name without") {
  ModelParts parts = mixture();
  parts.head.emplace_back(Repeat{3});
  const Model loaded = load<Repeat>(InputFile::of_bytes(bytes_of(parts)));
  CHECK(loaded.predict(inputs()) == 3 * Model(mixture()).predict(inputs()));
  CHECK_THROWS_WITH(model_of(bytes_of(parts)), says("unknown operation \"repeat\""));
  CHECK_THROWS_WITH(load<Relu>(InputFile::of_bytes(bytes_of(parts))), says("same name"));
}

TEST_CASE("A model cut at any byte, or with any byte changed, is refused") {
  const Safetensors file = model_file::encode(ensemble());
  const std::string whole = bytes_of(file);
  const std::size_t weights = file.header().size();
  for (std::size_t at = 0; at < whole.size(); ++at) {
    CAPTURE(at);
    CHECK_THROWS_WITH(model_of(whole.substr(0, at)), says("cut short"));
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
    CHECK_THROWS_WITH(model_of(flipped), says(at < weights ? "input: " : "checksum"));
  }
  CHECK_THROWS_WITH(model_of(whole + ' '), says("more bytes"));
}

TEST_CASE("A wrong description is refused by name") {
  CHECK_THROWS_WITH(edited("/features", 4), says("shape of its weights"));
  CHECK_THROWS_WITH(edited("/features", -1), says("description.features"));
  CHECK_THROWS_WITH(edited("/labels", {1, 2, 3}), says("3 labels"));
  CHECK_THROWS_WITH(edited("/labels/1", 1e10), says("labels.1"));
  CHECK_THROWS_WITH(edited("/task", 7), says("description.task"));
  CHECK_THROWS_WITH(edited("/members/0/tensors/0/shape", {2, 4, 3}), says("tensors.0.shape"));
  CHECK_THROWS_WITH(edited("/members/1/tensors/0/name", "members.0.0"), says("of its own"));
  CHECK_THROWS_WITH(edited("/members/0/settings/relu", 2), says("settings.relu"));
  CHECK_THROWS_WITH(edited("/members/0/settings/extra", 1), says("settings for affine"));
  CHECK_THROWS_WITH(edited("/head/2/settings/keep", 1.5), says("keep is 1.5"));
  CHECK_THROWS_WITH(edited("/head", Json::array()), says("no operation uses"));
}

TEST_CASE("Experts that depend on each other are refused, as each runs alone") {
  ModelParts parts = mixture();
  parts.members = {affine(2, 3, 4), Operation(Join{}), affine(3, 8, 1)};
  CHECK_THROWS_WITH(model_of(bytes_of(parts)), says("experts"));
}

TEST_CASE("A wrong container is refused by name") {
  Safetensors file = model_file::encode(ensemble());
  Safetensors::Entry& last = file.tensors.at("members.1.1");
  std::string expected;
  SECTION("a newer format") { file.metadata["version"] = "3", expected = "version is 3"; }
  SECTION("someone else's file") { file.metadata.clear(), expected = "not a troupe model"; }
  SECTION("a wrong shape") { last.shape[2] = 3, expected = "members.1.1.shape"; }
  SECTION("an overlap") { last.begin -= 4, last.end -= 4, expected = "overlap"; }
  SECTION("a claim of a terabyte") {
    const Index end = std::ssize(file.data);
    file.tensors["large"] = {{1 << 20, 1 << 18}, end, end + (Index{1} << 40)};
    expected = "cut short";
  }
  CHECK_THROWS_WITH(model_of(bytes_of(file)), says(expected));
}

TEST_CASE("A full disk or a kill while saving leaves the old file") {
  const Folder folder;
  const std::string path = folder.write("model", "old");
  const Model model(ensemble());
  const bool killed = GENERATE(false, true);
  const pid_t child = fork();
  if (child == 0) {
    // The write fails, or the process dies, when the new file reaches this size.
    const rlimit limit{100, 100};
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, killed ? +[](int) { raise(SIGKILL); } : SIG_IGN);
    try {
      save(model, path);
    } catch (const Error&) {
      _exit(7);
    }
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(folder.read("model") == "old");
  CHECK((killed ? WTERMSIG(status) == SIGKILL : WEXITSTATUS(status) == 7 && folder.count() == 1));
  save(model, path);
  CHECK(folder.read("model") == bytes_of(ensemble()));
  CHECK(folder.count() == 1);
}

TEST_CASE("Two writers of one path leave each other's temporary files alone") {
  const Folder folder;
  AtomicFile first(folder / "file");
  first.write("first");
  write_atomically(folder / "file", "second");
  CHECK(folder.read("file") == "second");
  first.commit();
  CHECK(folder.read("file") == "first");
  CHECK(folder.count() == 1);
}

TEST_CASE("Saving keeps permissions and follows links") {
  const Folder folder;
  fs::permissions(folder.write("model", "old"), fs::perms{0640});
  fs::create_symlink("model", folder / "link");
  fs::create_symlink("absent", folder / "dangling");
  for (const char* link : {"link", "dangling"}) {
    save(Model(ensemble()), folder / link);
    CHECK(fs::is_symlink(folder / link));
    CHECK(folder.read(link) == bytes_of(ensemble()));
  }
  CHECK(fs::status(folder / "model").permissions() == fs::perms{0640});
}

TEST_CASE("What is not a regular file is written to, never replaced") {
  const Folder folder;
  const std::string path = folder / "pipe";
  REQUIRE(mkfifo(path.c_str(), 0600) == 0);
  expect_writable(path);
  const int reader = open(path.c_str(), O_RDONLY | O_NONBLOCK);
  save(Model(ensemble()), path);
  std::string received(1 << 16, ' ');
  received.resize(read(reader, received.data(), received.size()));
  close(reader);
  CHECK(received == bytes_of(ensemble()));
  CHECK(fs::is_fifo(path));
}

TEST_CASE("A path is checked without a trace") {
  const Folder folder;
  expect_writable(folder / "new");
  expect_writable(folder.write("model", "old"));
  CHECK(folder.count() == 1);
  CHECK(folder.read("model") == "old");
  fs::create_symlink("loop", folder / "loop");
  for (const char* name : {"missing/model", "model/model", ".", "loop"}) {
    CHECK_THROWS_WITH(expect_writable(folder / name), says("cannot be written"));
  }
}

}  // namespace
}  // namespace troupe::test
