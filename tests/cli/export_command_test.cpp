// What the exports compute is checked in tests/export.

#include "cli/shell.hpp"
#include "troupe/io/export/header.hpp"

#ifdef TROUPE_WITH_PROTOZERO
#include "troupe/io/export/onnx.hpp"
#endif

namespace troupe::test {
namespace {

struct Halve {
  static constexpr std::string_view name = "halve";

  static Shape shape(Shape input, Tensors) { return input; }
  static void apply(auto& device, Tensors, ConstView x, View y) { device.map(Times{0.5F}, y, x); }
};

TEST_CASE("an unknown operation is refused by name, and the old file stays") {
  const Folder folder;
  const Model model({.task = Task::regression, .features = 2, .members = {Operation(Halve{})}});
  const std::string path = folder.write("old", "old");
  CHECK_THROWS_WITH(export_header(model, path), says("\"halve\" is not built in"));
#ifdef TROUPE_WITH_PROTOZERO
  CHECK_THROWS_WITH(export_onnx(model, path), says("\"halve\" is not built in"));
#endif
  CHECK(folder.read("old") == "old");
  CHECK(folder.count() == 1);
}

TEST_CASE("any text becomes an identifier or a literal") {
  using exporting::identifier;
  CHECK(identifier(" Unit price ($) ", "column") == "unit_price");
  CHECK(identifier("1st", "column") == "column_1st");
  CHECK(identifier("\xC3\xA9", "column") == "column");
  CHECK(identifier("__LINE__", "column") == "line");
  CHECK(identifier("Class", "column") == "class_");
  CHECK(exporting::literal("?\?/\"\\\n1") == R"("?\?/\"\\\0121")");
}

TEST_CASE_METHOD(Shell, "export names the model after its file, and spares other files") {
  succeed("train images --epochs 1 --hidden 4 --out m");
  const std::string model = read("m");
  CHECK(succeed("export m --header Digits-v2.h").out.empty());
  CHECK_THAT(read("Digits-v2.h"), says("namespace troupe_models::digits_v2 {"));

  refuse("export m", "--onnx FILE or --header FILE");
  refuse("export m --header ./m", "is an input of this run");
  refuse("export m --onnx same --header same", "is also the file for --onnx");
  refuse("export m --onnx first --header missing/second", "cannot be written");
  refuse("export x.npy --header first", "x.npy");
  refuse("export m --header Digits-v2.h", "cannot be written", "ulimit -f 1;");
  CHECK_THAT(read("Digits-v2.h"), says("}  // namespace troupe_models::digits_v2"));
  CHECK_FALSE(std::filesystem::exists(*this / "first"));
  CHECK(read("m") == model);
}

}  // namespace
}  // namespace troupe::test
