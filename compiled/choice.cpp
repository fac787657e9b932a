// Chooses among the instruction sets that kernels.cpp was compiled for.

#include <cstdlib>
#include <string_view>

#include "library.hpp"
#include "troupe/core/error.hpp"

namespace troupe::cpu {

extern "C" const Library *troupe_own(), *troupe_sse2(), *troupe_avx2(), *troupe_avx512();

namespace {

const Library* choose() {
#ifdef TROUPE_DISPATCH
  const char* given = std::getenv("TROUPE_ISA");
  const std::string_view cap = given != nullptr && *given != 0 ? given : "avx512";
  expect(cap == "sse2" || cap == "avx2" || cap == "avx512", "troupe", "TROUPE_ISA", cap,
         "sse2, avx2 or avx512");
  __builtin_cpu_init();  // This may run before main.
  // NOLINTNEXTLINE(bugprone-macro-parentheses)
#define HAS(feature) static_cast<bool>(__builtin_cpu_supports(feature))
  const bool avx2 = HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2");
  const bool avx512 = HAS("avx512f") && HAS("avx512dq") && HAS("avx512bw") && HAS("avx512vl");
#undef HAS
  if (!avx2 || cap == "sse2") return troupe_sse2();
  return !avx512 || cap == "avx2" ? troupe_avx2() : troupe_avx512();
#else
  return troupe_own();
#endif
}

const Library& chosen() {
  static const Library& library = *choose();
  return library;
}

}  // namespace

const Kernels& compiled_kernels() { return *chosen().kernels; }

AnyKernel find_compiled(const char* name) {
  for (const PolicyKernel& one : chosen().policies) {
    if (std::string_view(one.name) == name) return one.kernel;
  }
  return nullptr;
}

}  // namespace troupe::cpu
