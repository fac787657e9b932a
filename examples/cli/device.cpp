#include "device.hpp"

#include "output.hpp"
#include "troupe/job/train.hpp"

#ifdef TROUPE_WITH_CUDA
#include "troupe/cuda.hpp"
#endif

namespace troupe::cli {
namespace {

#ifdef __OPTIMIZE__
constexpr bool optimised = true;
#else
constexpr bool optimised = false;
#endif

#ifdef TROUPE_WITH_CUDA
constexpr bool with_cuda = true;
#else
constexpr bool with_cuda = false;
#endif

}  // namespace

std::string version() {
  return message("troupe ", TROUPE_VERSION, " (", optimised ? "optimised" : "not optimised", ", ",
                 cpu::kernels->instructions, with_cuda ? ", with CUDA)" : ", without CUDA)");
}

AnyDevice open_device(const DeviceOptions& options) {
  if (!optimised) {
    notice("warning: this build is not optimised, and many times slower than a Release build");
  }
  if (options.name != "cuda") return Cpu(options.threads);
  if (options.ranks.size() > 1) fail("--device cuda", "takes one process, not several ranks");
#ifdef TROUPE_WITH_CUDA
  if (options.threads != 0) fail("--threads", "does not apply to --device cuda");
  return Cuda();
#else
  fail("--device cuda", "this build lacks CUDA; rebuild with the CUDA Toolkit");
#endif
}

AnyPredictor open_predictor(const DeviceOptions& options) {
  const AnyDevice device = open_device(options);
  return static_cast<const AnyPredictor&>(device);
}

}  // namespace troupe::cli
