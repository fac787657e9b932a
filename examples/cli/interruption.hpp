#pragma once

// Ctrl-C and SIGTERM during a run with a checkpoint.

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>

namespace troupe::cli {

/// While it lives, a first signal only sets `asked`, and a second ends the process.
class Interruption {
 public:
  static inline std::atomic<bool> asked = false;

  Interruption() {
    for (const int number : numbers) std::signal(number, handle);
  }
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption() {
    for (const int number : numbers) std::signal(number, SIG_DFL);
  }

  /// Dies of the signal that came, if any, which tells a shell to stop its script too.
  static void pass_on() {
    if (asked) die(first_number);
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr std::array numbers{SIGINT, SIGTERM};
  /// `timeout` sends one request twice: to its child, and then to their group.
  static constexpr std::chrono::milliseconds echo{100};

  static void handle(int number) {
    Clock::time_point first{};
    if (first_time.compare_exchange_strong(first, Clock::now())) {
      first_number = number;
      asked = true;
    } else if (Clock::now() - first > echo) {
      die(number);
    }
  }

  static void die(int number) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }

  static inline std::atomic<Clock::time_point> first_time{};
  static inline std::atomic<int> first_number = SIGTERM;
};

}  // namespace troupe::cli
