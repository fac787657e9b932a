// kWTA out of place through the public function, beside std::nth_element and a memory copy. Each
// case counts four bytes read and four written for each value, and may use every thread.

#include "troupe/kwta.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "troupe/core/random.hpp"

namespace troupe::kwta_benchmark {
namespace {

struct Task {
  Index rows;
  Index width;
  Index k;
};

/// As many rows as hold four million values.
constexpr Task large(Index width, Index k) { return {(Index{1} << 22) / width, width, k}; }

/// The shapes on which other libraries are timed.
constexpr std::array compared = {large(10, 7), large(256, 32), large(1024, 768), large(4096, 64),
                                 large(65'536, 6553)};

constexpr std::array other_widths = {
    large(2, 1),    large(3, 2),     large(17, 8),    large(33, 3),      large(64, 32),
    large(100, 10), large(200, 100), large(300, 150), large(3000, 1500), large(1'000'000, 100'000)};

constexpr std::array extreme_k = {large(256, 1), large(256, 255), large(4096, 1),
                                  large(4096, 4095)};

constexpr std::array few_rows = {Task{1, 10, 7},   Task{40, 2, 1},     Task{100, 10, 7},
                                 Task{1, 512, 51}, Task{128, 512, 51}, Task{1, 1'000'000, 100'000}};

/// Each distribution reshapes a row of standard normal values.
struct Distribution {
  std::string_view name;
  void (*reshape)(std::span<float> row);
};

constexpr std::array<Distribution, 4> distributions = {{
    {"normal", [](std::span<float>) {}},
    {"relu",
     [](std::span<float> row) {
       for (float& value : row) value = std::max(value, 0.F);
     }},
    {"sorted", [](std::span<float> row) { std::sort(row.begin(), row.end()); }},
    {"equal", [](std::span<float> row) { std::fill(row.begin(), row.end(), 1.F); }},
}};

Matrix input(Task task, Distribution distribution) {
  Matrix x(task.rows, task.width);
  const float* quantiles = normal_quantiles().data();
  for (std::uint32_t i = 0; i < x.size(); ++i) {
    // One draw has only 4,096 values, which would fill a wide row with ties.
    const Draws<float> draws{Stream(1), i, quantiles};
    x.data()[i] = 0.6F * draws.normal(0) + 0.8F * draws.normal(1);
  }
  for (Index r = 0; r < task.rows; ++r) distribution.reshape(std::span(&x(r, 0), task.width));
  return x;
}

struct Operands {
  Matrix x;
  Matrix out;
  ByteMatrix mask;
  Index k;
  cpu::Team team{};
};

/// Calls `body(first, count, scratch)` on each thread's rows, with a row's worth of scratch.
template <class Body>
void split_rows(Operands& o, const Body& body) {
  const Index scratch = o.x.cols() * Index{sizeof(float)} + 32'768;  // Far from other threads'.
  o.team.split({o.x.rows(), o.x.size(), scratch}, [&](cpu::Share share) {
    body(share.begin, share.end - share.begin, reinterpret_cast<float*>(share.scratch));
  });
}

void copy(Operands& o) {
  split_rows(o, [&](Index first, Index count, float*) {
    std::memcpy(&o.out(first, 0), &o.x(first, 0), count * o.x.cols() * sizeof(float));
  });
}

/// The usual way, which does less: it lets every tie win.
void by_nth_element(Operands& o) {
  split_rows(o, [&](Index first, Index count, float* sorted) {
    for (Index r = first; r < first + count; ++r) {
      const std::span row(&o.x(r, 0), o.x.cols());
      float* end = std::copy(row.begin(), row.end(), sorted);
      std::nth_element(sorted, sorted + o.k - 1, end, std::greater<>());
      std::transform(row.begin(), row.end(), &o.out(r, 0),
                     [cut = sorted[o.k - 1]](float value) { return value >= cut ? value : 0; });
    }
  });
}

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns what it registers.
void add(std::string_view name, void (*operation)(Operands&), Task task,
         Distribution distribution = distributions[0]) {
  const auto time = [=](benchmark::State& state) {
    Operands o{input(task, distribution), Matrix(task.rows, task.width),
               ByteMatrix(task.rows, task.width), task.k};
    kwta(o.x, o.out, o.mask, o.k);
    operation(o);
    for ([[maybe_unused]] auto iteration : state) {
      operation(o);
      benchmark::ClobberMemory();
    }
    state.SetBytesProcessed(state.iterations() * 2 * o.x.size() * Index{sizeof(float)});
  };
  const std::string title =
      message(name, '/', distribution.name, '/', task.rows, 'x', task.width, "/k:", task.k);
  benchmark::RegisterBenchmark(title.c_str(), time)->UseRealTime()->Unit(benchmark::kMicrosecond);
}

[[maybe_unused]] const bool registered = [] {
  const auto forward = [](Operands& o) { kwta(o.x, o.out, o.k); };
  for (const auto tasks :
       {std::span<const Task>(compared), {other_widths}, {extreme_k}, {few_rows}}) {
    for (const Task task : tasks) {
      for (const Distribution distribution : distributions)
        add("kwta", forward, task, distribution);
      add("nth_element", by_nth_element, task);
    }
  }
  for (const Task task : compared) {
    add(
        "kwta_with_mask", [](Operands& o) { kwta(o.x, o.out, o.mask, o.k); }, task);
    add(
        "kwta_backward", [](Operands& o) { kwta_backward(o.mask, o.x, o.out); }, task);
    add("copy", copy, task);
  }
  return true;
}();
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

}  // namespace
}  // namespace troupe::kwta_benchmark
