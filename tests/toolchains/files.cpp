// Includes every header that needs no GPU or MPI, and tries what differs between systems.

#include <iostream>

#include "troupe/analysis/compare.hpp"
#include "troupe/analysis/report.hpp"
#include "troupe/io.hpp"
#include "troupe/io/export/onnx.hpp"
#include "troupe/troupe.hpp"

using namespace troupe;

namespace {

int failures = 0;

void check(bool holds, const char* what) {
  if (!holds) std::cerr << "wrong: " << what << '\n', ++failures;
}

std::string contents(const std::filesystem::path& path) {
  InputFile file(path);
  return std::string(file.peek(100));
}

}  // namespace

int main() {
  check(cells::plain_number("-1.2345678901234567e-5") == -1.2345678901234567e-5, "a long number");
  check(!cells::plain_number("1e5x") && !cells::plain_number("1e999"), "not a number");
  check(cpu::memory_bytes() > 1e8 && cpu::memory_bytes() < 1e14, "the size of memory");

  const std::filesystem::path folder = "written";
  std::filesystem::create_directory(folder);
  const std::filesystem::path path = folder / "file";
  {
    AtomicFile first(path);
    first.write("first\n\x1a");
    write_atomically(path, "second");
    check(contents(path) == "second", "a second writer");
    first.commit();
    AtomicFile(path).write("never committed");
  }
  check(contents(path) == "first\n\x1a", "replacing a file");
  check(claim_unused(path) == folder / "file-2", "an unused name");
  check(std::distance(std::filesystem::directory_iterator(folder), {}) == 2, "no temporary file");

  const Matrix x = Matrix::Random(50, 3);
  const Eigen::VectorXi y = (x.col(0).array() > 0).cast<int>();
  const Model model = fit(Sequential{Dense{4}}, classification(x, y), Sgd{}, {.epochs = 1});
  save(model, path);
  check(load(path).predict(x) == model.predict(x), "a saved model");
  return failures;
}
