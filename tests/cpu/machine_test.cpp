#include "troupe/cpu/machine.hpp"

#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include "support/catch.hpp"

using namespace troupe;

namespace {

/// The quota on a system that has these files under /sys/fs/cgroup, for a process in `groups`.
double quota(const std::string& groups, const std::map<std::string, std::string>& files) {
  namespace fs = std::filesystem;
  const fs::path root = fs::temp_directory_path() / ("troupe-quota-" + std::to_string(getpid()));
  const auto write = [](const fs::path& path, const std::string& text) {
    fs::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  };
  write(root / "proc/self/cgroup", groups);
  for (const auto& [name, text] : files) write(root / "sys/fs/cgroup" / name, text);
  const double found = cpu::processor_quota(root.string());
  fs::remove_all(root);
  return found;
}

}  // namespace

TEST_CASE("A quota is read from version 2 of control groups") {
  CHECK(quota("0::/", {{"cpu.max", "100000 100000"}}) == 1);
  CHECK(quota("0::/pod/app", {{"pod/app/cpu.max", "250000 100000"}}) == 2.5);
  CHECK(quota("0::/", {{"cpu.max", "max 100000"}}) == cpu::unlimited);
}

TEST_CASE("A quota is read from version 1 of control groups") {
  const std::string groups = "5:memory:/docker/app\n4:cpu,cpuacct:/docker/app\n0::/";
  const auto in = [&](const std::string& folder, const std::string& time) {
    return quota(groups,
                 {{folder + "/cpu.cfs_quota_us", time}, {folder + "/cpu.cfs_period_us", "50000"}});
  };
  CHECK(in("cpu,cpuacct/docker/app", "50000") == 1);
  // A container sees the host's path for its group, and that group's files at the top.
  CHECK(in("cpu,cpuacct", "150000") == 3);
  CHECK(in("cpu,cpuacct", "-1") == cpu::unlimited);
}

TEST_CASE("The tightest quota of a group and its parents counts, and no other group's") {
  CHECK(quota("0::/pod/app", {{"pod/app/cpu.max", "800000 100000"},
                              {"pod/cpu.max", "200000 100000"},
                              {"pod/other/cpu.max", "100000 100000"}}) == 2);
}

TEST_CASE("Missing or unreadable files mean no quota") {
  CHECK(quota("", {}) == cpu::unlimited);
  CHECK(quota("0::/", {{"cpu.max", "100000"}}) == cpu::unlimited);
  CHECK(quota("0::/", {{"cpu.max", "100000 0"}}) == cpu::unlimited);
}

TEST_CASE("A quota of one processor, or less, gives one worker") {
  for (const char* limit : {"100000 100000", "10000 100000", "190000 100000"}) {
    CHECK(cpu::usable_threads(quota("0::/", {{"cpu.max", limit}})) == 1);
  }
}

#ifdef __linux__
TEST_CASE("The affinity mask limits the workers") {
  cpu_set_t allowed;
  REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  CHECK(cpu::usable_threads(cpu::unlimited) == CPU_COUNT(&allowed));
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
  const int threads = cpu::usable_threads(64);
  sched_setaffinity(0, sizeof allowed, &allowed);
  CHECK(threads == 1);
}
#endif
