// Linked into the tests that run on a real GPU. Without one they end with CTest's code for
// "skipped".

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

#define CATCH_CONFIG_EXTERNAL_INTERFACES
#include "support/catch.hpp"

namespace {

#if CATCH_VERSION_MAJOR >= 3
using Listener = Catch::EventListenerBase;
#else
using Listener = Catch::TestEventListenerBase;
#endif

struct SkipWithoutGpu : Listener {
  using Listener::Listener;

  void testRunStarting(const Catch::TestRunInfo& /*run*/) override {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess && count > 0) return;
    std::printf("Skipped, since there is no GPU: %s\n", cudaGetErrorString(status));
    std::exit(77);  // NOLINT(concurrency-mt-unsafe)
  }
};

}  // namespace

CATCH_REGISTER_LISTENER(SkipWithoutGpu)
