// Times kWTA and its gradient on a GPU beside a device copy of the same values, and prints a line
// of JSON for each. benchmarks/peers/gpu_kwta.py times PyTorch on the same cases.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/harness/testing.hpp"
#include "support/kwta_reference.hpp"
#include "timing.hpp"
#include "troupe/cuda/kwta.hpp"

using namespace troupe;
using cuda::check;

namespace {

/// 256 MB in and as much out, which is ten times the L2 cache of an H100.
constexpr Index most_values = Index{1} << 26;

struct Case {
  Index width;
  Index k;
  std::string_view pattern = "normal";
  Index rows = most_values / width;

  std::string name() const { return message(rows, "x", width, " k ", k, " ", pattern); }
};

constexpr auto cases = std::to_array<Case>({
    {10, 7, "normal", 100},
    {10, 7},
    {17, 4},
    {100, 25},
    {256, 32},
    {1024, 768},
    {1100, 110},
    {4096, 64},
    {16384, 1638},
    {32768, 3276},
    {65536, 6553},
    {250000, 25000},
    {1048576, 1024},
    {4194304, 1024},
    {10, 7, "after a ReLU"},
    {256, 192, "after a ReLU"},
    {4096, 3072, "after a ReLU"},
    {65536, 49152, "after a ReLU"},
    {256, 32, "rising"},
    {4096, 64, "rising"},
    {65536, 6553, "rising"},
});

class Bench {
 public:
  void run(const Case& task) const {
    const auto view = [&]<class T>(const test::DeviceArray<T>& array) {
      return BasicView<T>::matrix(array.data(), task.rows, task.width, task.width);
    };
    const auto forward = [&] { cuda::kwta(view(x_), view(y_), {}, task.k, stream()); };
    const auto masked = [&] { cuda::kwta(view(x_), view(y_), view(mask_), task.k, stream()); };
    const auto backward = [&] { cuda::kwta_gradient(view(mask_), view(x_), view(y_), stream()); };
    // A few values more, since a copy of an uneven size is a fifth slower.
    const auto even = static_cast<Index>(std::bit_ceil<std::size_t>(task.rows * task.width));
    const auto copy_all = [&] { copy(y_.data(), x_.data(), even, cudaMemcpyDeviceToDevice); };
    const std::vector<float> expected = prepare(task);
    const auto measure = [&](const char* workload, const auto& work) {
      verify(task, expected, work);
      report(workload, task, "troupe", work);
      report(workload, task, "copy", copy_all);
    };
    measure("kwta", forward);
    if (task.pattern != "normal") return;
    measure("kwta and mask", masked);
    measure("kwta gradient", backward);
  }

 private:
  cudaStream_t stream() const { return stream_.get(); }
  void wait() const { check(cudaStreamSynchronize(stream()), "cudaStreamSynchronize"); }

  void copy(float* to, const float* from, Index count, cudaMemcpyKind kind) const {
    check(cudaMemcpyAsync(to, from, count * sizeof(float), kind, stream()), "cudaMemcpyAsync");
  }

  /// Fills the input with repeats of a megabyte or so of rows, and returns their right result.
  std::vector<float> prepare(const Case& task) const {
    const auto named = [&](const test::RowPattern& one) { return one.name == task.pattern; };
    const auto& pattern =
        *std::find_if(test::row_patterns.begin(), test::row_patterns.end(), named);
    const Index rows = std::min(task.rows, divide_up(1 << 18, task.width));
    std::vector<float> values(rows * task.width);
    std::vector<float> expected;
    for (Index r = 0; r < rows; ++r) {
      const auto row = std::span(values).subspan(r * task.width, task.width);
      pattern.fill(row, Stream(r));
      const auto mask = test::reference_mask(row, task.k);
      for (Index c = 0; c < task.width; ++c) expected.push_back(mask[c] != 0 ? row[c] : 0);
    }
    copy(x_.data(), values.data(), std::ssize(values), cudaMemcpyHostToDevice);
    const Index size = task.rows * task.width;
    for (Index done = std::ssize(values); done < size; done *= 2) {
      copy(x_.data() + done, x_.data(), std::min(done, size - done), cudaMemcpyDeviceToDevice);
    }
    wait();
    return expected;
  }

  /// Checks the first repeat and the last.
  template <class Work>
  void verify(const Case& task, const std::vector<float>& expected, const Work& work) const {
    const Index size = task.rows * task.width;
    const Index period = std::ssize(expected);
    check(cudaMemsetAsync(y_.data(), 0xff, size * sizeof(float), stream()), "cudaMemsetAsync");
    work();
    for (const Index first : {Index{0}, (size - 1) / period * period}) {
      std::vector<float> actual(std::min(period, size - first));
      copy(actual.data(), y_.data() + first, std::ssize(actual), cudaMemcpyDeviceToHost);
      wait();
      if (!std::equal(actual.begin(), actual.end(), expected.begin())) {
        fail(task.name(), "the result is wrong");
      }
    }
  }

  /// The median over replays of a graph that repeats `work`, which hides the cost of launching.
  template <class Work>
  void report(const char* workload, const Case& task, const char* who, const Work& work) const {
    const int repeats = task.rows * task.width < 100'000 ? 1000 : 10;
    const auto graph = test::capture(stream(), [&] {
      for (int i = 0; i < repeats; ++i) work();
    });
    benchmarks::report(workload, task.name(), who, repeats, [&] {
      check(cudaGraphLaunch(graph.get(), stream()), "cudaGraphLaunch");
      wait();
    });
  }

  cuda::Owned<cudaStream_t> stream_ = cuda::new_stream();
  test::DeviceArray<float> x_{std::vector<float>(most_values)};
  test::DeviceArray<float> y_{std::vector<float>(most_values)};
  test::DeviceArray<unsigned char> mask_{std::vector<unsigned char>(most_values)};
};

}  // namespace

int main() try {
  const Bench bench;
  for (const Case& task : cases) bench.run(task);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
