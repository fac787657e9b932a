#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

#include "troupe/cpu/simd.hpp"

namespace troupe::cpu {

/// The process's worker threads.
///
/// A step forks and joins a dozen times in a fraction of a millisecond, so workers spin between
/// jobs. OpenMP's do too, but its barrier waits for every thread, even one that the system has not
/// scheduled; beside another busy process each join then costs a time slice. Here the caller takes
/// back any share that its worker has not begun, and whoever waits gives up the processor.
class Pool {
 public:
  using Job = void (*)(const void* context, int share) noexcept;

  /// Runs shares 0 to `shares` - 1, share s on the same thread each time if it can, so that its
  /// data stays in that core's cache. A caller that finds the pool in use runs them all itself.
  static void run(int shares, Job job, const void* context) {
    // Never destroyed: workers sleep until the process ends, and a forked child has none to join.
    static Pool& pool = *new Pool;
    if (pool.in_use_.exchange(true, std::memory_order_acquire)) {
      for (int share = 0; share < shares; ++share) job(context, share);
      return;
    }
    const std::unique_ptr<Pool, void (*)(Pool*)> release(
        &pool, [](Pool* used) { used->in_use_.store(false, std::memory_order_release); });
    pool.fork_and_join(shares, job, context);
  }

 private:
  enum State { idle, posted, running };

  struct alignas(128) Worker {
    std::atomic<State> state = idle;
    Job job = nullptr;
    const void* context = nullptr;
    std::uint64_t float_mode = 0;

    bool claim(State next) {
      State expected = posted;
      return state.compare_exchange_strong(expected, next, std::memory_order_acquire);
    }
  };

  void fork_and_join(int shares, Job job, const void* context) {
    const auto helpers = static_cast<std::size_t>(shares - 1);
    while (workers_.size() < helpers) hire();
    for (std::size_t i = 0; i < helpers; ++i) {
      Worker& worker = *workers_[i];
      worker.job = job;
      worker.context = context;
      worker.float_mode = simd::FloatMode::current();
      worker.state.store(posted);
      worker.state.notify_one();
    }
    job(context, 0);
    for (std::size_t i = 0; i < helpers; ++i) {
      if (workers_[i]->claim(idle)) job(context, static_cast<int>(i + 1));
    }
    for (std::size_t i = 0; i < helpers; ++i) {
      while (!spin_until(*workers_[i], idle)) std::this_thread::yield();
    }
  }

  void hire() {
    workers_.reserve(workers_.size() + 1);
    auto worker = std::make_unique<Worker>();
    std::thread(serve, worker.get(), static_cast<int>(workers_.size() + 1)).detach();
    workers_.push_back(std::move(worker));
  }

  [[noreturn]] static void serve(Worker* worker, int share) {
    using Clock = std::chrono::steady_clock;
    while (true) {
      const auto bedtime = Clock::now() + std::chrono::microseconds(500);
      while (!spin_until(*worker, posted)) {
        if (Clock::now() < bedtime) {
          std::this_thread::yield();
        } else {
          worker->state.wait(idle);
          break;
        }
      }
      if (!worker->claim(running)) continue;
      const simd::FloatMode mode(worker->float_mode);
      worker->job(worker->context, share);
      worker->state.store(idle, std::memory_order_release);
    }
  }

  /// Waits a few microseconds at most.
  static bool spin_until(const Worker& worker, State state) {
    for (int spin = 0; spin < 256; ++spin) {
      if (worker.state.load(std::memory_order_acquire) == state) return true;
      simd::pause();
    }
    return false;
  }

  std::atomic<bool> in_use_ = false;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace troupe::cpu
