#pragma once

// How many processors and how much memory this process may really use.

#ifdef __linux__
#include <sched.h>
#endif
#ifndef _WIN32
#include <unistd.h>
#endif

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <limits>
#include <string>
#include <thread>

#include "troupe/core/portable.hpp"

#ifdef _WIN32
// Declared as windows.h does, which would fill the user's program with macros.
struct _MEMORYSTATUSEX;
extern "C" __declspec(dllimport) int __stdcall GlobalMemoryStatusEx(_MEMORYSTATUSEX*);
#endif

namespace troupe::cpu {

inline constexpr double unlimited = std::numeric_limits<double>::infinity();

/// The number at `position` in a file of Linux's control groups. They write "max" or -1 for none.
inline double read_limit(const std::string& path, int position = 0) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  double limit = 0;
  for (int i = 0; i <= position; ++i) file >> limit;
  return file && limit > 0 ? limit : unlimited;
}

/// The tightest `limit(folder)` over this process's control groups and their parents.
template <class Limit>
double tightest_limit(const std::string& root, const Limit& limit) {
  double tightest = unlimited;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const std::string mount = (root + "/sys/fs/cgroup/").append(controllers);
    for (path += '/'; !path.empty(); path.pop_back()) {
      if (path.back() == '/') tightest = std::min(tightest, limit(mount + path));
    }
  }
  return tightest;
}

/// The container's quota in processors, under either version of control groups.
inline double processor_quota(const std::string& root = "") {
  return tightest_limit(root, [](const std::string& group) {
    const auto share = [](double time, double period) {
      return time == unlimited || period == unlimited ? unlimited : time / period;
    };
    return std::min(
        share(read_limit(group + "cpu.max"), read_limit(group + "cpu.max", 1)),
        share(read_limit(group + "cpu.cfs_quota_us"), read_limit(group + "cpu.cfs_period_us")));
  });
}

/// As many threads as the affinity mask and the quota can keep running.
inline int usable_threads(double quota) {
  double count = std::thread::hardware_concurrency();
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    count = CPU_COUNT(&allowed);
  }
#endif
  return static_cast<int>(std::max(1.0, std::min(count, std::floor(quota))));
}

inline int default_threads() {
  static const double quota = processor_quota();
  static const int threads = usable_threads(quota);
  return threads;
}

inline double physical_bytes() {
#ifdef _WIN32
  // The first word is the size of the whole, and the second the memory.
  std::uint64_t status[8] = {sizeof status};
  const bool known = GlobalMemoryStatusEx(reinterpret_cast<_MEMORYSTATUSEX*>(status)) != 0;
  return known ? static_cast<double>(status[1]) : unlimited;
#else
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
#endif
}

/// Physical memory, or the container's limit if that is lower.
inline double memory_bytes() {
  static const double bytes =
      std::min(physical_bytes(), tightest_limit("", [](const std::string& group) {
                 return std::min(read_limit(group + "memory.max"),
                                 read_limit(group + "memory.limit_in_bytes"));
               }));
  return bytes;
}

}  // namespace troupe::cpu
