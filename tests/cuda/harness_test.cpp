// The harness must catch the faults that it exists for. These kernels have them on purpose, so this
// file never runs on a GPU.

#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "cuda/harness/testing.hpp"
#include "support/catch.hpp"
#include "troupe/cuda/launch.cuh"

using namespace troupe;
using namespace troupe::cuda;
using namespace troupe::test;

namespace {

using Ints = std::vector<int>;
using Floats = std::vector<float>;

Ints count_from_zero(int count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

/// Each thread reads what thread `distance` before it wrote.
__global__ void hand_on(int* out, unsigned distance, bool barrier) {
  int* shared = shared_memory<int>();
  shared[threadIdx.x] = static_cast<int>(threadIdx.x + distance);
  if (barrier) __syncthreads();
  out[threadIdx.x] =
      threadIdx.x < distance ? static_cast<int>(threadIdx.x) : shared[threadIdx.x - distance];
}

__global__ void use_warp(int* out) {
  const int lane = static_cast<int>(threadIdx.x);
  const std::array results{__shfl_sync(whole_warp, lane, 3, 8),
                           __shfl_up_sync(whole_warp, lane, 2, 16),
                           __shfl_xor_sync(whole_warp, lane, 5), __all_sync(whole_warp, lane != 7),
                           __all_sync(lane < 16 ? 0xffffU : 0xffff0000U, lane != 20)};
  if (lane == 15) std::copy(results.begin(), results.end(), out);
}

__global__ void count_threads(int* counts) {
  atomicAdd(&counts[blockIdx.y * blockDim.z + threadIdx.z], 1);
}

__global__ void leave_early() {
  if (threadIdx.x < 40) __syncthreads();
}

__global__ void meet_apart() {
  if (threadIdx.x < 32) {  // NOLINT(bugprone-branch-clone)
    __syncthreads();
  } else {
    __syncthreads();
  }
}

__global__ void shuffle_alone() {
  if (threadIdx.x == 3) __shfl_sync(whole_warp, 1, 0);
}

__global__ void read_then_write_shared(float* out) {
  out[blockIdx.x] = std::exchange(*shared_memory<float>(), 1.F);
}

__global__ void add(int* sum, int frozen, const int* live) { *sum += frozen + *live; }

__global__ void idle() {}

/// C = A B or Aᵀ B, for 2 x 2 matrices whose columns are (1, 2), (3, 4) and (5, 6), (7, 8).
struct Blas {
  cublasHandle_t handle = nullptr;
  DeviceArray<float> a{{1, 2, 3, 4}};
  DeviceArray<float> b{{5, 6, 7, 8}};
  DeviceArray<float> c{Floats(4, NAN)};
  float one = 1;
  float zero = 0;

  Blas() { check(cublasCreate(&handle), "cublasCreate"); }
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;
  ~Blas() { cublasDestroy(handle); }

  void multiply(cublasOperation_t operation, int lda = 2) const {
    check(cublasSgemmStridedBatched(handle, operation, CUBLAS_OP_N, 2, 2, 2, &one, a.data(), lda, 0,
                                    b.data(), 2, 0, &zero, c.data(), 2, 0, 1),
          "cublasSgemmStridedBatched");
  }

  /// The same as A B, in a batch of two columns.
  void multiply_columns(long long stride_c) const {
    check(cublasSgemmStridedBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 1, 2, &one, a.data(), 2, 0,
                                    b.data(), 2, 2, &zero, c.data(), 2, stride_c, 2),
          "cublasSgemmStridedBatched");
  }
};

}  // namespace

TEST_CASE("a kernel is right with its barrier and wrong without") {
  const unsigned distance = GENERATE(1U, 32U);
  const auto wrong_orders = [&](bool barrier) {
    int wrong = 0;
    in_every_order([&] {
      const DeviceArray<int> out(Ints(100));
      launch(hand_on, 1, 100, 100 * sizeof(int), nullptr, out.data(), distance, barrier);
      wrong += out.read() == count_from_zero(100) ? 0 : 1;
    });
    return wrong;
  };
  CHECK(wrong_orders(true) == 0);
  CHECK(wrong_orders(false) >= 1);
}

TEST_CASE("warp intrinsics, votes and atomics give what CUDA documents") {
  in_every_order([] {
    const DeviceArray<int> out(Ints(5));
    launch(use_warp, 1, 32, 0, nullptr, out.data());
    CHECK(out.read() == Ints{11, 13, 10, 0, 1});
    const DeviceArray<int> counts(Ints(6));
    launch(count_threads, {5, 2}, {7, 2, 3}, 0, nullptr, counts.data());
    CHECK(counts.read() == Ints(6, 5 * 7 * 2));
  });
}

TEST_CASE("divergent threads fail the launch, and the next one runs") {
  CHECK_THROWS_WITH(launch(leave_early, 1, 64, 0, nullptr), says("divergent barrier"));
  CHECK_THROWS_WITH(launch(meet_apart, 1, 64, 0, nullptr), says("divergent barrier"));
  CHECK_THROWS_WITH(launch(shuffle_alone, 1, 32, 0, nullptr), says("divergent warp: lane 3"));
  CHECK_NOTHROW(launch(leave_early, 1, 40, 0, nullptr));
}

TEST_CASE("launches keep to the device's limits") {
  CHECK_THROWS_WITH(launch(idle, 0, 1, 0, nullptr), "kernel launch: invalid grid size 0 x 1 x 1");
  CHECK_THROWS_WITH(launch(idle, dim3{1, 65536}, 1, 0, nullptr), says("invalid grid"));
  CHECK_THROWS_WITH(launch(idle, 1, {33, 32}, 0, nullptr), says("invalid block"));
  const cudaLaunchConfig_t without_opt_in{1, 1, default_shared_bytes + 1, nullptr, nullptr, 0};
  CHECK(cudaLaunchKernelEx(&without_opt_in, meet_apart) == cudaErrorInvalidValue);
  CHECK_NOTHROW(launch(idle, 1, 1, default_shared_bytes + 1, nullptr));
  CHECK_THROWS_WITH(launch(idle, 1, 1, 65 << 10, nullptr), says("shared memory"));
  CHECK(cudaGetLastError() == cudaSuccess);
}

TEST_CASE("fresh device memory and each block's shared memory are poisoned") {
  CHECK(std::isnan(*Memory(sizeof(float)).as<float>()));
  const DeviceArray<float> out(Floats(2));
  launch(read_then_write_shared, 2, 1, sizeof(float), nullptr, out.data());
  for (const float value : out.read()) CHECK(std::isnan(value));
}

TEST_CASE("copies stay inside an allocation and on the side they name") {
  const DeviceArray<int> device(Ints(4));
  Ints host(5);
  const auto copy = [&](int count, cudaMemcpyKind kind) {
    check(cudaMemcpy(device.data() + 1, host.data(), count * sizeof(int), kind), "cudaMemcpy");
  };
  CHECK_NOTHROW(copy(3, cudaMemcpyHostToDevice));
  CHECK_THROWS_WITH(copy(4, cudaMemcpyHostToDevice), says("not 16 bytes of device memory"));
  CHECK_THROWS_WITH(copy(1, cudaMemcpyDeviceToHost), says("not host memory"));
}

TEST_CASE("a graph freezes arguments but reads device memory afresh") {
  const auto stream = new_stream();
  const DeviceArray<int> sum(Ints{0});
  const DeviceArray<int> live(Ints{0});
  int step = 1;
  const auto graph = capture(
      stream.get(), [&] { launch(add, 1, 1, 0, stream.get(), sum.data(), step, live.data()); });
  CHECK(sum.read() == Ints{0});
  for (step = 100; step <= 200; step += 100) {
    check(cudaMemcpy(live.data(), &step, sizeof step, cudaMemcpyHostToDevice), "cudaMemcpy");
    check(cudaGraphLaunch(graph.get(), stream.get()), "cudaGraphLaunch");
  }
  CHECK(sum.read() == Ints{1 + 100 + 1 + 200});
}

TEST_CASE("allocating, waiting or using another stream spoils a capture") {
  const auto stream = new_stream();
  const auto spoils = [&](const auto& call) {
    const auto refused = [&] { CHECK(call() == cudaErrorStreamCaptureUnsupported); };
    CHECK_THROWS_WITH(capture(stream.get(), refused), says("spoiled"));
  };
  const DeviceArray<int> device(Ints{0});
  void* memory = nullptr;
  spoils([&] { return cudaMalloc(&memory, 4); });
  spoils([&] { return cudaFree(device.data()); });
  spoils([&] { return cudaStreamSynchronize(stream.get()); });
  spoils([&] { return cudaMemsetAsync(device.data(), 0, 4, nullptr); });
}

TEST_CASE("a graph's branches keep only the order that events give them") {
  const auto main = new_stream();
  const auto side = new_stream();
  const auto event = new_event();
  const auto sums = [&](bool ordered, bool joined) {
    Ints results;
    in_every_order([&] {
      const DeviceArray<int> values(Ints{0, 0, 0});
      int* first = values.data();
      const auto graph = capture(main.get(), [&] {
        follow(side.get(), main.get(), event.get());
        launch(add, 1, 1, 0, main.get(), first, 1, first + 2);
        if (ordered) follow(side.get(), main.get(), event.get());
        launch(add, 1, 1, 0, side.get(), first + 1, 0, first);
        if (joined) follow(main.get(), side.get(), event.get());
      });
      check(cudaGraphLaunch(graph.get(), main.get()), "cudaGraphLaunch");
      results.push_back(values.read()[1]);
    });
    return results;
  };
  CHECK(sums(true, true) == Ints{1, 1, 1});
  CHECK(sums(false, true) == Ints{1, 0, 0});
  CHECK_THROWS_WITH(sums(true, false), says("not joined"));
}

TEST_CASE_METHOD(Blas, "products are column-major and check their arguments") {
  multiply(CUBLAS_OP_N);
  CHECK(c.read() == Floats{23, 34, 31, 46});
  multiply(CUBLAS_OP_T);
  CHECK(c.read() == Floats{17, 39, 23, 53});
  multiply_columns(2);
  CHECK(c.read() == Floats{23, 34, 31, 46});
  CHECK_THROWS_WITH(multiply(CUBLAS_OP_N, 1), says("lda is 1; expected at least 2"));
  CHECK_THROWS_WITH(multiply(CUBLAS_OP_N, 3), says("a is not 20 bytes of device memory"));
  CHECK_THROWS_WITH(multiply_columns(1), says("overlap"));
}

TEST_CASE_METHOD(Blas, "a captured product needs a workspace set after the stream") {
  const auto stream = new_stream();
  const DeviceArray<float> workspace(Floats(64));
  check(cublasSetWorkspace(handle, workspace.data(), 256), "cublasSetWorkspace");
  check(cublasSetStream(handle, stream.get()), "cublasSetStream");
  const auto refused = [&] { CHECK_THROWS_WITH(multiply(CUBLAS_OP_N), says("workspace")); };
  CHECK_THROWS(capture(stream.get(), refused));

  check(cublasSetWorkspace(handle, workspace.data(), 256), "cublasSetWorkspace");
  const auto graph = capture(stream.get(), [&] { multiply(CUBLAS_OP_N); });
  one = 2;
  check(cudaGraphLaunch(graph.get(), stream.get()), "cudaGraphLaunch");
  CHECK(c.read() == Floats{23, 34, 31, 46});
}
