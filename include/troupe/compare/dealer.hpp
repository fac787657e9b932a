#pragma once

// Hands a comparison's runs to whichever rank has a free thread.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "troupe/compare/comparison.hpp"
#include "troupe/core/ranks.hpp"

namespace troupe::comparing {

/// The number of the trial to run next, if any is left.
using Queue = std::function<std::optional<std::size_t>()>;
/// Takes the outcome of the trial with that number.
using Finished = std::function<void(std::size_t, Outcome)>;

/// Outcomes as bytes. All ranks run the same program, so they lay values out alike.
class OutcomeBytes {
 public:
  void add(std::size_t trial, const Outcome& outcome) {
    write(std::span(&trial, 1));
    for_each_field(outcome, [&](const auto& field) { write(field); });
  }

  const std::string& bytes() const { return bytes_; }

  static void open(std::string_view bytes, const Finished& finished) {
    while (!bytes.empty()) {
      std::size_t trial = 0;
      Outcome outcome;
      read(bytes, std::span(&trial, 1));
      for_each_field(outcome, [&](auto&& field) { read(bytes, field); });
      finished(trial, std::move(outcome));
    }
  }

 private:
  /// Naming them all stops the compiler here if one is added.
  static void for_each_field(auto& outcome, const auto& visit) {
    auto& [score, parameters, seconds, epochs, shares, failure, metrics, copies] = outcome;
    visit(std::span(&score, 1)), visit(std::span(&parameters, 1)), visit(std::span(&seconds, 1));
    visit(epochs), visit(shares), visit(failure), visit(std::span(&metrics, 1));
    visit(std::span(&copies, 1));
  }

  void write(const auto& values) {
    const std::size_t count = values.size();
    bytes_.append(reinterpret_cast<const char*>(&count), sizeof count);
    bytes_.append(reinterpret_cast<const char*>(values.data()), count * sizeof values[0]);
  }

  static void read(std::string_view& bytes, auto&& values) {
    std::size_t count = 0;
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&count), sizeof count));
    if constexpr (requires { values.resize(count); }) values.resize(count);
    bytes.remove_prefix(
        bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof values[0]));
  }

  std::string bytes_;
};

/// Every few milliseconds the ranks tell each other what they have finished and whether they want
/// more. All take from their copy of the queue in the same order, so they agree on who runs what.
class Dealer {
 public:
  /// Calls `work(queue, finished)` on another thread, with a queue of this rank's runs. `all` and
  /// `finished` are called on this thread, for the runs of all ranks.
  void deal(const Ranks& ranks, const Queue& all, const Finished& finished,
            const std::function<void(const Queue&, const Finished&)>& work) {
    const auto post = [&](std::size_t trial, const Outcome& outcome) {
      const std::lock_guard lock(mutex_);
      outcomes_.add(trial, outcome);
    };
    auto worker = std::async(std::launch::async, [&] { work([&] { return ask(); }, post); });
    try {
      for (bool working = true; working;) {
        if (!worker.valid()) {
          std::this_thread::sleep_for(pause);
        } else if (worker.wait_for(pause) == std::future_status::ready) {
          worker.get();
        }
        working = round(ranks, all, finished, worker.valid());
      }
    } catch (...) {
      given_up_ = true;
      answer({});
      throw;
    }
  }

  /// Whether the comparison has failed, so that no run need finish.
  bool given_up() const { return given_up_; }

 private:
  static constexpr std::chrono::milliseconds pause{5};

  /// The first byte of a rank's message.
  enum Status : char { busy, asking, done };

  /// Returns whether any rank still works.
  bool round(const Ranks& ranks, const Queue& all, const Finished& finished, bool working) {
    std::unique_lock lock(mutex_);
    const char status = asking_ ? asking : working ? busy : done;
    const std::string own = status + std::exchange(outcomes_, {}).bytes();
    lock.unlock();
    const auto messages = ranks.share(own);
    for (int rank = 0; rank < ranks.size(); ++rank) {
      if (messages[rank][0] != asking) continue;
      const std::optional<std::size_t> trial = all();
      if (rank == ranks.rank()) answer(trial);
    }
    for (const std::string_view bytes : messages) OutcomeBytes::open(bytes.substr(1), finished);
    return std::ranges::any_of(messages, [](std::string_view bytes) { return bytes[0] != done; });
  }

  /// For one thread at a time.
  std::optional<std::size_t> ask() {
    std::unique_lock lock(mutex_);
    if (given_up_) return {};
    asking_ = true;
    answered_.wait(lock, [&] { return !asking_; });
    return trial_;
  }

  void answer(std::optional<std::size_t> trial) {
    const std::lock_guard lock(mutex_);
    trial_ = trial, asking_ = false;
    answered_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable answered_;
  bool asking_ = false;
  std::optional<std::size_t> trial_;
  OutcomeBytes outcomes_;
  std::atomic<bool> given_up_ = false;
};

}  // namespace troupe::comparing
