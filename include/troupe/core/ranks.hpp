#pragma once

// The processes that share a piece of work. troupe/mpi.hpp joins those that `mpirun` started.

#include <algorithm>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "troupe/core/error.hpp"

namespace troupe {

/// How one process reaches the others.
struct Link {
  static constexpr int everyone = -1;

  int rank = 0;
  int size = 1;
  /// This rank's share of its machine's cores, or 0 for all of them.
  int threads = 0;

  virtual ~Link() = default;

  /// Sends `bytes` to rank `to` or to everyone, and an empty message to any other rank. Then waits
  /// for the message from each, its own included.
  virtual void exchange(std::string_view bytes, int to, std::span<std::string> inbox) noexcept = 0;
};

/// What a rank throws on hearing that another has failed.
struct RankFailed : Error {
  using Error::Error;
};

/// This process and its fellows, or by default this process alone. Copies refer to the same group.
///
/// All ranks make the same calls in the same order, from one thread. Each call is one round of
/// messages, so a rank that fails can take part in the next round, whatever that was to be, and
/// say so instead. No rank is then left waiting.
class Ranks {
 public:
  Ranks() = default;
  explicit Ranks(std::unique_ptr<Link> link) : group_(std::make_shared<Group>(std::move(link))) {}

  int rank() const { return group_ ? group_->link->rank : 0; }
  int size() const { return group_ ? group_->link->size : 1; }
  /// For `Cpu`: this rank's share of its machine's cores, or 0 for all of them.
  int threads() const { return group_ ? group_->link->threads : 0; }
  /// Rank 0 ends up with the results, and alone reads and writes checkpoints.
  bool leads() const { return rank() == 0; }

  /// Sends `bytes` to one rank or all, and returns what each sent here, valid until the next call.
  std::vector<std::string_view> share(std::string_view bytes, int to = Link::everyone) const {
    if (!group_) return {bytes};
    constexpr std::size_t most = (std::size_t{1} << 31) - 2;
    expect(bytes.size() <= most, "Ranks", "a message's size", bytes.size(), "less than 2 GiB");
    group_->send(Kind::data, bytes, to);
    std::vector<std::string_view> all;
    for (const std::string_view received : group_->inbox) {
      const std::string_view text = received.substr(received.empty() ? 0 : 1);
      if (kind_of(received) != Kind::data)
        throw RankFailed(message("rank ", all.size(), ": ", text));
      all.push_back(text);
    }
    return all;
  }

  /// Agrees on what only some ranks may have seen, such as a signal or a time of day.
  bool any(bool seen) const {
    if (size() == 1) return seen;
    const auto all = share(seen ? "seen" : "");
    return std::ranges::find(all, "seen") != all.end();
  }

  /// Rank 0's values.
  template <class T>
  std::vector<T> broadcast(std::vector<T> values) const {
    static_assert(std::is_trivially_copyable_v<T>);
    const std::size_t sent = leads() ? values.size() * sizeof(T) : 0;
    const std::string_view bytes = share({reinterpret_cast<const char*>(values.data()), sent})[0];
    if (leads()) return values;
    values.resize(bytes.size() / sizeof(T));
    std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
    return values;
  }

  /// Throws unless all ranks give the same `fact`.
  void expect_same(std::string_view operation, const char* name, std::string_view fact) const {
    const auto all = share(fact);
    for (int other = 1; other < size(); ++other) {
      if (all[other] == all[0]) continue;
      fail(operation, "the ranks differ in their ", name, ": rank 0 has ", all[0], ", and rank ",
           other, " has ", all[other]);
    }
  }

  /// Returns `body()` once that has returned on all ranks. If it throws on one, the others throw
  /// `RankFailed` with its message.
  template <class Body>
  auto together(const Body& body) const {
    if (size() == 1) return body();
    try {
      if constexpr (std::is_void_v<decltype(body())>) {
        body();
        share("");
      } else {
        auto result = body();
        share("");
        return result;
      }
    } catch (const RankFailed&) {
      throw;
    } catch (const std::exception& error) {
      group_->report(error.what());
      throw;
    } catch (...) {
      group_->report("it threw an exception");
      throw;
    }
  }

 private:
  /// The first byte of a message.
  enum class Kind : char { data, failure, farewell };

  static Kind kind_of(std::string_view received) {
    return received.empty() ? Kind::data : static_cast<Kind>(received[0]);
  }

  struct Group {
    std::unique_ptr<Link> link;
    std::vector<std::string> inbox;
    std::string outbox;
    std::exception_ptr reported;

    explicit Group(std::unique_ptr<Link> given) : link(std::move(given)), inbox(link->size) {}
    Group(const Group&) = delete;
    Group& operator=(const Group&) = delete;

    /// Answers any rank that still expects something of this one, until all have left.
    ~Group() {
      const auto stays = [](const std::string& other) { return kind_of(other) != Kind::farewell; };
      do {
        send(Kind::farewell, "it left before the work was done");
      } while (std::ranges::any_of(inbox, stays));
    }

    void send(Kind kind, std::string_view bytes, int to = Link::everyone) {
      link->exchange(outbox.assign(1, static_cast<char>(kind)).append(bytes), to, inbox);
    }

    /// Once for each exception, though it may pass through several calls of `together`.
    void report(std::string_view cause) {
      if (std::exchange(reported, std::current_exception()) == std::current_exception()) return;
      send(Kind::failure, cause);
    }
  };

  std::shared_ptr<Group> group_;
};

}  // namespace troupe
