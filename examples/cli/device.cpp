#include "device.hpp"

#include "output.hpp"
#include "troupe/train/recipe.hpp"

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

/// Returns `work(device)`.
template <class Work>
auto on_device(const DeviceOptions& options, const Work& work) {
#ifdef TROUPE_WITH_CUDA
  if (options.name == "cuda") return work(Cuda());
#endif
  return work(Cpu(options.threads));
}

}  // namespace

std::string version() {
  return message("troupe ", TROUPE_VERSION, " (", optimised ? "optimised" : "not optimised", ", ",
                 simd::instructions, with_cuda ? ", with CUDA)" : ", without CUDA)");
}

Device::Device(DeviceOptions options) : options_(std::move(options)) {
  if (options_.name == "cuda") {
    if (options_.ranks.size() > 1) fail("--device cuda", "takes one process, not several ranks");
    if (!with_cuda) fail("--device cuda", "this build lacks CUDA; rebuild with the CUDA Toolkit");
    if (options_.threads != 0) fail("--threads", "does not apply to --device cuda");
  }
  on_device(options_, [](const auto&) {});
  if (!optimised) {
    notice("warning: this build is not optimised, and many times slower than a Release build");
  }
}

Model Device::fit(const Recipe& recipe, const Dataset& data) const {
  return on_device(options_, [&](auto on) { return troupe::fit(recipe, data, std::move(on)); });
}

Matrix Device::predict(const Model& model, SampleView x) const {
  return on_device(options_, [&](auto on) { return model.predict(x, std::move(on)); });
}

PredictedWithMembers Device::predict_with_members(const Model& model, SampleView x) const {
  return on_device(options_, [&](auto on) { return model.predict_with_members(x, std::move(on)); });
}

Eigen::VectorXi Device::experts(const Model& model, SampleView x) const {
  return on_device(options_, [&](auto on) { return model.experts(x, std::move(on)); });
}

}  // namespace troupe::cli
