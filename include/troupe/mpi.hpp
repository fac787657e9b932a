#pragma once

// The ranks of an MPI job: `fit(network, data, Adam{}, {.ranks = mpi_ranks()})`. Link troupe::mpi.

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "troupe/core/ranks.hpp"
#include "troupe/cpu/machine.hpp"

namespace troupe {

/// MPI can start only once in a process. So if troupe starts it, it runs until the program ends and
/// the last link has gone.
class MpiSession {
 public:
  static std::shared_ptr<MpiSession> join() {
    if (ended()) fail("mpi_ranks", "the program has ended MPI, which cannot start again");
    static const auto session = std::make_shared<MpiSession>();
    return session;
  }

  MpiSession() {
    int running = 0;
    MPI_Initialized(&running);
    started_ = running == 0;
    if (int granted = 0; started_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted);
  }

  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;

  ~MpiSession() {
    if (started_ && !ended()) MPI_Finalize();
  }

 private:
  static bool ended() {
    int finalized = 0;
    MPI_Finalized(&finalized);
    return finalized != 0;
  }

  bool started_ = false;
};

/// An error in MPI itself, or a rank that dies, ends the whole job.
class MpiLink final : public Link {
 public:
  explicit MpiLink(MPI_Comm group = MPI_COMM_WORLD) {
    // A copy, so that the program's own messages never meet ours.
    MPI_Comm_dup(group, &group_);
    MPI_Comm_set_errhandler(group_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(group_, &rank);
    MPI_Comm_size(group_, &size);
    sends_.assign(size, MPI_REQUEST_NULL);
    threads = fair_threads();
  }

  MpiLink(const MpiLink&) = delete;
  MpiLink& operator=(const MpiLink&) = delete;

  ~MpiLink() override { MPI_Comm_free(&group_); }

  void exchange(std::string_view bytes, int to, std::span<std::string> inbox) noexcept override {
    for (int other = 0; other < size; ++other) {
      const int count = to == everyone || to == other ? static_cast<int>(bytes.size()) : 0;
      MPI_Isend(bytes.data(), count, MPI_BYTE, other, 0, group_, &sends_[other]);
    }
    // Messages between two ranks keep their order, so the next from each is of this round.
    for (int other = 0; other < size; ++other) {
      MPI_Status status;
      wait([&](int* done) { MPI_Iprobe(other, 0, group_, done, &status); });
      int count = 0;
      MPI_Get_count(&status, MPI_BYTE, &count);
      inbox[other].resize(count);
      MPI_Recv(inbox[other].data(), count, MPI_BYTE, other, 0, group_, MPI_STATUS_IGNORE);
    }
    wait([&](int* done) { MPI_Testall(size, sends_.data(), done, MPI_STATUSES_IGNORE); });
  }

 private:
  /// MPI's own waits spin, perhaps on a core that the awaited rank needs. This one gives way, and
  /// after a millisecond sleeps for a sixteenth of the time so far.
  template <class Poll>
  static void wait(const Poll& poll) {
    using Clock = std::chrono::steady_clock;
    constexpr Clock::duration brief = std::chrono::milliseconds(1);
    const auto start = Clock::now();
    for (int done = 0; poll(&done), done == 0;) {
      const Clock::duration waited = Clock::now() - start;
      if (waited < brief) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(std::min(waited / 16, brief));
      }
    }
  }

  /// The ranks of a machine split its quota, and those that may use the same cores split these.
  int fair_threads() const {
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(group_, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    int neighbours = 0;
    MPI_Comm_size(machine, &neighbours);
    const int own = first_core();
    std::vector<int> cores(neighbours);
    MPI_Allgather(&own, 1, MPI_INT, cores.data(), 1, MPI_INT, machine);
    MPI_Comm_free(&machine);
    const auto rivals = static_cast<int>(std::ranges::count(cores, own));
    return std::clamp(cpu::usable_threads(cpu::unlimited) / rivals, 1,
                      cpu::usable_threads(cpu::processor_quota() / neighbours));
  }

  /// The cores that a launcher binds two ranks to are the same, or have none in common.
  static int first_core() {
#ifdef __linux__
    if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
      for (int core = 0; core < CPU_SETSIZE; ++core) {
        if (CPU_ISSET(core, &allowed)) return core;
      }
    }
#endif
    return 0;
  }

  std::shared_ptr<MpiSession> session_ = MpiSession::join();
  MPI_Comm group_ = MPI_COMM_NULL;
  std::vector<MPI_Request> sends_;
};

/// The ranks of `group`. If MPI is not running, this starts it, and it ends with the program. A
/// program that ends MPI itself must first let the last copy of the result go.
inline Ranks mpi_ranks(MPI_Comm group = MPI_COMM_WORLD) {
  return Ranks(std::make_unique<MpiLink>(group));
}

}  // namespace troupe
