// Times the kernels over groups of nodes beside a device copy that moves as many bytes, and prints
// a line of JSON for each.

#include <cstdio>
#include <exception>

#include "timing.hpp"
#include "troupe/core/formulas.hpp"
#include "troupe/cuda.hpp"
#include "troupe/samplers/probably_out.hpp"
#include "troupe/samplers/scale_out.hpp"
#include "troupe/samplers/single_out.hpp"

using namespace troupe;

namespace {

/// 512 MB, which is ten times the L2 cache of an H100.
constexpr Index most_values = Index{1} << 27;
constexpr int repeats = 16;

class Bench {
 public:
  Bench() {
    // A row of noise, repeated. Zeros could be faster than real data.
    const auto row = normal_quantiles();
    const Index width = std::ssize(row);
    const auto all = [&](const Cuda::Memory& memory) {
      return View::matrix(memory.as<float>(), 2 * most_values / width, width, width);
    };
    device_.upload(ConstView::matrix(row.data(), 1, width, width), all(first_).top(1));
    device_.map(Times{1}, all(second_), ConstView::matrix(first_.as<float>(), 1, width, 0));
    device_.map(Times{1}, all(first_), all(second_));
  }

  void run(Index width) {
    sampling("single out", SingleOut{4}, width);
    sampling("probably out", ProbablyOut{4}, width);
    sampling("scale out", ScaleOut{4}, width);
    const View nodes = rows_of(first_, 4 * width, 4 * width);
    const View folded = rows_of(second_, 4 * width, width);
    const std::string name = message("width ", width, ", group 4");
    measure("folding", name, nodes.size() + folded.size(),
            [&] { device_.sum_groups(nodes, 0.25F, folded); });
    measure("averaging", name, 2 * nodes.size(), [&] { device_.average_groups(nodes, 4); });
  }

 private:
  /// Laid out as a trainer does it.
  static View rows_of(const Cuda::Memory& memory, Index nodes, Index cols) {
    return View::matrix(memory.as<float>(), most_values / nodes, cols, padded(cols));
  }

  template <class Masks>
  void sampling(const char* kind, Masks sampler, Index width) {
    const Index count = sampler.nodes() * width;
    const View nodes = rows_of(first_, count, count);
    const View y = rows_of(second_, count, width);
    const std::string name = message("width ", width, ", ", kind);
    const Index moved = nodes.size() + y.size();
    measure("sampling", name, moved, [&] { device_.sample(sampler, Stream(1), nodes, y); });
    measure("sampling gradient", name, moved,
            [&] { device_.sample_gradient(sampler, Stream(1), y, nodes); });
  }

  /// `work` reads and writes `moved` values in all.
  template <class Work>
  void measure(const char* workload, const std::string& name, Index moved, const Work& work) {
    device_.start_epoch({});
    benchmarks::report(workload, name, "troupe", repeats, [&] {
      for (int i = 0; i < repeats; ++i) device_.step(1, 0, work);
      device_.finish_epoch();
    });
    // A copy is fastest outside a graph and at an even size, so that is timed and scaled.
    const double copies = repeats * 2.0 * most_values / static_cast<double>(moved);
    benchmarks::report(workload, name, "copy", copies, [&] {
      for (int i = 0; i < repeats; ++i) {
        cuda::check(
            cudaMemcpyAsync(second_.as<void>(), first_.as<void>(), most_values * sizeof(float),
                            cudaMemcpyDeviceToDevice, device_.stream()),
            "cudaMemcpyAsync");
      }
      device_.finish_epoch();
    });
  }

  Cuda device_;
  // Twice the size, for the padding of rows.
  Cuda::Memory first_ = device_.allocate(2 * most_values * Index{sizeof(float)});
  Cuda::Memory second_ = device_.allocate(first_.bytes());
};

}  // namespace

int main() try {
  Bench bench;
  for (const Index width : {128, 1001, 4096}) bench.run(width);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
