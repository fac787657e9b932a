// One command on each instruction set that this processor has.

#include "shell.hpp"

namespace troupe::test::instructions_test {
namespace {

TEST_CASE_METHOD(Shell, "TROUPE_ISA caps the instruction set, and a wrong one is refused") {
  if (run("--version").out.find("AVX") == std::string::npos) return;
  CHECK_THAT(succeed("--version", "TROUPE_ISA=sse2").out, says("SSE2"));
  CHECK_THAT(succeed("--version", "TROUPE_ISA=avx2").out, says("AVX2"));
  CHECK(succeed("--version", "TROUPE_ISA=avx512").out == succeed("--version", "TROUPE_ISA=").out);
  refuse("train images --out m", "TROUPE_ISA is avx3; expected sse2", "TROUPE_ISA=avx3");
  refuse("--version", "TROUPE_ISA is avx3", "TROUPE_ISA=avx3");
}

}  // namespace
}  // namespace troupe::test::instructions_test
