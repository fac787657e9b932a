#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <string>

namespace troupe::benchmarks {

/// Prints a line of JSON with the median time of one of the `repeats` that `run` does and waits
/// for.
template <class Run>
void report(const char* workload, const std::string& name, const char* who, double repeats,
            const Run& run) {
  using Clock = std::chrono::steady_clock;
  std::array<double, 7> times{};
  for (double& time : times) {
    const auto start = Clock::now();
    run();
    time = std::chrono::duration<double, std::micro>(Clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  std::printf(R"({"workload": "%s", "case": "%s", "who": "%s", "us": %.2f})"
              "\n",
              workload, name.c_str(), who, times[times.size() / 2] / repeats);
}

}  // namespace troupe::benchmarks
