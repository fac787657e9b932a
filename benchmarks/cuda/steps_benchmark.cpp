// Times training steps on a GPU, as whole epochs divided by their steps, and prints a line of JSON
// for each. benchmarks/peers/gpu_steps.py times PyTorch on the first two.

#include <cstdio>
#include <exception>
#include <limits>

#include "timing.hpp"
#include "troupe/cuda.hpp"
#include "troupe/io/image_folder.hpp"
#include "troupe/troupe.hpp"

using namespace troupe;

namespace {

void time_steps(const char* workload, const std::string& name, const Network<Cuda>& network,
                const Dataset& data, const AnyOptimizerOn<Cuda>& optimizer, Index batch) {
  const auto time = [&](const char* who, CudaOptions options) {
    Trainer<Cuda> trainer(network, data, optimizer, {.epochs = 200, .batch = batch}, Cuda(options));
    const auto steps = static_cast<double>(divide_up(data.size(), batch));
    benchmarks::report(workload, message(name, ", batch ", batch), who, steps, [&] {
      trainer.start_epoch();
      while (trainer.steps_left() > 0) trainer.step();
      trainer.finish_epoch();
    });
  };
  time("troupe", {});
  // What the choice between the two kinds of product is worth.
  time("only cuBLAS", {.cublas_from = 0});
  time("no cuBLAS", {.cublas_from = std::numeric_limits<double>::infinity()});
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) fail("steps_benchmark", "expected a folder of images");
  const Dataset data = read_labelled(find_image_files(arguments[1]).train.value()).dataset();
  const auto ensemble = [&](Index members, Index width, Index batch) {
    time_steps("ensemble", message(members, " x 784-", width, "-10"),
               Ensemble{members, Sequential{Dense{width}, Relu{}}, Kwta{}}, data,
               Sgd{.rate = 0.05F, .weight_decay = 1e-5F}, batch);
  };
  ensemble(5, 100, 100);
  const Bagged layer{Dense{128}, SingleOut{.group = 4}};
  time_steps("bagging", "784-128-128-10, group 4", Sequential{layer, layer}, data, Adam{}, 128);
  ensemble(3, 33, 32);
  ensemble(10, 100, 128);
  ensemble(5, 100, 512);
  ensemble(16, 128, 256);
  ensemble(32, 256, 1024);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
